"""`arena.Solver` on Pascal Pons' Connect Four test sets, beside BitBully with no opening book.

    python benchmarks/solver.py SOLVED.tsv [--sample N] [--hard N] [--peer PYTHON]

The file has the columns set, moves and score. PYTHON is an interpreter that has bitbully, which is
AGPL and so no dependency. Times are processor times, and each solver keeps its table within a set.
"""

import argparse
import csv
import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import arena
from arena_games.connect4 import connect4
from targets import Row, report

PEER = """
import json, sys, time
import bitbully

boards = [bitbully.Board([int(move) - 1 for move in moves]) for moves in json.load(sys.stdin)]
solver, seconds = bitbully.BitBully(opening_book=None), []
for solve in (lambda board: solver.negamax(board, -1, 1), solver.null_window):
    solver.reset_transposition_table()
    start = time.process_time()
    for board in boards:
        solve(board)
    seconds.append(time.process_time() - start)
print(json.dumps(seconds))
"""


def solve(lines: list[str]) -> tuple[list[int | None], float]:
    game = arena.Game(connect4())
    states = game.blank_states(len(lines))
    for state, moves in zip(states, lines, strict=True):
        for move in moves:
            game.step(state, int(move) - 1)
    arena.Solver(game, 1).value(states[0])  # Compiles it.
    solver = arena.Solver(game, 10**15)
    solver._table.fill(0)  # The peer's memory is touched before its clock starts, too.
    start = time.process_time()
    values = [solver.value(state) for state in states]
    return values, time.process_time() - start


def rows(name: str, positions: list[dict[str, str]], peer: str | None) -> Iterator[Row]:
    lines, count = [each["moves"] for each in positions], len(positions)
    values, seconds = solve(lines)
    right = sum(np.equal(values, np.sign([int(each["score"]) for each in positions])))
    measured = f"{right:,} of {count:,}, in {seconds / count * 1000:.3g} ms each"
    yield f"{name}: values right", measured, "all", right == count
    if peer:
        answer = subprocess.check_output([peer, "-c", PEER], input=json.dumps(lines), text=True)
        outcome, score = json.loads(answer)
        measured = f"{seconds / outcome:.2f}x for the outcome, {seconds / score:.2f}x for the score"
        yield f"{name}: time over BitBully's", measured, "2x", seconds <= 2 * min(outcome, score)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--sample", type=int, help="take the first N positions of each set")
    parser.add_argument("--hard", type=int, help="and of begin-hard, the first N")
    parser.add_argument("--peer", metavar="PYTHON")
    flags = parser.parse_args()
    sets = defaultdict(list)
    for position in csv.DictReader(flags.file.read_text().splitlines(), delimiter="\t"):
        sets[position["set"]].append(position)
    sizes = dict.fromkeys(sets, flags.sample) | {"begin-hard": flags.hard or flags.sample}
    order = sorted(sets, key=lambda name: name == "begin-hard")
    return report(*(rows(name, sets[name][: sizes[name]], flags.peer) for name in order))


if __name__ == "__main__":
    sys.exit(main())
