import numpy as np
import pytest

import arena
from arena.store.run import Fixture
from arena.store.runs import Store
from arena.tournament.schedules import SCHEDULES
from arena.tournament.schedules.round_robin import RoundRobin
from tournament.watching import outcome

AGENTS = ["a=random", "b=random", "c=random-static"]


class PlayOff(RoundRobin):
    """A round robin, and then as many rounds again between the two who won the most."""

    def next_wave(self, run):
        if len(run.waves) != 1:
            return super().next_wave(run)
        wins = dict.fromkeys(range(len(run.entrants)), 0)
        for _, block in self.store.numbered_blocks(run):
            for line in block.lines(run):
                wins[run.labels.index(line["players"][np.argmax(line["scores"])])] += 1
        best = sorted(sorted(wins, key=wins.get)[-2:], key=run.labels.__getitem__)
        return [Fixture(tuple(best), run.rounds, 2 * run.rounds)]


def test_a_schedule_decides_each_wave_from_the_games_before(monkeypatch, heard):
    first_wave = arena.league("pile", AGENTS, games=20)
    finalists = {each.agent for each in sorted(first_wave.standings, key=lambda s: s.wins)[-2:]}
    monkeypatch.setitem(SCHEDULES, "round-robin", PlayOff)
    result = arena.league("pile", AGENTS, games=20, name="cup")
    assert result.games == result.planned_games == 80
    assert {each.agent for each in result.standings if each.games == 60} == finalists

    before, _ = outcome("cup"), heard()
    arena.league("pile", AGENTS, name="cup")
    assert (outcome("cup"), heard()) == (before, [])


def test_a_late_entry_changes_numbers_but_no_id(cli):
    arena.league("pile", AGENTS[1:], games=6, name="class")
    before = list(arena.export("class"))
    arena.league("pile", AGENTS, name="class")
    after = {line["id"]: line for line in arena.export("class")}
    assert len(after) == 18
    for line in before:
        assert after[line["id"]] == line | {"number": line["number"] + 12}
    last = before[-1]["id"]
    assert arena.replay("class", last, text=True) == after[last]
    assert cli("replay", "class", last, "--verify").returncode == 0
    assert "has no game" in cli("replay", "class", f"{last[:12]}-3-0", code=2).stderr


def test_each_version_of_an_entrant_keeps_its_row(folder):
    arena.league("pile", ["a=random", "b=random"], games=2, name="class")
    arena.league("pile", ["a=random-static", "b=random"], name="class")
    with Store(folder / "home") as store:
        rows = store._database.execute("SELECT label, place, content_hash FROM entrants")
    assert sorted((label, place is None) for label, place, _ in rows) == [
        ("a", False),
        ("a", True),
        ("b", False),
    ]
    assert len({content_hash for label, _, content_hash in rows if label == "a"}) == 2


def test_a_run_that_is_removed_meanwhile_takes_no_more_games():
    class Remover(arena.Agent):
        def act(self, batch):
            if arena.show("class").seed == 0:
                arena.remove("class")
                arena.match("pile", "random", games=2, name="class", seed=1)
            return batch.random_actions()

    with pytest.raises(arena.ArenaError, match="the run 'class' is gone"):
        arena.match("pile", Remover, "random", games=2, name="class", jobs=1)
    assert arena.show("class").games == 2


@pytest.mark.parametrize("count", [2, 3])
def test_only_agents_who_can_meet_different_rivals_are_said_to(count):
    table = str(arena.league("pile", AGENTS[:count], schedule="adaptive", budget=40))
    assert ("met different rivals" in table) == (count > 2)
