"""`show --where`."""

from collections import Counter, defaultdict

import numpy as np
import pytest

import arena
from json_games import json_game


def bidder(most):
    return lambda turn: {"bid": int(turn.rng.integers(most + 1))}


AGENTS = {"a": bidder(3), "b": bidder(6), "c": bidder(10), "d": bidder(9)}


def with_totals(folder, players):
    """The auction, with a stat that differs between the games of one round."""
    (folder / "game.py").write_text(
        "import dataclasses, json_games\n"
        "def game():\n"
        "    stats = lambda s: {'size': s['size'], 'total': sum(s['spent']), 'spent': s['spent']}\n"
        f"    return dataclasses.replace(json_games.auction({players}), stats=stats)\n"
    )
    return "game.py"


@pytest.mark.parametrize("players", [2, 3])
def test_only_the_games_that_meet_every_condition_are_counted(players, folder):
    arena.league(with_totals(folder, players), AGENTS, games=60, jobs=1)
    result = arena.show(where=["size < 20", f"total>={5 * players} and size!=7"])
    lines = [
        line
        for line in arena.export()
        if 7 != line["stats"]["size"] < 20 and line["stats"]["total"] >= 5 * players
    ]
    counts, figures = defaultdict(Counter), defaultdict(list)
    for line in lines:
        for seat, (label, score) in enumerate(zip(line["players"], line["scores"], strict=True)):
            leads = np.sign(score - np.delete(line["scores"], seat))
            counts[label].update([*leads.tolist(), "games", *["lost"] * (seat in line["culprits"])])
            figures[label].append((score, line["stats"]["total"], line["stats"]["spent"][seat]))
    assert 0 < result.games == len(lines) < result.planned_games
    for each in result.standings:
        found = each.wins, each.draws, each.losses, each.games, each.forfeits
        assert found == tuple(counts[each.agent][key] for key in (1, 0, -1, "games", "lost"))
        means = each.mean_score, each.stats["total"], each.stats["spent"]
        assert means == pytest.approx(np.mean(figures[each.agent], axis=0))
    everything = arena.show(where="size>=0")
    assert everything.to_dict() == arena.show().to_dict() | {"where": "size >= 0"}


def test_lone_players_are_compared_on_the_seeds_where_both_meet_it(folder, cli):
    arena.league(with_totals(folder, 1), {"a": bidder(4), "b": bidder(5)}, games=50, jobs=1)
    kept = Counter(line["seed"] for line in arena.export() if line["stats"]["total"] > 3)
    result = cli.json("show", "--where", "total>3")
    assert result["games"] == kept.total()
    assert result["pairings"][0]["draws"] == list(kept.values()).count(2)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("szie<20", "unknown stat 'szie' .* did you mean 'size'"),
        ("size<0", "no game of the run .* has size < 0"),
        ("size<big", "should be like 'size<20'"),
        ("size<3 or size>9", "should be like"),
        ("spent>1", "spent is a seat's"),
    ],
)
def test_a_condition_that_cannot_be_used_is_refused(where, message):
    arena.league(json_game("auction"), AGENTS, games=3, jobs=1)
    with pytest.raises(arena.InputError, match=message):
        arena.show(where=where)
