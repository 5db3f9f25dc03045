"""Plays many games by search, and trains the network on each once it is over."""

from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch.nn import functional

import arena
from arena import Array
from arena_plugins.common.replay import usual_capacity
from arena_plugins.common.training import (
    BatchSize,
    Capacity,
    Plies,
    Rate,
    Reuse,
    Share,
    Threads,
    check_same_network,
    falling_rate,
    plies_or_double,
    restore_in_place,
)
from arena_plugins.networks.residual import Encoding, forward, initial_weights
from arena_plugins.networks.torch_modules import multiply_tensors
from arena_plugins.networks.torch_runtime import (
    Device,
    choose_device,
    descend,
    load_optimiser,
    optimiser_arrays,
    threads,
)
from arena_plugins.policy.alphazero.replay import Examples, Replay, row_bytes
from arena_plugins.policy.alphazero.search import (
    RULED_OUT,
    Exploration,
    Search,
    Simulations,
    most_trees,
)

_USUAL_WIDTH = {"dense": 192, "conv": 32}
_LONGEST_GRADIENT = 5.0
_FINAL_RATE_SHARE = 0.05
_NOISE_CONCENTRATION = 10.0  # Shared among the legal actions, as AlphaZero's roughly was.
_VALIDATION_GAP = 10_000  # A validation searches a few thousand moves.
_PLAIN_GAMES = 32  # Rules in plain Python cost more than the network, so batches gain little.


class AlphaZeroOptions(arena.Options):
    network: Literal["dense", "conv"] = "dense"
    """What the residual blocks are made of: dense layers, or on a board 3x3 convolutions."""
    width: Annotated[int, Field(ge=1, le=4096)] | None = None
    """Units or channels in a layer. By default 192 or 32."""
    blocks: Annotated[int, Field(ge=0, le=64)] = 2
    """Residual blocks, of two layers each."""
    simulations: Simulations = 32
    """For each move."""
    exploration: Exploration = 1.5
    """PUCT's constant."""
    learning_rate: Rate = 0.002
    """AdamW's first step size. It falls to a twentieth over the run."""
    weight_decay: Share = 0.05
    batch_size: BatchSize = 256
    reuse: Reuse = 6.0
    memory: Capacity = 200_000
    trace: Share = 0.7
    """A value's target is a lambda-return: 1 is the game's result, and 0 the search's value."""
    noise: Share = 0.25
    """The share of Dirichlet noise in the root's priors."""
    sampled_moves: Annotated[int, Field(ge=0)] = 10
    """A game's first moves are drawn in proportion to their visits, and the rest are the best."""
    opening_plies: Plies | None = None
    games: Annotated[int, Field(ge=1, le=65_536)] = 256
    """Searched side by side, which makes the network's batch."""
    device: Device = "auto"
    threads: Threads = 1


class Learner:
    def __init__(self, training: arena.Training, options: AlphaZeroOptions) -> None:
        game, width = training.game, options.width or _USUAL_WIDTH[options.network]
        self._device = choose_device(options.device)
        self._encode = Encoding(game, options.network == "conv")
        arrays = initial_weights(
            self._encode.shape, game.action_count, width, options.blocks, training.rng
        )
        self._weights = {name: self._tensor(each).requires_grad_() for name, each in arrays.items()}
        self._optimiser = torch.optim.AdamW(
            self._weights.values(), weight_decay=options.weight_decay, fused=True
        )

    @torch.inference_mode()
    def evaluate(self, observations: Array, seats: Array) -> tuple[Array, Array]:
        logits, values = self._forward(observations, seats)
        return logits.cpu().numpy(), values.tanh().cpu().numpy()

    def update(self, examples: Examples, rate: float) -> None:
        logits, values = self._forward(examples.observations, examples.seats)
        logits = logits.masked_fill(~self._tensor(examples.legal), RULED_OUT)
        policy_loss = functional.cross_entropy(logits, self._tensor(examples.policies))
        value_loss = functional.mse_loss(values.tanh(), self._tensor(examples.values))
        length = descend(self._optimiser, policy_loss + value_loss, rate, _LONGEST_GRADIENT)
        if length is not None and not length.isfinite():
            raise arena.ArenaError(
                "the network's outputs are no longer finite; lower learning_rate"
            )

    def weights(self) -> dict[str, Array]:
        return {name: weight.detach().cpu().numpy() for name, weight in self._weights.items()}

    def checkpoint(self) -> dict[str, Array]:
        return self.weights() | optimiser_arrays(self._optimiser, "adam")

    def restore(self, checkpoint: dict[str, Array]) -> None:
        self.load_weights(checkpoint)
        load_optimiser(self._optimiser, checkpoint, "adam")

    def load_weights(self, arrays: dict[str, Array]) -> None:
        for name, weight in self._weights.items():
            weight.detach().copy_(self._tensor(arrays[name]))

    def _forward(self, observations: Array, seats: Array) -> tuple[torch.Tensor, torch.Tensor]:
        inputs = self._tensor(self._encode(observations, seats))
        return forward(self._weights, inputs, multiply_tensors)

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)


