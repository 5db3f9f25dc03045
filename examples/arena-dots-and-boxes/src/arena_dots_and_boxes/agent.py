"""How most people play Dots and Boxes before they learn about chains."""

import numpy as np

import arena

WORTH_BY_SIDES = np.array([0, 0, -1, 10, 0])  # Of adding a side to a box that has so many.


class BoxTaker(arena.Agent):
    def act(self, batch: arena.Batch) -> list[int]:
        grids = batch.observations
        sides = grids[:, :-2:2, 1::2] + grids[:, 2::2, 1::2]
        sides += grids[:, 1::2, :-2:2] + grids[:, 1::2, 2::2]
        boxes = np.zeros(grids.shape)
        boxes[:, 1::2, 1::2] = WORTH_BY_SIDES[sides]
        # A line is worth what the cells around it are. The edges hold no boxes, so rolling is safe.
        lines = sum(np.roll(boxes, shift, axis) for shift in (-1, 1) for axis in (1, 2))
        worth = np.where(batch.legal, lines.reshape(len(batch), -1)[:, 1::2], -np.inf)
        best = worth == worth.max(axis=1, keepdims=True)
        return [arena.random_action(mask, key) for mask, key in zip(best, batch.keys, strict=True)]
