"""The opponent for trying an agent out, since the host cannot count on any plugin."""

from arena.engine.agent import Agent
from arena.engine.rules import Array
from arena.engine.table import Batch


class Sparring(Agent):
    """Random, but the same each time, so that two attempts can be compared."""

    def act(self, batch: Batch) -> Array:
        return batch.random_actions()
