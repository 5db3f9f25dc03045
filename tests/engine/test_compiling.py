import enum
import os
import textwrap
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core import event

import arena
from arena.engine.chance import derive_keys
from arena.engine.compilation import kernels
from arena.engine.compilation.hashing import digest
from toy_games import toy

GAME_FILE = """
    import numpy as np
    from gymnasium.spaces import Box, Discrete
    import arena
    import prize

    def step(state, action):
        state["score"][0] = prize.amount()
        state["done"] = True

    def game():
        return arena.Rules(
            players=1, actions=Discrete(2), observation=Box(0, 1, (1,)), record={},
            start=lambda state: None, step=step, observe=lambda state, out: None,
        )
"""


@pytest.mark.parametrize(
    "match",
    [
        ("connect4", "mcts:simulations=20", "alphabeta:nodes=60"),
        ("connect4:rows=9,cols=19,connect=5,gravity=false", "random", "random-static"),
        ("flappy:max_pipes=5", "es-agent", "random"),
    ],
)
def test_compiled_and_interpreted_play_the_same_games(cli, match):
    assert "Cannot compile" not in cli("match", *match, "--games", 6).stderr
    compiled = cli("export").stdout
    plain = os.environ | {"ARENA_COMPILE": "0", "PYTHONWARNINGS": "error::RuntimeWarning"}
    cli("match", *match, "--games", 6, env=plain)
    assert cli("export").stdout == compiled


def test_prefetch_compiles_and_is_harmless_at_any_index(capsys):
    @arena.kernel
    def row_sum(table, index):
        arena.prefetch(table, index)
        arena.prefetch(table[0], 2**40)
        return table[index].sum()

    table = np.arange(6.0).reshape(3, 2)
    assert row_sum(table, np.uint32(2)) == row_sum.py_func(table, 2) == 9
    assert "plain Python" not in capsys.readouterr().err


def test_dict_states_and_records_play_the_same_games():
    exports = []
    for compiled in ("false", "true"):
        arena.match(toy("nim", f"compiled={compiled}"), "random", "random", games=50)
        exports.append(list(arena.export()))
    assert exports[0] == exports[1]


def test_editing_a_helper_in_another_file_recompiles(cli, folder):
    (folder / "game.py").write_text(textwrap.dedent(GAME_FILE))
    own_cache = os.environ | {"ARENA_CACHE": str(folder / "cache")}

    def play(prize):
        (folder / "prize.py").write_text(f"def amount():\n    return {prize}\n")
        done = cli("match", "game.py", "random", "--games", 1, env=own_cache)
        return "Compiling" in done.stderr, next(arena.export())["scores"]

    assert play(1) == (True, [1])
    assert play(1) == (False, [1])
    assert play(2) == (True, [2])
    for cached in (folder / "cache").rglob("*.kernel"):
        content = bytearray(cached.read_bytes())
        content[len(content) // 8] ^= 1
        cached.write_bytes(content)
    assert play(2) == (True, [2])
    assert play(2) == (False, [2])


def test_a_rule_that_will_not_compile_is_named_and_still_played(cli, folder):
    (folder / "game.py").write_text(textwrap.dedent(GAME_FILE))
    (folder / "prize.py").write_text("import json\ndef amount():\n    return json.loads('7')\n")
    done = cli("match", "game.py", "random", "--games", 1)
    assert "Cannot compile amount (prize.py, line 3)" in done.stderr
    assert next(arena.export())["scores"] == [7]


LINES = [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_a_constant_global_list_compiles_and_an_edit_of_it_counts(monkeypatch, capsys):
    def total(row):
        return LINES[row][0] + LINES[row][3]

    assert arena.kernel(total)(1) == 11
    monkeypatch.setitem(globals(), "LINES", [[0, 1, 2, 3], [4, 5, 6, 8]])
    assert arena.kernel(total)(1) == 12
    assert "Cannot compile" not in capsys.readouterr().err


def test_a_second_signature_is_treated_as_the_first(monkeypatch, capsys):
    pauses = []
    monkeypatch.setattr(kernels, "while_loading", lambda: pauses.append(1) or nullcontext())
    double = arena.kernel(lambda value: value + value)
    assert double(2) == 4
    pauses.clear()
    assert (double(3), pauses) == (6, [])
    assert (double(0.25), pauses) == (0.5, [1])
    assert double(Fraction(1, 3)) == Fraction(2, 3)
    assert "plain Python" in capsys.readouterr().err


def test_a_helper_is_compiled_once_and_may_print_yield_and_raise(monkeypatch, folder, capsys):
    def halved(number):
        if number % 2:
            raise ValueError("odd", number)
        print("halving", number)
        return number // 2

    def halves(number):
        while number:
            yield halved(number)
            number -= 2

    @arena.kernel
    def total(number):
        found = halved(number)
        for half in halves(number):
            found += half
        return found

    monkeypatch.setenv("ARENA_CACHE", str(folder / "cache"))
    with event.install_recorder("numba:compile") as recorder:
        assert total(4) == 5
    compiled = [e.data["dispatcher"].py_func.__name__ for _, e in recorder.buffer if e.is_start]
    assert compiled.count("halved") == 1
    assert capsys.readouterr().out == "halving 4\nhalving 4\nhalving 2\n"
    with pytest.raises(ValueError, match="'odd', 3"):
        total(3)


FACTOR = 3


def scaled(number):
    return number * FACTOR


def test_a_changed_global_reaches_a_kernel_made_afterwards(monkeypatch, folder):
    (folder / "file").touch()
    monkeypatch.setenv("ARENA_CACHE", str(folder / "file" / "cache"))  # Cannot be written.
    assert arena.kernel(lambda number: scaled(number))(2) == 6
    monkeypatch.setitem(globals(), "FACTOR", 5)
    assert arena.kernel(lambda number: scaled(number))(2) == 10


@pytest.mark.parametrize("kind", [enum.Enum, enum.IntEnum])
def test_an_edited_enum_changes_a_kernels_cache_key(kind):
    def digests(value):
        prizes = kind("Prize", {"GOLD": value})
        gold = prizes.GOLD
        return {digest(lambda: prizes.GOLD.value), digest(lambda: gold.value)}

    assert digests(1) == digests(1)
    assert not digests(1) & digests(2)


compiled_key = arena.kernel(arena.derive_key)


@given(st.integers(-(2**63), 2**63 - 1), st.integers(-5, 2**40))
def test_keys_are_the_same_in_python_in_numpy_and_compiled(key, index):
    expected = arena.derive_key(key, index)
    assert compiled_key(key, index) == expected
    assert derive_keys(np.array([key]), index).tolist() == [expected]


def test_random_actions_are_uniform_over_the_legal_ones():
    mask = np.array([False, True, True, False, True])
    actions = [arena.random_action(mask, arena.derive_key(1, index)) for index in range(6000)]
    assert np.bincount(actions) == pytest.approx([0, 2000, 2000, 0, 2000], rel=0.06)
