"""The built-in agents. Importing this module loads none of them."""

from pathlib import Path

import arena

STARTERS = Path(__file__).parent / "starters"


@arena.hookimpl
def arena_agents() -> list[arena.AgentSpec]:
    return [
        arena.AgentSpec("random", "arena_plugins.scripted.baselines:Random", "Any legal action."),
        arena.AgentSpec(
            "random-static",
            "arena_plugins.scripted.baselines:RandomStatic",
            "The first legal action, in an order shuffled once per run.",
            needs=["discrete"],
        ),
        arena.AgentSpec(
            "alphabeta",
            "arena_plugins.search.alphabeta:AlphaBeta",
            "Alpha-beta search with iterative deepening.",
            needs=["two-player", "discrete", "copyable", "deterministic", "perfect-information"],
        ),
        arena.AgentSpec(
            "solver",
            "arena_plugins.search.solver:SolverAgent",
            "Perfect play wherever its budget allows a proof, and alpha-beta elsewhere.",
            needs=["two-player", "discrete", "copyable", "deterministic", "perfect-information"],
            default_field=False,
        ),
        arena.AgentSpec(
            "mcts",
            "arena_plugins.search.mcts:Mcts",
            "Monte Carlo tree search (UCT).",
            needs=["copyable"],
        ),
        arena.AgentSpec(
            "scripted",
            "arena_plugins.scripted.agent:Scripted",
            "A strong reference for each one-player or team game. It reads the state.",
            games=["flappy", "2048", "zelda", "minecraft", "pursuit"],
        ),
        arena.AgentSpec(
            "rl-mlp",
            "arena_plugins.networks.policy:MlpAgent",
            "A small MLP that learns action values by temporal differences.",
            needs=["discrete"],
            trainer="arena_plugins.value.rl_mlp:ActionValueTrainer",
            starters=STARTERS / "rl-mlp",
        ),
        arena.AgentSpec(
            "es-agent",
            "arena_plugins.networks.policy:MlpAgent",
            "An MLP policy found by evolution strategies.",
            trainer="arena_plugins.evolution.strategies:EsTrainer",
            starters=STARTERS / "es-agent",
        ),
        arena.AgentSpec(
            "ga-agent",
            "arena_plugins.networks.policy:MlpAgent",
            "A network whose weights are bred by a genetic algorithm.",
            trainer="arena_plugins.evolution.genetic.trainer:GaTrainer",
        ),
        arena.AgentSpec(
            "cns-agent",
            "arena_plugins.networks.policy:MlpAgent",
            "A network bred as a few cosine coefficients: compressed network search.",
            trainer="arena_plugins.evolution.genetic.trainer:CnsTrainer",
        ),
        arena.AgentSpec(
            "q-table",
            "arena_plugins.value.q_table:TableAgent",
            "Q-learning in a table, for small games.",
            needs=["discrete"],
            trainer="arena_plugins.value.q_table:TableTrainer",
        ),
        arena.AgentSpec(
            "td-agent",
            "arena_plugins.value.td.agent:TdAgent",
            "An n-tuple network that learns the values of afterstates by temporal differences.",
            needs=["discrete", "copyable", "perfect-information"],
            trainer="arena_plugins.value.td.trainer:TdTrainer",
            starters=STARTERS / "td-agent",
        ),
        arena.AgentSpec(
            "nnue",
            "arena_plugins.value.nnue.agent:NnueAgent",
            "A small value network over patterns of cells, under best-first minimax.",
            needs=["two-player", "discrete", "copyable", "deterministic", "perfect-information"],
            trainer="arena_plugins.value.nnue.trainer:NnueTrainer",
            starters=STARTERS / "nnue",
        ),
        arena.AgentSpec(
            "alphazero",
            "arena_plugins.policy.alphazero.agent:AlphaZeroAgent",
            "A policy and value network that learns from its own tree search.",
            needs=["two-player", "discrete", "copyable", "perfect-information"],
            trainer="arena_plugins.policy.alphazero.trainer:AlphaZeroTrainer",
            starters=STARTERS / "alphazero",
        ),
        _q_learner("dqn", "DqnTrainer", "Deep Q-learning."),
        _q_learner("ddqn", "DdqnTrainer", "Double deep Q-learning, which overestimates less."),
        _q_learner("cnn-player", "CnnTrainer", "Double deep Q-learning with convolutions."),
        arena.AgentSpec(
            "drqn",
            "arena_plugins.value.dqn.recurrent:DrqnAgent",
            "Double deep Q-learning with an LSTM, for games that need memory.",
            needs=["discrete"],
            trainer="arena_plugins.value.dqn.recurrent:DrqnTrainer",
        ),
        _controller("ddpg", "DdpgTrainer", "An actor that follows a critic's gradient."),
        _controller("td3", "Td3Trainer", "DDPG with twin critics, which overestimates less."),
        arena.AgentSpec(
            "ppo",
            "arena_plugins.policy.ppo.agent:PpoAgent",
            "Proximal policy optimisation, for any actions and any number of seats.",
            trainer="arena_plugins.policy.ppo.trainer:PpoTrainer",
            starters=STARTERS / "ppo",
        ),
        arena.AgentSpec(
            "maddpg",
            "arena_plugins.networks.policy:MlpAgent",
            "An actor for each seat of a simultaneous game, and a critic that sees them all.",
            needs=["simultaneous"],
            trainer="arena_plugins.policy.maddpg.trainer:MaddpgTrainer",
            starters=STARTERS / "maddpg",
        ),
        arena.AgentSpec(
            "world-model",
            "arena_plugins.evolution.world_model.agent:WorldModelAgent",
            "A linear controller, found by CMA-ES, on a learned model of a game's pictures.",
            needs=["one-player"],
            trainer="arena_plugins.evolution.world_model.trainer:WorldModelTrainer",
            requires={"cma": 'pip install "game-ai-arena[cma]"'},
        ),
        arena.AgentSpec(
            "sb3",
            "arena_plugins.sb3:Sb3Agent",
            "A Stable-Baselines3 model, as in sb3:model.zip. Loading it runs pickled code.",
            requires={"stable_baselines3": 'pip install "game-ai-arena[sb3]"'},
        ),
    ]


def _q_learner(name: str, trainer: str, summary: str) -> arena.AgentSpec:
    return arena.AgentSpec(
        name,
        "arena_plugins.value.dqn.agent:QAgent",
        summary,
        needs=["discrete"],
        trainer=f"arena_plugins.value.dqn.trainer:{trainer}",
        starters=STARTERS / name,
    )


def _controller(name: str, trainer: str, summary: str) -> arena.AgentSpec:
    return arena.AgentSpec(
        name,
        "arena_plugins.networks.policy:MlpAgent",
        summary,
        needs=["continuous"],
        trainer=f"arena_plugins.policy.td3:{trainer}",
    )


@arena.hookimpl
def arena_adapt_bot(
    source: str, function: str | None, game: str, options: dict[str, object]
) -> str | None:
    from arena_plugins.kaggle.recognition import is_submission

    if game == "connect4" and options["gravity"] and is_submission(source, function):
        return "arena_plugins.kaggle.adapter:adapt"
    return None
