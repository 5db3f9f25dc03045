"""The Q-network: any convolutions, dense layers, perhaps an LSTM, and a plain or dueling head."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

import arena
from arena import Array
from arena_plugins.common.limits import check_weights
from arena_plugins.common.pictures import is_picture
from arena_plugins.deep.arrays import module_arrays
from arena_plugins.deep.autoencoder import Encoder
from arena_plugins.deep.convolutions import Shape, convolutions
from arena_plugins.deep.lstm import Lstm
from arena_plugins.mlp.network import widths
from arena_plugins.qlearning.design import Design

_LONGEST_SPAN = 100  # Steps that an LSTM can remember before it has learned anything.


class QNetwork(nn.Module):
    def __init__(self, game: arena.Game, design: Design, inputs: Shape) -> None:
        super().__init__()
        self.encoder: Encoder | None = None
        self.convolutions = nn.ModuleList()
        if design.encoder == "autoencoder":
            self.encoder = Encoder(game, design.channels, design.latent)
            if design.encoding != "scaled":
                raise arena.InputError(f"an autoencoder cannot use encoding={design.encoding}")
            features = design.frames * design.latent
        else:
            pictures = is_picture(game.rules.observation)
            layers, shapes = convolutions(inputs, widths(design.channels), pictures)
            self.convolutions.extend(layers)
            features = math.prod(shapes[-1])
        sizes = [features, *widths(design.hidden)]
        check_weights(f"hidden={design.hidden}", sum(ins * outs for ins, outs in pairwise(sizes)))
        self.dense = nn.ModuleList(nn.Linear(ins, outs) for ins, outs in pairwise(sizes))
        self.head = nn.Linear(sizes[-1], game.action_count + design.dueling)
        self._dueling = design.dueling

    def forward(self, planes: Tensor) -> Tensor:
        return self._action_values(self.head(self._features(planes)))

    def model_weights(self) -> dict[str, Array]:
        """Without convolutions, in the flat form that plays without loading torch."""
        if self.convolutions or self.encoder:
            return module_arrays(self, "network")
        *hidden, head = (_with_bias(layer) for layer in [*self.dense, self.head])
        # A dueling head is linear, so it folds into the last layer.
        blocks = [block.cpu().numpy() for block in [*hidden, self._action_values(head)]]
        sizes = [len(blocks[0]) - 1, *(block.shape[1] for block in blocks)]
        return {"weights": np.concatenate(blocks, axis=None), "sizes": np.array(sizes)}

    def _features(self, planes: Tensor) -> Tensor:
        if self.encoder:
            with torch.no_grad():  # It learned from frames, and rewards do not change it.
                planes = self.encoder(planes)[0].reshape(len(planes), -1)
        if self.convolutions:
            planes = planes.contiguous(memory_format=torch.channels_last)  # Quicker on a CPU.
        for convolution in self.convolutions:
            planes = convolution(planes).relu_()
        features = planes.flatten(1)
        for layer in self.dense:
            features = layer(features).relu_()
        return features

    def _action_values(self, outputs: Tensor) -> Tensor:
        if not self._dueling:
            return outputs
        value, advantages = outputs[:, :1], outputs[:, 1:]
        return advantages + (value - advantages.mean(1, keepdim=True))


class RecurrentQNetwork(QNetwork):
    def __init__(self, game: arena.Game, design: Design, inputs: Shape, width: int) -> None:
        super().__init__(game, design, inputs)
        self.lstm = Lstm(self.head.in_features, width, _LONGEST_SPAN)
        self.head = nn.Linear(width, self.head.out_features)

    def unroll(self, planes: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """Each step's values, and each game's last state. `planes` holds one game after another."""
        features = torch.unflatten(self._features(planes), 0, (len(states), -1))
        outputs, states = self.lstm(features, states)
        return self._action_values(self.head(outputs.flatten(0, 1))), states

    def model_weights(self) -> dict[str, Array]:
        return module_arrays(self, "network")


def _with_bias(layer: nn.Module) -> Tensor:
    """A dense layer's (inputs, outputs) matrix, with its bias as one more row."""
    weight, bias = layer.parameters()
    return torch.vstack([weight.T, bias]).detach()
