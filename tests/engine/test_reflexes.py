import sys
from dataclasses import replace

import pytest

import arena
from arena.engine import reflexes
from arena.engine.agent import RandomMoves
from arena.engine.openings import Openings, usual_plies
from arena.engine.referee import LabelledAgent, play_rounds
from arena.engine.seeds import Purpose
from arena_games.connect4 import connect4
from arena_games.twenty48 import twenty48
from arena_plugins.scripted.baselines import Random


class Counted(arena.Agent):
    """Plays the first legal action, and counts the batches that it is asked about."""

    asked = 0

    @staticmethod
    def reflex(legal, key):
        return legal.argmax()

    def act(self, batch):
        self.asked += 1
        return batch.legal.argmax(axis=1)


def by_reflex(function):
    class Reflexive(arena.Agent):
        reflex = staticmethod(function)

        def act(self, batch):
            return list(map(function, batch.legal, batch.keys))

    return Reflexive


def stubborn(legal, key):
    return 0


def scribbling(legal, key):
    legal[3] = True
    return 3


def fractional(legal, key):
    return 0.5


def boolean(legal, key):
    return True


def leaving(legal, key):
    sys.exit(0)


def lines(game, *agents, rounds=range(3, 103)):
    players = [LabelledAgent(str(seat), agent) for seat, agent in enumerate(agents)]
    openings = Openings(game, usual_plies(game), 1, Purpose.MATCH).of(rounds)
    games = play_rounds(game, players, 1, rounds, openings)
    facts = games.outcomes[["fingerprint", "moves"]]
    return [(games.line(index, ["a"], 0), str(facts[index])) for index in range(len(games))]


def test_reflexes_play_the_same_games_without_being_asked():
    game = arena.Game(connect4())
    quick, slow = Counted(game), Counted(game)
    assert lines(game, quick, Random(game)) == lines(game, slow, RandomMoves(game))
    assert quick.asked == 0 < slow.asked


@pytest.mark.parametrize("max_steps", [20, 1000])
def test_a_lone_reflex_meets_the_same_chance_stats_and_limit(max_steps):
    game = arena.Game(replace(twenty48(), max_steps=max_steps))
    assert lines(game, Random(game)) == lines(game, RandomMoves(game))


@pytest.mark.parametrize("longest", [20, 42])
def test_games_outlast_the_room_for_their_actions(monkeypatch, longest):
    monkeypatch.setattr(reflexes, "_LONGEST_GAME", longest)
    monkeypatch.setattr(reflexes, "_loop", reflexes._loop.__wrapped__)
    game = arena.Game(connect4())
    assert lines(game, Random(game), Random(game)) == lines(
        game, RandomMoves(game), RandomMoves(game)
    )


@pytest.mark.parametrize("function", [stubborn, scribbling, fractional, boolean, leaving])
def test_a_faulty_reflex_forfeits_as_any_agent_would(function):
    game = arena.Game(connect4())
    agent = by_reflex(function)(game)
    played = lines(game, agent, Random(game))
    assert played == lines(game, agent, RandomMoves(game))
    assert {line["ending"] for line, _ in played} & {"illegal", "error"}


def test_an_agent_can_switch_its_reflex_off():
    game = arena.Game(connect4())
    agent = Counted(game)
    agent.reflex = None
    lines(game, agent, Random(game))
    assert agent.asked


def test_a_subclass_that_acts_otherwise_loses_the_reflex():
    class Leftmost(Random):
        def act(self, batch):
            return batch.legal.argmax(axis=1)

    game = arena.Game(connect4())
    assert lines(game, Leftmost(game), Random(game)) == lines(
        game, Counted(game), RandomMoves(game)
    )
