"""Openings, which make games between two deterministic agents differ."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from arena.engine.chance import derive_keys, text_key
from arena.engine.game import Game
from arena.engine.live import LiveGames
from arena.engine.rules import NO_PLY, Array
from arena.engine.seeds import Purpose, game_seeds
from arena.errors import InputError

MAX_DISTINCT, MAX_PLIES = 100_000, 1000
_FIRST_CANDIDATES, _FEWEST_CANDIDATES, _MOST_CANDIDATES = 6, 64, 1024
_PATIENCE = 1000
_LINES_AT_ONCE = 2000  # Bounds the memory taken by a game with many legal moves.


def takes_openings(game: Game) -> bool:
    return game.group_size > 1 and game.discrete


def usual_plies(game: Game) -> int:
    return game.rules.opening_plies if game.group_size > 1 else 0


def padded(lines: Sequence[Sequence[int]]) -> Array:
    moves = np.full((len(lines), max(map(len, lines), default=0)), NO_PLY, np.int64)
    for row, line in zip(moves, lines, strict=True):
        row[: len(line)] = line
    return moves


class Openings:
    """Each round's opening: the next of `lines`, if any are given, or else a random one.

    Those are never finished, never won in one move, and distinct until they run out.
    """

    def __init__(
        self,
        game: Game,
        plies: int,
        run_seed: int,
        purpose: Purpose,
        lines: Sequence[Sequence[int]] = (),
    ) -> None:
        if plies and not takes_openings(game):
            raise InputError("--opening-plies needs a game between rivals, with discrete actions")
        self._game = game
        self._plies = plies
        self._run_seed = run_seed
        self._purpose = purpose
        self._key = text_key("openings", run_seed, purpose.value)
        self._given = padded(lines)
        self._book = np.zeros((0, plies), np.int64)
        self._seen: set[bytes] = set()
        self._drawn = self._drawn_in_vain = 0

    def of(self, rounds: range) -> Array:
        """Actions of shape (rounds, plies)."""
        if len(self._given):
            return self._given[np.arange(rounds.start, rounds.stop) % len(self._given)]
        if self._plies == 0:
            return np.zeros((len(rounds), 0), np.int64)
        if self._game.chance:
            return self._draw_for_seeds(rounds)
        if rounds.stop <= len(self._first_few):
            return self._first_few[rounds.start : rounds.stop].copy()
        while len(self._book) < rounds.stop and not self._ran_out():
            self._extend_book()
        if len(self._book) == 0:
            raise self._impossible()
        return self._book.take(np.arange(rounds.start, rounds.stop) % len(self._book), axis=0)

    @cached_property
    def _first_few(self) -> Array:
        """How the book begins, which is all that a short run needs."""
        return self._new_openings(derive_keys(self._key, np.arange(_FIRST_CANDIDATES)), set())

    def _ran_out(self) -> bool:
        patience = _PATIENCE + 20 * len(self._book)
        return len(self._book) >= MAX_DISTINCT or self._drawn_in_vain > patience

    def _extend_book(self) -> None:
        # Finding that no opening is left takes many draws, which are quicker in large batches.
        count = min(_FEWEST_CANDIDATES + self._drawn_in_vain, _MOST_CANDIDATES)
        keys = derive_keys(self._key, self._drawn + np.arange(count))
        self._drawn += len(keys)
        sound = self._new_openings(keys, self._seen)
        self._drawn_in_vain = 0 if len(sound) else self._drawn_in_vain + len(keys)
        self._book = np.concatenate([self._book, sound])

    def _new_openings(self, keys: Array, known: set[bytes]) -> Array:
        """The sound ones among those drawn from `keys`. Their positions become `known`."""
        seeds = np.zeros_like(keys)
        live, moves = self._draw(seeds, keys)
        batch = live.batch()
        new = []
        for row, seen, player in zip(batch.rows, batch.observations, batch.players, strict=True):
            position = hashlib.blake2b(seen.tobytes() + bytes([player]), digest_size=8).digest()
            if position not in known:
                known.add(position)
                new.append(row)
        return moves[new][self._undecided(seeds[new], moves[new])]

    def _draw_for_seeds(self, rounds: range) -> Array:
        """With chance, moves are only legal under their own seed, which also sets rounds apart."""
        seeds = game_seeds(self._run_seed, rounds, self._purpose)
        openings = np.zeros((len(rounds), self._plies), np.int64)
        wanted = np.arange(len(rounds))
        for attempt in range(_PATIENCE):
            live, moves = self._draw(seeds[wanted], derive_keys(seeds[wanted] ^ self._key, attempt))
            alive = live.batch().rows
            sound = alive[self._undecided(seeds[wanted][alive], moves[alive])]
            openings[wanted[sound]] = moves[sound]
            wanted = np.delete(wanted, sound)
            if len(wanted) == 0:
                return openings
        raise self._impossible()

    def _draw(self, seeds: Array, keys: Array) -> tuple[LiveGames, Array]:
        live = LiveGames(self._game, seeds, keys)
        moves = np.zeros((len(seeds), self._plies), np.int64)
        for ply in range(self._plies):
            batch = live.batch()
            moves[batch.rows, ply] = actions = batch.random_actions()
            live.play(batch, actions)
        return live, moves

    def _undecided(self, seeds: Array, moves: Array) -> Array:
        """Which openings leave no winning move. Replays them, as a game may allow no copies."""
        if len(seeds) == 0:
            return np.zeros(0, np.bool_)
        live = LiveGames(self._game, seeds, seeds)
        for actions in np.ascontiguousarray(moves.T):
            live.play_opening(np.arange(len(seeds)), actions)
        rows, replies = live.batch().legal.nonzero()
        lines = np.column_stack([moves[rows], replies])
        undecided = np.ones(len(seeds), np.bool_)
        for first in range(0, len(rows), _LINES_AT_ONCE):
            part = slice(first, first + _LINES_AT_ONCE)
            undecided[rows[part][self._last_move_wins(seeds[rows[part]], lines[part])]] = False
        return undecided

    def _last_move_wins(self, seeds: Array, lines: Array) -> Array:
        live = LiveGames(self._game, seeds, seeds)
        *opening, replies = np.ascontiguousarray(lines.T)
        for actions in opening:
            live.play_known_legal(actions)
        movers = live.column("player")
        live.play_known_legal(replies)
        scores = live.column("score")
        beaten = (scores < scores[np.arange(len(movers)), movers, None]).sum(axis=1)
        won: Array = live.column("done") & (beaten == self._game.players - 1)
        return won

    def _impossible(self) -> InputError:
        return InputError(
            f"found no opening of {self._plies} plies that leaves {self._game.name} undecided; "
            "lower --opening-plies"
        )
