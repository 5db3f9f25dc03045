"""The smallest bot: any legal action. It plays every game whose actions are discrete."""


def choose(turn):
    return turn.rng.choice(turn.legal)
