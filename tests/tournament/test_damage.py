import contextlib
import itertools
import sqlite3
from pathlib import Path

import numpy as np

import arena
from arena.store.runs import Store


class Loud(arena.Agent):
    def act(self, batch):
        return np.where(batch.keys % 40 == 0, -1, batch.random_actions())

    def take_log(self):
        return "thinking\n"


def everything():
    """All that standings are made from. Making them a thousand times would be slow."""
    with Store(Path("home").absolute()) as store:
        runs = [(run, store.logs(run), list(arena.export(run.name))) for run in store.runs()]
    return repr(runs)


def test_a_flipped_bit_is_refused_by_name_or_changes_nothing(folder, monkeypatch):
    ids = itertools.count(2**61)
    monkeypatch.setattr("secrets.randbits", lambda _: next(ids))
    arena.league("pile", ["random", "random-static", Loud], games=6, name="class")
    arena.league("dice", ["random", Loud], games=5, name="solo")
    store = folder / "home" / "results.sqlite"
    with contextlib.closing(sqlite3.connect(store)) as connection:
        connection.executescript("PRAGMA page_size = 512; VACUUM")  # So that few flips hit padding.
    sound, expected, refused = store.read_bytes(), everything(), 0
    for bit in np.random.default_rng(0).choice(8 * len(sound), 1000, replace=False).tolist():
        flipped = bytearray(sound)
        flipped[bit // 8] ^= 1 << bit % 8
        store.write_bytes(flipped)
        try:
            found = everything()
        except arena.ArenaError as error:
            found, refused = error, refused + 1
        assert found == expected or str(store) in str(found)[:500], bit
    assert refused > 300
