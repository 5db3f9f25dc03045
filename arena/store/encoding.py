"""A block's games as the fields of a row. What standings need lies apart, to be read alone."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from arena.engine.rules import Array
from arena.referee.records import Games, outcome_type
from arena.store.columns import narrowed, pack, unpack
from arena.store.run import Run

RESULT_FIELDS = "checksum, notes, results"
ALL_FIELDS = f"{RESULT_FIELDS}, play_checksum, play, actions"


@dataclass(frozen=True)
class Results:
    """How some games ended. Each array has an entry a game, in whatever type it was stored."""

    fingerprints: Array
    endings: Array
    culprits: Array
    scores: list[Array]
    """By seat."""
    stats: dict[str, Array]


def encode(games: Games) -> tuple[int, str, bytes, int, bytes, bytes]:
    """The values of `ALL_FIELDS`."""
    outcomes = games.outcomes
    result_types, results = pack(
        [
            *(outcomes[name] for name in ("fingerprint", "ending", "culprit")),
            *map(narrowed, [*outcomes["scores"].T, *games.stats.values()]),
        ]
    )
    play_types, play = pack(
        [outcomes["seed"], *outcomes["seconds"].T, *map(narrowed, outcomes["moves"].T)]
    )
    types = {"results": result_types, "play": play_types}
    notes = json.dumps({**types, "stats": list(games.stats), "details": games.details})
    actions = games.actions.tobytes()
    return _crc(notes.encode(), results), notes, results, _crc(play, actions), play, actions


def decode_results(run: Run, stored: int, wanted: int, row: tuple[Any, ...]) -> Results:
    """The first `wanted` of a row's `stored` games. Raises `ValueError` if it is damaged."""
    checksum, notes, results = row
    _check(run, checksum, notes.encode(), results)
    noted, players = json.loads(notes), run.game.players
    columns = [column[:wanted] for column in unpack(noted["results"], results, stored)]
    fingerprints, endings, culprits, *rest = columns
    stats = dict(zip(noted["stats"], rest[players:], strict=True))
    return Results(fingerprints, endings, culprits, rest[:players], stats)


def decode(run: Run, count: int, row: tuple[Any, ...]) -> Games:
    """Raises `ValueError` for a damaged row."""
    _, notes, _, checksum, play, actions = row
    results = decode_results(run, count, count, row[:3])
    _check(run, checksum, play, actions)
    noted, players = json.loads(notes), run.game.players
    outcomes = np.empty(count, outcome_type(players))
    outcomes["seed"], *by_seat = unpack(noted["play"], play, count)
    outcomes["fingerprint"] = results.fingerprints
    outcomes["ending"], outcomes["culprit"] = results.endings, results.culprits
    for seat in range(players):
        outcomes["scores"][:, seat] = results.scores[seat]
        outcomes["seconds"][:, seat], outcomes["moves"][:, seat] = by_seat[seat::players]
    return Games(
        outcomes,
        run.opening_plies,
        np.frombuffer(actions, run.game.action_type),
        {name: values.astype(np.float64) for name, values in results.stats.items()},
        {int(index): text for index, text in noted["details"].items()},
    )


def _crc(first: bytes, second: bytes) -> int:
    return zlib.crc32(second, zlib.crc32(first))


def _check(run: Run, checksum: int, first: bytes, second: bytes) -> None:
    if checksum != _crc(first, second):
        raise ValueError(f"a checksum in the run '{run.name}' is wrong")
