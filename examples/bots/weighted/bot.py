"""A Connect Four bot with a folder of its own, a helper module and a data file."""

import json
from pathlib import Path

from tactics import is_safe, wins

WEIGHTS = json.loads(Path("weights.json").read_text())  # Its folder is its working directory.


def choose(turn):
    for column in turn.legal:
        if wins(turn.state, column):
            return column
    safe = [column for column in turn.legal if is_safe(turn.state, column)]
    return max(safe or turn.legal, key=lambda column: WEIGHTS[column] * turn.rng.random())
