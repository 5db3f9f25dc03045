"""How fast `othello` and `snakes` run, and how the reference agents do at them and at `pursuit`.

Usage: python benchmarks/game_speeds.py [SECTION...]. Linux only. It needs what `speed.py` needs.
"""

import sys
import time
from collections.abc import Iterator

import numpy as np

import arena
import peers
from arena.engine.referee import LabelledAgent, play_rounds
from arena_games.snakes import snakes
from arena_plugins.scripted.baselines import Random
from speed import machine, one_core
from targets import Row, chosen, report

REPEATS = 3
OTHELLO_GAMES, SNAKES_GAMES = 500_000, 4_000_000
ROUNDS_AT_ONCE = 4096


class AskedRandom(arena.Agent):
    """Plays as `random` does, but has no reflex, so that `act` is called for every move."""

    def act(self, batch: arena.Batch) -> arena.Array:
        return batch.random_actions()


def match_seconds(game: str, agents: list, games: int) -> tuple[float, arena.Result]:
    """The CPU time of a whole match, stored and rated. Its run is then removed."""
    arena.match(game, agents, games=len(agents), jobs=1)  # Loads the kernels.
    started = time.process_time()
    result = arena.match(game, agents, games=games, jobs=1)
    seconds = time.process_time() - started
    if result.games != games or any(each.forfeits for each in result.standings):
        sys.exit("games are missing or forfeited")
    arena.remove(result.run)
    return seconds, result


def othello() -> Iterator[Row]:
    def ours() -> float:
        return OTHELLO_GAMES / match_seconds("othello", ["random"] * 2, OTHELLO_GAMES)[0]

    def theirs() -> float:
        return peers.open_spiel_games(10_000, "othello", time.process_time)

    with one_core():
        rate, peer = np.median([(ours(), theirs()) for _ in range(REPEATS)], axis=0)
    yield "Random `othello` games a second, stored", f"{rate:,.0f}", "", True
    yield f"... to OpenSpiel ({peer:,.0f})", f"{rate / peer:.1f}x", "8x", rate >= 8 * peer


def refereed_ticks(agent: type[arena.Agent]) -> float:
    """Ticks a second, from starting the games to recording their moves and scores."""
    game, rounds = arena.Game(snakes()), ROUNDS_AT_ONCE
    seated = [LabelledAgent(str(seat), agent(game)) for seat in range(game.players)]

    def play(seed: int) -> float:
        games = play_rounds(game, seated, seed, range(rounds), np.zeros((rounds, 0), np.int64))
        return games.stats["ticks"].sum()

    play(0)
    started = time.process_time()
    ticks = sum(map(play, range(SNAKES_GAMES // (rounds * game.players))))
    return ticks / (time.process_time() - started)


def stored_ticks(agent: type[arena.Agent]) -> float:
    seconds, result = match_seconds("snakes", [agent] * 4, SNAKES_GAMES)
    return SNAKES_GAMES * result.standings[0].stats["ticks"] / seconds


def ticks() -> Iterator[Row]:
    for where, measure in ("in the referee", refereed_ticks), ("in a stored match", stored_ticks):
        for name, agent in ("`random`", Random), ("an agent asked for each move", AskedRandom):
            with one_core():
                rate = np.median([measure(agent) for _ in range(REPEATS)])
            what = f"`snakes` ticks a second {where}, four seats of {name}"
            yield what, f"{rate:,.0f}", "2,000,000", rate >= 2e6


def search() -> Iterator[Row]:
    arena.match("snakes", ["mcts", "random", "random", "random"], games=1000)
    share = np.mean([line["scores"][line["players"].index("mcts")] == 3 for line in arena.export()])
    what = "`mcts` alone in first place against three `random`, 1,000 games of `snakes`"
    yield what, f"{share:.1%}", "70%", share >= 0.7

    searcher = "alphabeta:nodes=20000"
    result = arena.match("othello", searcher, "mcts", games=100)
    [wins] = [each.wins for each in result.standings if each.agent == searcher]
    yield f"`{searcher}` against `mcts`: wins in 100 games of `othello`", str(wins), "", True


def pursuit() -> Iterator[Row]:
    for each in arena.league("pursuit", ["scripted", "random"], games=2000).standings:
        measured = f"{each.mean_score:.2f} in {each.stats['ticks']:.1f} ticks"
        yield f"`{each.agent}` at `pursuit`: prey caught of 5, 2,000 games", measured, "", True


if __name__ == "__main__":
    print(machine())
    sys.exit(report(*chosen((othello, ticks, search, pursuit))))