class AlphaZeroTrainer(arena.Trainer):
    quick_steps = 10_000
    validation_games = 100

    def __init__(self, training: arena.Training, options: AlphaZeroOptions) -> None:
        game = training.game
        if game.rules.team:
            raise arena.InputError(f"alphazero needs two rivals, and {game.name} is a team game")
        self._training = training
        self._options = options
        self._replay = Replay(game, options.memory)
        self._learner = Learner(training, options)
        self._search = Search(game, options.simulations, options.exploration)
        self._games = training.environments(
            min(options.games, most_trees(game, options.simulations)),
            plies_or_double(game, options.opening_plies),
        )
        self._histories: list[list[tuple[Any, ...]]] = [[] for _ in range(len(self._games))]
        self._updates = np.zeros((), np.int64)
        if training.opponent is None:  # A pool needs each validation's snapshot.
            self.validation_gap = _VALIDATION_GAP

    @staticmethod
    def defaults(game: arena.Game) -> dict[str, Any]:
        options: dict[str, Any] = {
            "memory": usual_capacity(AlphaZeroOptions().memory, row_bytes(game)),
            "network": "conv" if len(game.rules.observation.shape) > 1 else "dense",
        }
        return options if game.compiled else options | {"games": _PLAIN_GAMES}

    def learn(self) -> int:
        options, training = self._options, self._training
        rate = falling_rate(options.learning_rate, _FINAL_RATE_SHARE, training.progress)
        with threads(options.threads):
            self._play_one_move()
            while self._updates < self._replay.added * options.reuse // options.batch_size:
                self._learner.update(self._replay.sample(options.batch_size, training.rng), rate)
                self._updates += 1
        return len(self._games)

    def has_learned(self) -> bool:
        return bool(self._updates)

    def weights(self) -> dict[str, Array]:
        return self._learner.weights()

    def start_from(self, model: arena.Model) -> None:
        check_same_network(model, self._options, ["network", "width", "blocks"], self.weights())
        self._learner.load_weights(model.weights)

    def checkpoint(self) -> dict[str, Array]:
        return self._own_arrays() | self._learner.checkpoint()

    def restore(self, checkpoint: dict[str, Array]) -> None:
        self._learner.restore(checkpoint)
        restore_in_place(self._own_arrays(), checkpoint)

    def _own_arrays(self) -> dict[str, Array]:
        return {"updates": self._updates, **self._replay.arrays()}

    def _play_one_move(self) -> None:
        batch = self._games.batch
        found = self._search.run(batch.states, self._learner.evaluate, self._add_noise)
        policies = found.visits / self._options.simulations
        seen, seats = batch.observations.reshape(len(batch), -1), batch.players
        rows = zip(seen, seats, batch.legal, policies, found.values, strict=True)
        for history, row in zip(self._histories, rows, strict=True):
            history.append(row)

        early = np.array(
            [len(history) <= self._options.sampled_moves for history in self._histories]
        )
        drawn = self._training.rng.multinomial(1, policies).argmax(axis=1)
        after = self._games.step(np.where(early, drawn, found.best))
        results = after.outcomes.astype(np.float64)
        if (cut := after.truncated).any():  # Nobody has won yet, so the network judges.
            changed = after.mover_changed[cut]
            _, values = self._learner.evaluate(after.observations[cut], seats[cut] ^ changed)
            results[cut] = np.where(changed, -values, values)
        for index in np.flatnonzero(after.terminated | cut):
            self._remember(self._histories[index], results[index])
            self._histories[index] = []

    def _add_noise(self, priors: Array) -> Array:
        legal, share = self._games.batch.legal, self._options.noise
        shapes = legal * _NOISE_CONCENTRATION / legal.sum(axis=1, keepdims=True)
        draws = self._training.rng.gamma(shapes)
        return (1 - share) * priors + share * draws / draws.sum(axis=1, keepdims=True)

    def _remember(self, history: list[tuple[Any, ...]], result: float) -> None:
        """Blend each search's value with what came after it. `result` is the last mover's."""
        played = Examples(*map(np.array, zip(*history, strict=True)))
        seats, values = played.seats, played.values
        later, later_seat = result, seats[-1]
        for step in reversed(range(len(history))):
            later = later if seats[step] == later_seat else -later
            values[step] += self._options.trace * (later - values[step])
            later, later_seat = values[step], seats[step]
        self._replay.add(played)
