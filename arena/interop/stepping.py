"""Games as an outside learner sees them: it holds one seat, and an opponent plays the rest."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from arena.engine.actions import explain_illegal, quote, read_actions
from arena.engine.agent import Agent, Forfeit, as_forfeit, history_wanted
from arena.engine.chance import derive_key
from arena.engine.compilation.kernels import kernel
from arena.engine.forfeits import NEVER, eliminate_culprits, plays_on, with_culprits_last
from arena.engine.game import Game
from arena.engine.live import Batch, LiveGames
from arena.engine.rules import Array
from arena.engine.seeds import Purpose
from arena.engine.states import States
from arena.errors import ArenaError, GameFault, InputError
from arena.loading.config import find_project
from arena.loading.context import Context, name_of_game
from arena.loading.games import game_source
from arena.loading.names import parse_name
from arena.loading.roster import AgentLike
from arena.training.seats import in_other_seats

_START_ATTEMPTS = 1000
_TRAINING = Purpose.TRAINING.value
MOST_GAMES = 2**20


class StepResult(NamedTuple):
    """New arrays, with one entry for each game, from its learner's seat."""

    observations: Array
    rewards: Array
    terminated: Array
    truncated: Array
    masks: Array


class SteppedGames:
    """`count` games at once. With no opponent, whoever is to move is the learner."""

    def __init__(
        self, game: Game, count: int, opponent: Agent | None = None, seat: int | None = None
    ) -> None:
        self.game = game
        self._opponent, self._seat = opponent, seat
        self.seats = np.zeros(count, np.int64)
        self._first_seeds = np.zeros(count, np.int64)
        self._episodes = np.zeros(count, np.int64)
        self._scores_seen = np.zeros(count)
        self.live = LiveGames(game, self._first_seeds, self._first_seeds, history_wanted(opponent))

    def seed(self, rows: Array, seeds: list[int]) -> None:
        """Make these the seeds of the next games in `rows`, and the source of those after."""
        self._first_seeds[rows] = [seed % 2**62 for seed in seeds]
        self._episodes[rows] = 0

    def restart(self, rows: Array) -> None:
        for _ in range(_START_ATTEMPTS):
            seeds, keys = np.empty_like(rows), np.empty_like(rows)
            _next_seeds(rows, self._first_seeds, self._episodes, seeds, keys)
            self.live.restart(rows, seeds, keys)
            self._scores_seen[rows] = 0
            if self._opponent is None:
                return
            self.seats[rows] = keys % self.game.players if self._seat is None else self._seat
            self._let_opponent_move(new_game=True)
            rows = rows[self.live.column("done")[rows]]
            if len(rows) == 0:
                return
        raise self.game.fault(ValueError("its games end before the learner can move"))

    def play(self, actions: object) -> Array:
        """One action in each unfinished game. Returns which were illegal, and so ended theirs."""
        checked = self.read(actions)
        illegal = np.zeros(len(checked), np.bool_)
        self.live.run(_play_discrete if self.game.discrete else _play_continuous, checked, illegal)
        if self.game.discrete and 1 in illegal.tobytes():  # Quicker than `any` on a small batch.
            self._forfeit(np.flatnonzero(illegal))
        if self._opponent:
            self._let_opponent_move(new_game=False)
        return illegal

    def _forfeit(self, rows: Array) -> None:
        """End these games with the scores of a forfeit in a league."""
        game, culprits = self.game, self.live.column("player")
        among_rivals = self._opponent is not None and plays_on(game)
        if among_rivals:
            self._play_on(rows)
        for row in rows.tolist():
            state = self.live.states[row]
            state["done"], state["truncated"] = True, False
            if among_rivals:
                state["score"][:] = with_culprits_last(game, state["score"], [culprits[row]])
            elif game.group_size > 1:
                state["score"][:] = np.where(np.arange(game.players) == culprits[row], -1, 1)

    def _play_on(self, rows: Array) -> None:
        """Finish games without their learner, or a forfeit would be a way out of a bad one."""
        forfeit_steps = np.full((len(self.seats), self.game.players), NEVER)
        forfeit_steps[rows, self.seats[rows]] = 0
        while not self.live.column("done")[rows].all():
            eliminate_culprits(self.live, forfeit_steps)
            batch = self.live.batch()
            batch = batch.where(forfeit_steps[batch.rows, batch.players] == 0)
            self.live.play(batch, batch.random_actions())
            self._let_opponent_move(new_game=False)

    def look(self) -> StepResult:
        """Rewards are the changes in score since the last look."""
        count = len(self.seats)
        result = StepResult(
            self.game.blank_observations(count),
            np.empty(count),
            np.empty(count, np.bool_),
            np.empty(count, np.bool_),
            np.ones((count, self.game.action_count), np.bool_),
        )
        self.live.run(_look, self.seats, self._scores_seen, *result)
        return result

    def close(self) -> None:
        if self._opponent:
            self._opponent.close()

    def read(self, actions: object) -> Array:
        """An action outside the space is the caller's bug, and no move at all."""
        space, count = self.game.rules.actions, len(self.seats)
        given = np.asarray(actions)
        if given.ndim == 0 or len(given) != count:
            raise InputError(f"step takes {count} actions, not an array of shape {given.shape}")
        # Gymnasium counts a bool as an action, where the referee does not.
        read = read_actions(self.game, given * 1 if given.dtype == bool else given, count)
        # Seen as unsigned, a negative number is too large.
        unfit = np.isnan(read) if isinstance(space, Box) else read.view(np.uint64) >= space.n
        if unfit.any():
            raise InputError(f"{quote(given[np.argwhere(unfit)[0, 0]])} is not in {space}")
        return read

    def _let_opponent_move(self, new_game: bool) -> None:
        assert self._opponent is not None
        try:
            if new_game:
                self._opponent.prepare()
            while len(batch := self._opponents_turn()):
                returned = self._opponent.act(batch)
                legal = self.live.play(batch, read_actions(self.game, returned, len(batch)))
                if not legal.all():
                    index = int(legal.argmin())
                    detail = explain_illegal(self.game, returned[index], batch._masks[index])
                    raise Forfeit("illegal", detail)
        except GameFault:
            raise
        except Exception as error:
            raise ArenaError(f"the opponent failed: {as_forfeit(error).cause}") from error

    def _opponents_turn(self) -> Batch:
        batch = self.live.batch()
        return batch.where(batch.players != self.seats[batch.rows])


