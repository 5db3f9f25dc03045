"""Looks four moves ahead with `turn.state`, in any two-player game without chance."""

DEPTH = 4


def choose(turn):
    actions = turn.rng.permutation(turn.legal)  # So that ties are broken at random.
    return max(actions, key=lambda action: value(turn.state.play(action), turn.player, DEPTH - 1))


def value(state, me, depth):
    if state.done or depth == 0:
        return state.score[me] * (1 + depth)  # Win soon, and lose late.
    values = [value(state.play(action), me, depth - 1) for action in state.legal()]
    return max(values) if state.player == me else min(values)
