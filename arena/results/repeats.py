"""A judged game stores no moves, so only its results can hint that its rounds are repeats."""

import numpy as np

from arena.store.run import Group, Run
from arena.store.runs import Store

_FEWEST_ROUNDS = 4


def rounds_all_alike(store: Store, run: Run) -> bool:
    """Whether each group had the same scores and stats in all its rounds.

    Blocks with a forfeit are passed over, since that may end different games in the same way.
    """
    firsts: dict[Group, bytes] = {}
    rounds = dict.fromkeys(run.plan, 0)
    for placement in store.placements(run):
        (results,), count = store.results(run, [placement]), len(placement.rounds)
        if len(results.forfeits):
            continue
        columns = [*results.scores, *(results.stats[name] for name in sorted(results.stats))]
        for row in np.hstack([each.reshape(count, -1) for each in columns], dtype=np.float64):
            if firsts.setdefault(placement.group, row.tobytes()) != row.tobytes():
                return False
        rounds[placement.group] += count
    return max(rounds.values(), default=0) >= _FEWEST_ROUNDS
