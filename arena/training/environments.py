"""Many games as a learner sees them: openings and the other seats' moves are played for it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from arena.engine.actions import explain_illegal, read_actions
from arena.engine.agent import Agent, as_forfeit, history_wanted
from arena.engine.chance import derive_keys
from arena.engine.game import Game
from arena.engine.live import Batch, LiveGames
from arena.engine.rules import Array
from arena.errors import ArenaError, GameFault
from arena.training.seats import aims_for_score, comparisons, holds_one_seat

_RESTART_ATTEMPTS = 1000


@dataclass(frozen=True)
class Transitions:
    """What followed one action in each game, from the side of the player who chose it."""

    rewards: Array
    """The change in score with shaping; unless `Training.by_score`, less the seats' mean change."""
    observations: Array
    """The next mover's, from before any restart: at a time limit, the true last observation."""
    legal: Array
    """The next mover's. All true after a real ending."""
    terminated: Array
    """The game really ended, so nothing follows to bootstrap from."""
    truncated: Array
    mover_changed: Array
    """The next observation is the other player's: in self-play, or at the end of a game.

    Only where two rivals take turns with no `resample`. Elsewhere it is always the learner's own.
    """
    outcomes: Array
    """Where a game has just ended, the sign of the rivals beaten less those lost to; else 0."""


def check_finite(game: Game, observations: Array) -> Array:
    """One NaN would spread to every weight of a network."""
    if observations.dtype.kind == "f" and not np.isfinite(observations).all():
        place = np.argwhere(~np.isfinite(observations))[0]
        value = observations[tuple(place)]
        raise game.fault(
            ValueError(f"observation{place[1:].tolist()} is {value}, not a finite number")
        )
    return observations


class Episodes:
    """One game for each seed. The seed also decides the opening and the learner's seat."""

    def __init__(self, game: Game, seeds: Array, opponent: Agent | None, plies: int) -> None:
        self.game = game
        self._opponent = opponent
        self._most_plies = plies
        self._live = LiveGames(game, seeds, derive_keys(seeds, 1), history_wanted(opponent))
        self._seats = np.zeros(len(seeds), np.int64)
        self._plies = np.zeros(len(seeds), np.int64)
        self._begin(np.arange(len(seeds)), seeds)

    def __len__(self) -> int:
        return len(self._seats)

    def _play_out(self, agent: Agent) -> tuple[Array, int]:
        """Let `agent` finish every game. Returns its results, and how many moves it made."""
        moves = 0
        while len(batch := self._live.batch()):
            self._move(batch, agent.act(batch))
            self._play_for_others()
            moves += len(batch)
        return self._standing(self._seats), moves

    def _begin(self, rows: Array, seeds: Array) -> None:
        self._seats[rows] = derive_keys(seeds, 2) % self.game.players
        self._plies[rows] = derive_keys(seeds, 3) % (self._most_plies + 1)
        if self._opponent:
            self._opponent.prepare()
        self._play_for_others()

    def _play_for_others(self) -> None:
        while self._opponent or self._most_plies:
            batch = self._live.batch()
            opening = (self._live.column("steps") < self._plies)[batch.rows]
            waiting = (self._live.column("player") != self._seats)[batch.rows]
            if opening.any():
                batch = batch.where(opening)
                self._live.play(batch, batch.random_actions())
            elif self._opponent and waiting.any():
                self._ask_opponent(self._opponent, batch.where(waiting))
            else:
                return

    def _ask_opponent(self, opponent: Agent, batch: Batch) -> None:
        try:
            self._move(batch, opponent.act(batch))
        except GameFault:
            raise
        except Exception as error:
            cause = as_forfeit(error).cause
            raise ArenaError(f"the training opponent failed: {cause}") from error

    def _move(self, batch: Batch, returned: object) -> None:
        actions = read_actions(self.game, returned, len(batch))
        legal = self._live.play(batch, actions)
        if not legal.all():
            index = legal.argmin()
            raise ValueError(explain_illegal(self.game, actions[index], batch._masks[index]))

    def _standing(self, seats: Array) -> Array:
        scores = self._live.column("score")
        scores[:, 0] += self._live.shaping()
        if self.game.group_size == 1:
            return scores[:, 0]
        own = scores[np.arange(len(seats)), seats]
        if aims_for_score(self.game):
            return own
        if self.game.players == 2:  # The same as below, but for rounding.
            return np.where(seats == 0, 0.5, -0.5) * (scores[:, 0] - scores[:, 1])
        return own - scores.mean(axis=1)


class Environments(Episodes):
    """Games that restart by themselves, so that the learner is to move in all of them."""

    def __init__(
        self,
        game: Game,
        count: int,
        seeds: Callable[[int], Array],
        opponent: Agent | None,
        plies: int,
        results: Array,
    ) -> None:
        super().__init__(game, seeds(count), opponent, plies)
        self._seeds = seeds
        self._results = results
        self.batch = self._restart_finished()
        """Every game, in a fixed order. Each `step` replaces it."""
        check_finite(game, self._live.observe(self.batch.rows))

    def step(self, actions: Array) -> Transitions:
        movers = self._live.column("player")
        before = self._standing(movers)
        self._move(self.batch, actions)
        self._play_for_others()

        done, truncated = self._live.column("done"), self._live.column("truncated")
        outcomes = np.zeros(len(self), np.int64)
        if self.game.group_size > 1 and done.any():
            outcomes[done] = self._count_results(done, movers)
        rewards = self._standing(movers) - before
        if holds_one_seat(self.game):
            legal = self._turn_to_learner(done, truncated)
        else:
            legal = self._live.masks()
        transitions = Transitions(
            rewards=rewards,
            observations=check_finite(self.game, self._live.observe(self.batch.rows)),
            legal=legal,
            terminated=done & ~truncated,
            truncated=truncated,
            mover_changed=self._live.column("player") != movers,
            outcomes=outcomes,
        )
        self.batch = self._restart_finished()
        return transitions

    def _count_results(self, done: Array, movers: Array) -> Array:
        """Count the learner's results, or else the first seat's. Returns the movers' outcomes."""
        scores = self._live.column("score")[done]
        counted = self._seats[done] if self._opponent else np.zeros(len(scores), np.int64)
        self._results += np.bincount(1 - comparisons(scores, counted).ravel(), minlength=3)
        return np.sign(comparisons(scores, movers[done]).sum(axis=1))

    def _turn_to_learner(self, done: Array, truncated: Array) -> Array:
        """Show each finished game from the learner's seat. Returns the legal actions.

        A limit is a real ending for a seat that was already out, so it is cleared in `truncated`.
        """
        simultaneous, states = self.game.rules.simultaneous, self._live.states
        rows = np.flatnonzero(done & (self._live.column("player") != self._seats))
        legal = self._live.masks()
        for row in rows.tolist():
            states[row]["player"] = self._seats[row]
        if simultaneous and truncated.any():
            truncated &= self._live.column("acting")[np.arange(len(self)), self._seats] != 0
            for row in np.flatnonzero(done & ~truncated).tolist():
                states[row]["truncated"] = False
            return self._live.masks()
        legal[rows] = True  # Rules do not say what is legal out of turn.
        return legal

    def _restart_finished(self) -> Batch:
        for _ in range(_RESTART_ATTEMPTS):
            rows = np.flatnonzero(self._live.column("done"))
            if len(rows) == 0:
                return self._live.batch()
            seeds = self._seeds(len(rows))
            self._live.restart(rows, seeds, derive_keys(seeds, 1))
            self._begin(rows, seeds)
        raise self.game.fault(ValueError("its games end before the learner can move"))
