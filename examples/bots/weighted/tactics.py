def wins(state, action):
    return state.play(action).score[state.player] > 0


def is_safe(state, action):
    after = state.play(action)
    return not any(wins(after, reply) for reply in after.legal())
