"""The Q-learners' network, and the form in which a model holds it."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

import arena
from arena import Array
from arena_plugins.networks.autoencoder import Encoder
from arena_plugins.networks.layers import Network, Shape, Style, check_weights, is_picture
from arena_plugins.networks.torch_modules import TorchNetwork, flat_layer, load_flat_layer
from arena_plugins.networks.torch_runtime import load_module, module_arrays
from arena_plugins.value.dqn.encoding import NetworkOptions


class QNetwork(TorchNetwork):
    """Its outputs are the values of the actions, through a plain or a dueling head."""

    def __init__(self, game: arena.Game, options: NetworkOptions, inputs: Shape) -> None:
        encoder, channels = None, options.channels
        if options.encoder == "autoencoder":
            encoder = Encoder(game, options.channels, options.latent)
            if options.encoding != "scaled":
                raise arena.InputError(f"an autoencoder cannot use encoding={options.encoding}")
            inputs, channels = (options.frames * options.latent,), "0"
        style: Style = "picture" if is_picture(game.rules.observation) else "board"
        outputs = game.action_count + options.dueling
        network = Network.plan(inputs, channels, options.hidden, outputs, style)
        hidden = Network(network.sizes[:-1]).matrices
        check_weights(f"hidden={options.hidden}", sum(ins * outs for ins, outs in hidden))
        super().__init__(network, encoder)
        self._dueling = options.dueling

    def forward(self, planes: Tensor) -> Tensor:
        return self._action_values(super().forward(planes))

    def model_weights(self) -> dict[str, Array]:
        """Without convolutions, in the flat form that plays without loading torch."""
        if self.convolutions or self.encoder:
            return module_arrays(self, "network")
        # A dueling head is linear, so it folds into the last layer.
        layers = [*map(flat_layer, self.dense), self._action_values(flat_layer(self.head))]
        weights = np.concatenate([layer.cpu().numpy() for layer in layers], axis=None)
        folded = Network([*self.network.sizes[:-1], layers[-1].shape[1]])
        return {"weights": weights, **folded.arrays()}

    def load_model_weights(self, weights: Mapping[str, Array]) -> None:
        """Take on the action values of a model with the same layers."""
        if "sizes" not in weights:
            load_module(self, weights, "network")
            return
        *hidden, (matrix, bias) = Network.from_arrays(weights).split(weights["weights"])
        if self._dueling:  # A position's value is the mean of its actions'.
            matrix, bias = np.c_[matrix.mean(1), matrix], np.r_[bias.mean(), bias]
        for layer, arrays in zip([*self.dense, self.head], [*hidden, (matrix, bias)], strict=True):
            load_flat_layer(layer, *arrays)

    def _action_values(self, outputs: Tensor) -> Tensor:
        if not self._dueling:
            return outputs
        value, advantages = outputs[:, :1], outputs[:, 1:]
        return advantages + (value - advantages.mean(1, keepdim=True))
