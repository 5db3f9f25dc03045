import contextlib
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.checks import analysis
from arena_games.connect4 import tictactoe
from exact import action_values
from toy_games import nim, toy

NIM = toy("nim")


def one_stone(turn):
    return 0


def expert(turn):
    return max(int(turn.observation.argmax()) % 4 - 1, 0)


def play_nim():
    """From 10 stones. Whoever leaves a multiple of 4 wins, and `one_stone` leaves 9."""
    return arena.match(NIM, one_stone, expert, games=2, jobs=1, name="nim")


def values(game):
    return [(move.before, move.after) for move in game.moves]


def test_every_value_and_count_agrees_with_plain_minimax():
    arena.match("tictactoe", "a=random", "b=random", games=30, opening_plies=2, jobs=1)
    result, game = arena.analyse(), arena.Game(tictactoe())
    exact, counts = action_values(game), {label: np.zeros(3, int) for label in "ab"}
    for line, listed in zip(arena.export(), result.games, strict=True):
        state, wrong = game.blank_states(1)[0], []
        moves = arena.analyse(number=line["id"]).to_dict()["moves"]
        for ply, (action, move) in enumerate(zip(line["actions"], moves, strict=True)):
            worth = exact(state)
            before, after, better = max(worth.values()), worth[action], move.pop("better")
            assert move == {"ply": ply, "action": action, "before": before, "after": after}
            assert worth.get(better) == (before if after < before else None)
            if ply >= 2:
                counts[line["players"][ply % 2]][:2] += 1, after < before
                wrong += [ply] * (after < before)
            game.step(state, action)
        assert [each.ply for each in listed.mistakes] == wrong
        lost = wrong[-1:] if any(line["scores"]) else []
        assert [each.ply for each in listed.mistakes if each.losing] == lost
        for ply in lost:
            counts[line["players"][ply % 2]][2] += 1
    for label, (solved, mistakes, losing) in counts.items():
        assert mistakes > losing > 0
        assert arena.show(agent=label).mistakes == result.agents[label]
        assert result.to_dict()["agents"][label] == {
            "solved": solved,
            "unsolved": 0,
            "mistakes": mistakes,
            "losing_moves": losing,
            "rate": mistakes / solved,
        }


def test_the_command_the_replay_and_the_agents_page_name_the_losing_move(cli, capsys):
    play_nim()
    assert arena.show(agent="one_stone").mistakes is None
    assert "losing" not in cli("replay", "nim", 1, "--text").stdout
    losing = "0 was the losing move; 1 would have won"
    assert f"1     1  one_stone  {losing}" in str(arena.analyse())
    assert cli.json("analyse", "nim", 1)["moves"][:2] == [
        {"ply": 0, "action": 0, "before": 1, "after": -1, "better": 1},
        {"ply": 1, "action": 0, "before": 1, "after": 1, "better": None},
    ]
    arena.replay("nim", 1, text=True)
    assert [line for line in capsys.readouterr().out.splitlines() if "would" in line] == [
        f"1. one_stone: 0    ({losing})"
    ]
    assert "Mistakes: 1 in 5 solved moves (20.00%)." in str(arena.show(agent="one_stone"))
    assert "Mistakes: 0 in 6 solved" in str(arena.show(agent="expert"))


def test_a_window_or_a_gif_has_the_mistake_as_its_caption(monkeypatch):
    from arena.views import painter

    play_nim()
    arena.analyse()
    said, caption = [], painter._caption
    monkeypatch.setattr(painter, "_caption", lambda *args: said.append(args[0]) or caption(*args))
    arena.replay("nim", 1, gif="game.gif")
    assert [text for text in said if "would" in text] == [
        "Move 1 by one_stone: 0 was the losing move; 1 would have won"
    ]


def test_a_player_who_moves_twice_keeps_the_sign():
    def relents(turn):
        return int(turn.observation[0])

    arena.match(toy("again"), relents, games=2, jobs=1)
    assert values(arena.analyse(number=0)) == [(1, 1), (1, -1)]


def test_a_mistake_that_a_forfeit_saves_is_no_losing_move():
    def rash(turn):
        return 99

    arena.match(NIM, one_stone, rash, games=2, jobs=1)
    saved, empty = arena.analyse().games
    assert [(each.ply, each.after, each.losing) for each in saved.mistakes] == [(0, -1, False)]
    assert (empty.mistakes, arena.analyse(number=1).moves) == ([], [])
    assert str(arena.show(agent="rash").mistakes) == "None of its moves is solved."


def test_it_says_where_the_budget_ran_out_and_a_larger_one_goes_further():
    arena.match("connect4", "a=random", "b=random", games=2, jobs=1)
    short = arena.analyse(number=0, nodes=20)
    unsolved = [move.ply for move in short.moves if move.before is None]
    assert unsolved == list(range(short.exact_from))
    assert f"20 nodes ran out at move {short.exact_from};" in str(short)
    count = arena.show(agent="a").mistakes
    moves = sum(
        len(each["actions"][4 + each["players"].index("a") :: 2]) for each in arena.export()
    )
    assert (count.solved + count.unsolved, count.solved > 0) == (moves, True)
    deep = arena.analyse(number=0, nodes=300_000)
    assert deep.exact_from < short.exact_from
    assert deep.moves[short.exact_from :] == short.moves[short.exact_from :]
    assert arena.analyse(number=0, nodes=20) == deep


