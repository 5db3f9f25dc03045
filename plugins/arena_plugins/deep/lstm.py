"""An LSTM whose whole state is one row of numbers, which is easy to keep for each game."""

import numpy as np
import torch
from torch import Tensor, nn

import arena
from arena import Array


class Lstm(nn.Module):
    def __init__(self, inputs: int, width: int, longest_span: int) -> None:
        super().__init__()
        self.cells = nn.LSTM(inputs, width, batch_first=True)
        self.state_size = 2 * width
        """The outputs, and then the cells."""
        # With the usual biases a cell halves at each step, and no gradient crosses a long delay.
        # These make each cell start as an average over its own span of steps.
        input_gates, forget_gates, *_ = self.cells.get_parameter("bias_hh_l0").detach().chunk(4)
        forget_gates.copy_(torch.logspace(0, 1, width, base=longest_span).log())
        input_gates.copy_(-forget_gates)

    def forward(self, inputs: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """From (games, steps, inputs) to (games, steps, width), and the states after them."""
        before = tuple(half.contiguous() for half in states[None].chunk(2, dim=2))
        outputs, after = self.cells(inputs, before)
        return outputs, torch.cat(after, dim=2)[0]


def recall_states(batch: arena.Batch, size: int) -> Array:
    """What `keep_states` was last given for each game, or zeros."""
    blank = np.zeros(size, np.float32)
    return np.array([memory.get("lstm", blank) for memory in batch.memory])


def keep_states(batch: arena.Batch, states: Array) -> None:
    for memory, state in zip(batch.memory, states, strict=True):
        memory["lstm"] = state
