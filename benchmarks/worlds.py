"""Speeds and scores of 2048, zelda and minecraft, on one core.

Prints a Markdown table, and exits 1 if a target is missed. Speeds go through the engine's table of
games, as a match does, and count restarts but not compilation.
"""

import random
import sys
import time
from collections.abc import Iterator

import numpy as np
import pyspiel
from scipy import ndimage

import arena
import peers
from arena.engine.live import LiveGames
from arena_games.minecraft import minecraft
from arena_games.twenty48 import twenty48
from arena_games.zelda import zelda
from arena_plugins.scripted.agent import Scripted
from arena_plugins.scripted.baselines import Random
from targets import Row, report

BATCH = 2048
SECONDS, REPEATS = 0.5, 5


def play(game: arena.Game, agent: arena.Agent, games: int) -> dict[str, float]:
    """The scores and mean `stats` of seeds 0 to `games - 1`."""
    seeds = np.arange(games)
    table = LiveGames(game, seeds, seeds)
    while len(batch := table.batch()):
        table.play(batch, agent.act(batch))
    stats = [game.rules.stats(state) for state in table.states]
    means = {name: np.mean([figures[name] for figures in stats]) for name in stats[0]}
    return {"score": table.column("score").mean(), **means}


def random_play(game: arena.Game, observe: bool) -> Iterator[int]:
    """Yields the number of moves in each turn of endless random games."""
    rows, agent = np.arange(BATCH), Random(game)
    table, next_seed = LiveGames(game, rows, rows), BATCH
    while True:
        batch = table.batch()
        if observe:
            table.observe(batch.rows)
        table.play(batch, agent.act(batch))
        if len(batch) < 0.9 * BATCH:
            finished = np.flatnonzero(table.column("done"))
            seeds = next_seed + np.arange(len(finished))
            table.restart(finished, seeds, seeds)
            next_seed += len(finished)
        yield len(batch)


def open_spiel_2048() -> Iterator[int]:
    """Yields the number of moves in each of endless random games; new tiles are not moves."""
    game, rng = pyspiel.load_game("2048"), random.Random(0)
    while True:
        state, moves = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                # Quicker than sampling `chance_outcomes`: they come in pairs, a 2 and then a 4.
                state.apply_action(rng.choice(state.legal_actions()) & ~1 | (rng.random() < 0.1))
            else:
                state.apply_action(rng.choice(state.legal_actions()))
                moves += 1
        yield moves


def rates(*sources: Iterator[int]) -> arena.Array:
    """Each source's best moves a second. They take turns, so a busy spell slows them alike."""
    best = np.zeros(len(sources))
    for _ in range(REPEATS):
        for index, source in enumerate(sources):
            next(source)
            moves, started = 0, time.process_time()
            while (elapsed := time.process_time() - started) < SECONDS:
                moves += next(source)
            best[index] = max(best[index], moves / elapsed)
    return best


def solvable(state: arena.State) -> bool:
    """Checked by labelling connected floor, which shares no code with the level generator."""
    floor, shape = state["walls"] == 0, (-1, state["cols"])
    with_door = ndimage.label(floor.reshape(shape))[0].ravel()
    floor[state["door"]] = False
    without_door = ndimage.label(floor.reshape(shape))[0].ravel()
    return (
        without_door[state["avatar"]] == without_door[state["key"]] != 0
        and with_door[state["key"]] == with_door[state["door"]]
    )


def rows_2048() -> Iterator[Row]:
    game = arena.Game(twenty48(), "2048")
    mean = play(game, Random(game), 10_000)["score"]
    yield "2048: random play, 10,000 games", f"{mean:,.0f}", "1,095 ± 20", abs(mean - 1095) <= 20
    ours, peer = rates(random_play(game, observe=False), open_spiel_2048())
    measured = f"{ours / peer:.0f}x ({ours:,.0f} against {peer:,.0f})"
    yield "2048: moves a second, to OpenSpiel's", measured, "50x", ours >= 50 * peer
    if peers.installed("envpool"):  # It always observes.
        [ours], peer = (
            rates(random_play(game, observe=True)),
            peers.envpool_rates("Play2048-v1").moves,
        )
        measured = f"{ours / peer:.1f}x ({ours:,.0f} against {peer:,.0f})"
        yield "2048: moves a second, observed, to EnvPool's", measured, "", True
    result = play(game, Scripted(game), 100)
    measured = f"{result['score']:,.0f}; {result['won']:.0%} reach 2048"
    yield "2048: `scripted`, 100 games", measured, "", True


def rows_zelda() -> Iterator[Row]:
    for difficulty in range(3):
        states = arena.start_states(arena.Game(zelda(difficulty)), np.arange(10_000))
        count = sum(map(solvable, states))
        label = f"zelda: solvable levels at difficulty {difficulty}"
        yield label, f"{count:,}", "10,000", count == len(states)
    game = arena.Game(zelda(), "zelda")
    won = play(game, Scripted(game), 2000)["won"]
    yield "zelda: `scripted` wins, 2,000 games", f"{won:.1%}", "95%", won >= 0.95
    [speed] = rates(random_play(game, observe=True))
    yield "zelda: steps a second, observed", f"{speed:,.0f}", "1,000,000", speed >= 1e6


def rows_minecraft() -> Iterator[Row]:
    game = arena.Game(minecraft(), "minecraft")
    [speed] = rates(random_play(game, observe=True))
    yield "minecraft: frames a second at 32x32", f"{speed:,.0f}", "100,000", speed >= 1e5
    blocks = play(game, Scripted(game), 300)["blocks"]
    yield "minecraft: `scripted` blocks, 300 games", f"{blocks:.2f}", "9", blocks >= 9


if __name__ == "__main__":
    sys.exit(report(rows_2048(), rows_zelda(), rows_minecraft()))