def test_the_hardest_games_catch_up_at_any_number_of_jobs(monkeypatch):
    for name in "abc":
        arena.match("connect4", "alphabeta:50", "random", games=40, name=name, jobs=1)
    one, three = arena.analyse("a", nodes=500, jobs=1), arena.analyse("b", nodes=500, jobs=3)
    assert one.games == three.games
    assert f"Every game is solved from move {one.exact_from + 1} on" in str(one)
    monkeypatch.setattr(analysis, "_CATCH_UP", 1)
    assert arena.analyse("c", nodes=500).exact_from > one.exact_from


def test_an_interrupted_analysis_keeps_its_work(monkeypatch):
    play_nim()
    solve, calls = analysis._solve, []

    def interrupted(*args):
        calls.append(args)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return solve(*args)

    monkeypatch.setattr(analysis, "_solve", interrupted)
    with pytest.raises(KeyboardInterrupt):
        arena.analyse()
    assert arena.show(agent="expert").mistakes.unsolved == 3
    assert arena.analyse().agents["expert"].unsolved == 0
    assert len(calls) == 3


def test_an_analysis_is_not_shown_against_the_games_that_replace_its_own(capsys):
    def play(stones):
        Path("ann.py").write_text(f"def choose(turn):\n    return min({stones}, turn.legal[-1])\n")
        arena.match(NIM, "ann.py", expert, games=2, jobs=1, name="nim")
        return [line["id"] for line in arena.export()]

    ids = play(0)
    assert arena.analyse().agents["ann"].mistakes == 1
    assert play(2) == ids
    assert arena.show(agent="ann").mistakes is None
    arena.replay("nim", 0, text=True)
    assert "would" not in capsys.readouterr().out
    assert [each.action for each in arena.analyse().games[0].mistakes] == [2]


def stored_rows():
    with contextlib.closing(sqlite3.connect("home/results.sqlite")) as connection:
        return connection.execute("SELECT count(*) FROM analyses").fetchone()[0]


def test_removing_a_run_removes_its_analysis():
    play_nim()
    arena.analyse()
    assert stored_rows() == 2
    arena.remove("nim")
    assert stored_rows() == 0


def test_a_damaged_analysis_is_refused():
    play_nim()
    arena.analyse()
    with contextlib.closing(sqlite3.connect("home/results.sqlite")) as connection, connection:
        connection.execute("UPDATE analyses SET solved = replace(solved, '-1', '1')")
    with pytest.raises(arena.InputError, match="the checksum of its analyses is wrong"):
        arena.show(agent="expert")


def test_a_released_store_is_unchanged_by_looking_and_can_be_analysed(folder):
    released = Path(__file__).parent / "data" / "format-1"
    shutil.copytree(released, folder / "home")
    lines = list(arena.export("noughts"))
    assert arena.show("noughts", agent="random").mistakes is None
    arena.replay("noughts", text=True)
    assert Path("home/results.sqlite").read_bytes() == (released / "results.sqlite").read_bytes()
    counted = arena.analyse("noughts").agents["random"]
    assert (counted.solved > 0, arena.show("noughts", agent="random").mistakes) == (True, counted)
    assert list(arena.export("noughts")) == lines


def test_rules_that_no_longer_replay_the_games_are_refused(monkeypatch):
    play_nim()
    monkeypatch.setattr("arena.api.analysis.stored_rules", lambda *_: arena.Game(nim(11)))
    with pytest.raises(arena.ArenaError, match="game 0 does not replay as stored"):
        arena.analyse()


def test_bad_input_is_explained():
    arena.match(toy("dice_duel"), "random", games=2, jobs=1)
    with pytest.raises(
        arena.InputError, match="cannot be solved: that needs a game without chance"
    ):
        arena.analyse()
    play_nim()
    with pytest.raises(arena.InputError, match="no game 2; its games are numbered 0 to 1"):
        arena.analyse("nim", 2)
    with pytest.raises(arena.InputError, match="--nodes should be greater than or equal to 1"):
        arena.analyse(nodes=0)


def test_a_forfeited_game_has_no_losing_move_and_says_who_forfeited():
    def gives_up(turn):
        return 0 if turn.observation.argmax() == 10 else 99

    arena.match(NIM, gives_up, expert, games=2, jobs=1)
    game = arena.analyse(number=1)
    assert [(each.ply, each.losing) for each in game.mistakes] == [(0, False)]
    assert "turned a win into a loss" in str(game)
    assert "gives_up forfeited (illegal)." in str(game)


def test_a_game_lost_without_a_mistake_says_so():
    play_nim()
    assert "one_stone lost, and was already lost before move 1." in str(arena.analyse(number=0))