@kernel
def _next_seeds(
    rows: Array, first_seeds: Array, episodes: Array, seeds: Array, keys: Array
) -> None:
    """After the seed that the caller chose come seeds that no match uses."""
    for index, row in enumerate(rows):
        later = derive_key(first_seeds[row], episodes[row]) >> 11 << 2 | _TRAINING
        seeds[index] = later if episodes[row] else first_seeds[row]
        keys[index] = derive_key(seeds[index], 1)
        episodes[row] += 1


@kernel
def _play_discrete(game: Game, states: States, actions: Array, illegal: Array) -> None:
    mask = np.empty(game.action_count, np.bool_)
    for row in range(len(states)):
        state = states[row]
        if state["done"]:
            continue
        game.legal(state, mask)
        if mask[actions[row]]:
            game.step(state, int(actions[row]))
        else:
            illegal[row] = True


@kernel
def _play_continuous(game: Game, states: States, actions: Array, illegal: Array) -> None:
    for row in range(len(states)):
        if not states[row]["done"]:
            game.step(states[row], actions[row].astype(np.float64))


@kernel
def _look(
    game: Game,
    states: States,
    seats: Array,
    scores_seen: Array,
    observations: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    masks: Array,
) -> None:
    for row in range(len(states)):
        state, seat = states[row], int(seats[row])
        rewards[row] = state["score"][seat] - scores_seen[row]
        scores_seen[row] = state["score"][seat]
        truncated[row] = state["truncated"]
        terminated[row] = state["done"] and not state["truncated"]
        mover = state["player"]
        if game.action_count and not terminated[row] and mover == seat:
            game.legal(state, masks[row])
        # Rules observe for the mover, and a game can end on the other side's turn.
        state["player"] = seat
        game.observe(state, observations[row])
        state["player"] = mover


def load(game: str, options: Mapping[str, Any]) -> Context:
    """`options` are added to those in the game's name."""
    project, text = find_project(), name_of_game(game)
    name = project.expand(parse_name(text), project.games)
    source = game_source(text, name.with_options(options), project)
    (loaded := source.load())._require_arrays("an environment")
    return Context(project, source, loaded, project.defaults)


def open_games(
    context: Context, count: int, opponent: AgentLike | None, seat: int | None
) -> SteppedGames:
    """Games for one learner."""
    game, label = context.game, context.source.label
    most = min(MOST_GAMES, game.rules.batch_size or MOST_GAMES)
    if not 1 <= count <= most:
        raise InputError(f"num_envs should be from 1 to {most:,} for {label}, not {count}")
    if seat is not None and seat not in range(game.players):
        raise InputError(f"seat should be one of {list(range(game.players))}, not {seat!r}")
    if game.players == 1:
        if opponent is not None:
            raise InputError(f"{label} has one player, so it takes no opponent")
        return SteppedGames(game, count)
    if opponent is None:
        players = "two" if game.players == 2 else game.players
        raise InputError(
            f"{label} has {players} players; name an opponent, as in opponent=AGENT, "
            "or use arena.pettingzoo_env"
        )
    return SteppedGames(game, count, _build(context, opponent, count), seat)


def _build(context: Context, opponent: AgentLike, count: int) -> Agent:
    entrant = context.roster.single(opponent, "opponent")
    game, recipe = context.game, entrant.recipe
    agent = in_other_seats(game, lambda _: recipe.build(game, context.limits), recipe.in_process)
    if count > (agent.batch_size or count):
        agent.close()
        raise InputError(
            f"{entrant.info.label} plays at most {agent.batch_size} at once, not {count} games; "
            "put several arena.gym_env in a gymnasium.vector.SyncVectorEnv"
        )
    return agent
