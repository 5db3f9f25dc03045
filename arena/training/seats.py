"""Which seats a learner holds, what it aims for, and who plays the other seats."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arena.engine.agent import Agent, RandomMoves
from arena.engine.game import Game
from arena.engine.live import Batch
from arena.engine.rules import Array


def holds_one_seat(game: Game) -> bool:
    """Whether the next mover's value says too little of this mover's to learn from both sides."""
    rules = game.rules
    unseen = rules.simultaneous or rules.resample is not None
    return game.players > 2 or (game.players == 2 and (rules.team or unseen))


def aims_for_score(game: Game) -> bool:
    """Whether a learner raises its own score. Two rivals who take turns always learn their lead."""
    duel = game.group_size == 2 and not game.rules.simultaneous
    return game.group_size == 1 or (game.rules.rank == "score" and not duel)


def comparisons(scores: Array, seats: Array) -> Array:
    """(games, rivals): 1, 0 or -1 as the seat scored more than a rival, the same or less."""
    order = (seats[:, None] + np.arange(scores.shape[1])) % scores.shape[1]
    own_first = np.take_along_axis(scores, order, axis=1)
    return np.sign(own_first[:, :1] - own_first[:, 1:]).astype(np.int64)


class OwnCopies(Agent):
    """The learner's recent weights in every other seat; random moves until it has any."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._agent: Agent = RandomMoves(game)

    def become(self, agent: Agent) -> None:
        agent.prepare()
        self._agent.close()
        self._agent = agent

    def act(self, batch: Batch) -> Array | Sequence[Any]:
        return self._agent.act(batch)


class OnePerSeat(Agent):
    """An instance for each seat, so that no process or attribute holds two seats' secrets."""

    def __init__(self, game: Game, agents: list[Agent]) -> None:
        super().__init__(game)
        self._agents = agents
        self.batch_size, self.uses_history = agents[0].batch_size, agents[0].uses_history

    def prepare(self) -> None:
        for agent in self._agents:
            agent.prepare()

    def act(self, batch: Batch) -> list[Any]:
        actions: dict[int, Any] = {}
        for seat in np.unique(batch.players).tolist():
            theirs = batch.players == seat
            returned = self._agents[seat].act(batch.where(theirs))
            actions.update(zip(np.flatnonzero(theirs).tolist(), returned, strict=True))
        return [actions[index] for index in range(len(batch))]

    def close(self) -> None:
        for agent in self._agents:
            agent.close()


def in_other_seats(game: Game, build: Callable[[int], Agent], in_process: bool) -> Agent:
    """One agent for all the seats but the learner's. `build` makes the copy of a given number."""
    first = build(0)
    if game.players < 3 or (in_process and first.batch_size is None):
        return first  # It keeps each seat's past in `batch.memory`, and one call is quicker.
    return OnePerSeat(game, [first, *map(build, range(1, game.players))])
