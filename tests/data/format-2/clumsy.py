def choose(turn):
    return -1 if turn.rng.random() < 0.15 else turn.legal[0]
