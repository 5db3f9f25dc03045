"""The built-in agents. Importing this module loads none of them."""

from pathlib import Path

import arena

STARTERS = Path(__file__).parent / "starters"


@arena.hookimpl
def arena_agents() -> list[arena.AgentSpec]:
    return [
        arena.AgentSpec("random", "arena_plugins.baselines:Random", "Any legal action."),
        arena.AgentSpec(
            "random-static",
            "arena_plugins.baselines:RandomStatic",
            "The first legal action, in an order shuffled once per run.",
            needs=["discrete"],
        ),
        arena.AgentSpec(
            "alphabeta",
            "arena_plugins.alphabeta:AlphaBeta",
            "Alpha-beta search with iterative deepening.",
            needs=["two-player", "discrete", "copyable", "deterministic"],
        ),
        arena.AgentSpec(
            "mcts", "arena_plugins.mcts:Mcts", "Monte Carlo tree search (UCT).", needs=["copyable"]
        ),
        arena.AgentSpec(
            "scripted",
            "arena_plugins.scripted:Scripted",
            "A strong reference for each one-player game. It reads the state.",
            games=["flappy", "2048", "zelda", "minecraft"],
        ),
        arena.AgentSpec(
            "rl-mlp",
            "arena_plugins.rl_mlp:ActionValueAgent",
            "A small MLP that learns action values by temporal differences.",
            needs=["discrete"],
            trainer="arena_plugins.rl_mlp:ActionValueTrainer",
            starters=STARTERS / "rl-mlp",
        ),
        arena.AgentSpec(
            "es-agent",
            "arena_plugins.es.policy:PolicyAgent",
            "An MLP policy found by evolution strategies.",
            trainer="arena_plugins.es.trainer:EsTrainer",
            starters=STARTERS / "es-agent",
        ),
    ]
