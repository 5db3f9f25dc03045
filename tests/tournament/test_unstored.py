import pytest

import arena

AGENTS = ["a=random", "b=random", "random-static"]


@pytest.mark.parametrize(
    "play",
    [
        lambda **flags: arena.match("tictactoe", *AGENTS[:2], games=20, **flags),
        lambda **flags: arena.league("tictactoe", AGENTS, schedule="swiss", games=10, **flags),
        lambda **flags: arena.compare("tictactoe", *AGENTS[1:], margin=200, **flags),
    ],
    ids=["match", "league", "compare"],
)
def test_an_unstored_run_has_the_same_results_and_writes_nothing(play, folder):
    unstored = play(seed=3, jobs=1, store=False)
    assert list(folder.iterdir()) == []
    stored = play(seed=3, jobs=1)
    assert unstored.to_dict() == stored.to_dict() | {"run": "(not stored)"}


def test_a_stored_run_can_seed_an_unstored_knockout(folder):
    arena.league("tictactoe", AGENTS, games=10, name="groups", jobs=1)
    before = (folder / "home/results.sqlite").read_bytes()
    flags = {"schedule": "knockout", "seeding": "groups", "games": 4, "jobs": 1}
    unstored = arena.league("tictactoe", AGENTS, store=False, **flags)
    assert (folder / "home/results.sqlite").read_bytes() == before
    assert unstored.bracket == arena.league("tictactoe", AGENTS, **flags).bracket


@pytest.mark.parametrize("flag", ["name", "redo", "frames"])
def test_flags_that_need_a_stored_run_are_refused(flag):
    with pytest.raises(arena.InputError, match=f"{flag} needs a stored run"):
        arena.match("tictactoe", "random", store=False, **{flag: "x"})
