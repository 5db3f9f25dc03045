import dataclasses

import numpy as np
import pytest

import arena
from arena.engine.records import ENDINGS
from arena.plugins.registry import registry
from arena.store.runs import Store

BUILT_IN = ["connect4", "tictactoe", "flappy", "2048", "zelda", "minecraft"]
BUILT_IN += ["othello:size=4", "pursuit"]


def careless(turn):
    """Forfeits at some point in most games, by either means."""
    luck = turn.rng.random()
    return 99 if luck < 0.1 else 1 / 0 if luck < 0.2 else turn.legal[-1]


class Stillborn(arena.Agent):
    def prepare(self):
        raise RuntimeError("cannot start")

    def act(self, batch):
        return batch.random_actions()


def forge(folder, alter):
    """Store the latest run again as `forged`, with valid checksums, after `alter(games)`."""
    with Store(folder / "home") as store:
        run = store.run()
        blocks = [
            dataclasses.replace(block, games=_writable(block.games))
            for _, block in store.numbered_blocks(run)
        ]
        alter(blocks[-1].games)
        forged = store.begin(dataclasses.replace(run, name="forged"), False, None)
        store.add(forged, blocks, {})


def _writable(games):
    return dataclasses.replace(games, outcomes=games.outcomes.copy(), actions=games.actions.copy())


@pytest.mark.parametrize("game", BUILT_IN)
def test_every_stored_game_verifies_forfeits_included(game):
    result = arena.league(game, ["random", careless, Stillborn], games=12, jobs=1)
    assert {"illegal", "error"} < {line["ending"] for line in arena.export()}
    verification = arena.verify()
    assert (verification.games, verification.mismatches) == (result.games, {})


def test_continuous_actions_verify(race):
    arena.match("race.py:steered=true", "random", games=5, jobs=1)
    assert arena.verify()


def test_a_tampered_score_fails_the_command(cli, folder):
    arena.match("connect4", "random", games=10, jobs=1)
    forge(folder, lambda games: np.put(games.outcomes["scores"][-1], 0, 2))
    printed = cli("replay", "forged", "--verify", code=1).stdout
    assert printed.startswith("game 9: stored scores [2.0, ")
    assert printed.endswith("forged: 9 of 10 replay as stored.\n")
    assert arena.verify("forged", 8)
    assert list(arena.verify("forged", 9).mismatches) == [9]


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (lambda games: np.put(games.actions, -1, 7), "is illegal"),
        (lambda games: np.put(games.outcomes["ending"], -1, ENDINGS.index("limit")), "'limit'"),
        (lambda games: np.put(games.outcomes["culprit"], -1, 0), "stored ending"),
        (lambda games: np.put(games.actions, -1, 3), "replayed 'unfinished'"),
    ],
)
def test_other_tampering_is_named(folder, alter, reason):
    def two_columns(turn):
        return turn.player

    arena.match("connect4", two_columns, games=2, jobs=1, opening_plies=0)
    forge(folder, alter)
    (found,) = arena.verify("forged").mismatches.values()
    assert reason in found


def test_a_number_is_the_position_in_export():
    arena.league("connect4", ["random", "b=random", careless], games=6, jobs=1, name="kept")
    lines = list(arena.export())
    assert [arena.replay("kept", number, text=True) for number in range(18)] == lines
    with pytest.raises(arena.InputError, match="numbered 0 to 17"):
        arena.replay("kept", 18)


def test_with_no_display_a_replay_is_printed(race, capsys):
    arena.match("race.py:looks=text", "random", games=1, jobs=1)
    line = arena.replay()
    printed, notices = capsys.readouterr()
    assert f"5. random: {line['actions'][-1]}    score {line['scores'][0]}\n-----" in printed
    assert "--gif" in notices


def test_a_replay_outlives_its_alias(folder):
    (folder / "arena.toml").write_text('[games.mine]\nuse = "flappy"\npipe_gap = 300\n')
    arena.match("mine", "random", games=20, jobs=1)
    (folder / "arena.toml").write_text("[games.flappy]\npipe_gap = 30\n")
    assert arena.verify()


def test_an_edited_game_is_refused(race, folder):
    arena.match(race, "random", games=1, jobs=1, name="old")
    (folder / race).write_text((folder / race).read_text().replace("+= 1", "+= 2"))
    with pytest.raises(arena.InputError, match=r"'old'.*another version of .*race\.py"):
        arena.replay("old", 0, text=True)


def test_another_version_of_a_plugin_is_refused(monkeypatch):
    arena.match("connect4", "random", games=2, jobs=1, name="old")
    newer = [(plugin, dataclasses.replace(spec, version="9")) for plugin, spec in registry().games]
    monkeypatch.setattr(registry(), "games", newer)
    with pytest.raises(arena.InputError, match="version 1 of connect4, and this is 9"):
        arena.verify("old")
