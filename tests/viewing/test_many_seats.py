import io
from dataclasses import replace

import numpy as np
import pygame
import pytest
from PIL import Image

import arena
from arena.engine.referee import LabelledAgent
from arena.views import captions
from arena.views.moments import live_moments, seen_from, stored_moments
from arena.views.painter import SEAT_COLOURS, Painter
from party_games import bids, dice, guess, party


class Plays(arena.Agent):
    """These actions, and then the last for ever."""

    def __init__(self, *actions):
        self.actions = list(actions)

    def act(self, batch):
        return [self.actions.pop(0) if len(self.actions) > 1 else self.actions[0]]


def moments(rules, *agents):
    seated = [LabelledAgent(label, agent) for label, agent in zip("abcdefgh", agents, strict=False)]
    return live_moments(arena.Game(rules), seated, 0, 0, np.zeros(0, int))


def highest(turn):
    return 2


def test_a_tick_is_named_once_it_is_played():
    seen = [(m.mid_tick, m.ticks, m.last) for m in moments(bids(2, 2), Plays(1, 2), Plays(0))]
    assert seen == [
        (False, 0, None),
        (True, 0, None),
        (False, 1, [1, 0]),
        (True, 1, [1, 0]),
        (False, 2, [2, 0]),
    ]


@pytest.mark.parametrize("rules", [bids(), bids(eliminates=True), dice(turns=3)])
@pytest.mark.parametrize("culprit", range(3))
def test_a_game_that_went_on_after_a_forfeit_replays(rules, culprit):
    agents = [Plays(1, 9) if seat == culprit else Plays(2) for seat in range(3)]
    *_, played = moments(rules, *agents)
    *before, replayed = stored_moments(arena.Game(rules), dict(played.line))
    assert len(before) == len(played.line["actions"])
    assert replayed.state["done"]
    assert np.array_equal(replayed.state["score"], played.state["score"])
    assert (replayed.ticks, replayed.last) == (played.ticks, played.last)
    assert captions.status(replayed).endswith(f"; {'abc'[culprit]} forfeited (illegal)")


@pytest.mark.parametrize(
    ("rules", "actions", "verdict"),
    [
        (bids(), (0, 2, 1), "b won in 3 ticks"),
        (bids(4), (2, 2, 1, 2), "a, b and d shared first place in 3 ticks"),
        (bids(), (1, 1, 1), "Drawn in 3 ticks"),
        (bids(team=True), (1, 1, 2), "a, b and c scored 12 in 3 ticks"),
        (bids(team=True), (1, 9, 2), "b forfeited (illegal) after 0 ticks"),
        (dice(luck=1), (0, 0, 1), "c won in 6 moves"),
    ],
)
def test_verdicts(rules, actions, verdict):
    *_, last = moments(rules, *map(Plays, actions))
    assert captions.verdict(last.line) == verdict


def test_the_header_has_a_colour_for_each_of_eight_seats():
    game = arena.Game(replace(bids(8), canvas=(100, 100)))
    painter = Painter(game)
    picture = painter.paint(next(moments(game.rules, *[Plays(0)] * 8)))
    header = pygame.surfarray.array3d(picture)[:, : painter.canvas.top]
    assert all((header == pygame.Color(each)[:3]).all(axis=2).sum() > 50 for each in SEAT_COLOURS)


def test_a_gif_has_a_picture_a_tick_and_the_last_agent_fills_the_seats():
    (line,) = arena.watch(party("bids", "players=4"), ["random", highest], gif="bids.gif")
    assert line["players"] == ["random", "highest", "highest#2", "highest#3"]
    with Image.open("bids.gif") as picture:
        assert picture.n_frames == 4


def test_a_person_learns_a_rivals_choice_only_after_their_own(monkeypatch, capsys):
    def shown_until_asked(bid):
        monkeypatch.setattr("sys.stdin", io.StringIO("1\n"))
        arena.play(party("bids"), lambda turn: bid, seat=2)
        return capsys.readouterr().out.split("quit)> ")[:2]

    (first, second), (other_first, _) = shown_until_asked(2), shown_until_asked(0)
    assert first == other_first
    assert first.startswith("You are the third player.")
    assert second.startswith("1. <lambda>: 2, <lambda>#2: 2, you: 1    score 2 : 2 : 1\n[2. 2. 1.]")


@pytest.mark.parametrize("seat", [0, 1])
def test_a_person_is_never_shown_a_rivals_side_or_action(seat):
    drawn = []

    def draw(state, surface, last):
        drawn.append((state["player"], last))

    rules = replace(guess(), draw=draw)
    painter = Painter(arena.Game(rules))
    for moment in seen_from(seat, moments(rules, Plays(3), Plays(4))):
        painter.paint(moment)
        assert moment.line or np.isnan(moment.scores[1 - seat])
    assert drawn == [(seat, None), (seat, 4 if seat else None)]


def test_the_terminal_hides_a_rivals_action(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("3\n"))
    arena.play(party("guess"), highest, second=True, seed=0)
    shown = capsys.readouterr().out
    assert "\nhighest: hidden\n" in shown
    assert len({line for line in shown.splitlines() if line.startswith("[")}) == 1


def test_the_terminal_hides_how_many_tries_a_rival_needed(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("0\nquit\n"))
    arena.play("openspiel:phantom_ttt", lambda turn: turn.legal[0], text=True, seed=1)
    assert capsys.readouterr().out.count("hidden") == 1


def test_a_person_joins_a_team(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("0\n0\n1\n"))
    (line,) = arena.play(party("bids", "team=true"), highest, seat=1)
    assert captions.verdict(line) == "highest and you scored 13 in 3 ticks"


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: arena.play(party("bids")), "see each other's choices"),
        (lambda: arena.play(party("bids"), "random", seat=3), "from 0 to 2"),
        (lambda: arena.play(party("dice"), seat=1), "needs an agent"),
        (lambda: arena.play(party("dice"), "random", seat=1, second=True), "not both"),
        (lambda: arena.play(party("dice"), ["random"] * 3), "seats 2 beside you, not 3"),
        (lambda: arena.watch(party("dice"), ["random"] * 4, text=True), "seats 3, not 4"),
        (lambda: arena.watch("pursuit", "random", "random", text=True), "one agent, not 2"),
    ],
)
def test_refusals_say_what_to_do(call, advice):
    with pytest.raises(arena.InputError, match=advice):
        call()


def test_a_person_plays_and_loses_among_four_snakes_in_a_window(desk):
    desk.open("play", "snakes", "mcts:simulations=20", "--seat", 2, "--seed", 1)
    desk.shows("Tick 0: you to move")
    for _ in range(13):  # Into the border at the latest.
        desk.press("Up")
    desk.shows(r"Tick \d+$|ticks")
    assert "you" not in desk.title()
    desk.close()
