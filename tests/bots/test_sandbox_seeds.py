"""What a bot can work out from its keys, and from the deals that it has seen."""

import ast

import pytest

import arena
from arena.bots import sandbox
from arena.engine.chance import _MASK, _STRIDE, derive_key
from arena.engine.seeds import Purpose, game_seeds
from arena.store.runs import Store

pytestmark = pytest.mark.skipif(bool(sandbox._lack()), reason=f"needs {sandbox._lack()}")

both_ways = pytest.mark.parametrize("confined", [False, True], ids=["outside", "inside"])


def underive(key, index):
    """The inverse of `derive_key`, as a bot could write it."""
    key ^= key >> 31
    key = key * pow(0x14D049BB133111EB, -1, _MASK + 1) & _MASK
    key ^= key >> 27 ^ key >> 54
    key = key * pow(0x3F58476D1CE4E5B9, -1, _MASK + 1) & _MASK
    key ^= key >> 30 ^ key >> 60
    return (key - (index + 1) * _STRIDE) & _MASK


def latest_run(folder):
    with Store(folder / "home") as store:
        return store.run(store.names()[-1])


def printed(label):
    return list(map(ast.literal_eval, arena.show(agent=label).to_dict()["log"].splitlines()))


@both_ways
def test_a_key_does_not_lead_to_the_rivals(write, finishes, confined):
    source = (
        "def choose(turn):\n    print((len(turn.history), turn._key))\n    return turn.legal[0]"
    )
    finishes(write("ann.py", source), write("bob.py", source), sandbox=confined)
    rivals = {key for _, key in printed("bob")}
    guesses = {derive_key(underive(key, ply), ply + 1) for ply, key in printed("ann")}
    assert bool(guesses & rivals) != confined


@both_ways
def test_one_deal_does_not_lead_to_the_next(write, finishes, folder, confined):
    first, second = (g["seed"] for g in finishes(write("ann.py"), sandbox=confined, games=4)[::2])
    streams = (underive(first >> 2 << 11 | lost, 0) for lost in range(2**11))
    assert (second in {derive_key(each, 1) >> 11 << 2 for each in streams}) != confined
    seeds = game_seeds(latest_run(folder).seed, range(1, 2), Purpose.MATCH)
    assert seeds.tolist() == [second]


@both_ways
def test_the_deal_cannot_be_had_by_trying_small_seeds(write, finishes, confined):
    dealt = finishes(write("ann.py"), sandbox=confined)[0]["seed"]
    guesses = {game_seeds(seed, range(1), Purpose.MATCH)[0] for seed in range(100)}
    assert (dealt in guesses) != confined


def test_the_seed_is_secret_and_repeats_the_run(write, finishes, folder):
    bot = write("ann.py", "choose = lambda turn: turn.rng.choice(turn.legal)")
    games = [game["actions"] for game in finishes(bot, sandbox=True)]
    run = latest_run(folder)
    assert run.has_secret_seed
    assert run.seed.bit_length() == 128
    assert f"--seed {run.seed}" in run.command
    assert "--sandbox" in run.command
    assert arena.match("connect4", bot, "random", games=2, sandbox=True).seed != run.seed
    assert [game["actions"] for game in finishes(bot, sandbox=True, seed=run.seed)] == games
    with pytest.raises(arena.InputError, match="needs --sandbox"):
        finishes(bot, seed=run.seed)
    finishes(bot, sandbox=True, seed=1)
    assert not latest_run(folder).has_secret_seed


DEALING = """
    import dataclasses, arena
    game = lambda: dataclasses.replace(arena.testing.load_game("tictactoe").rules, chance=True)
"""


@both_ways
def test_a_deal_is_not_remembered_in_the_other_seat(write, finishes, confined):
    source = """
        seats = set()
        def choose(turn):
            seats.add(turn.player)
            print(len(seats))
            return turn.legal[0]
    """
    finishes(write("ann.py", source), game=write("dealing.py", DEALING), sandbox=confined)
    assert max(printed("ann")) == (1 if confined else 2)
