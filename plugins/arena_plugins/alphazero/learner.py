"""The network in torch: it evaluates for the search, and learns what the search found."""

import torch
from torch.nn import functional

import arena
from arena import Array
from arena_plugins.alphazero.network import Encoder, forward, initial_weights
from arena_plugins.alphazero.options import AlphaZeroOptions
from arena_plugins.alphazero.replay import Examples
from arena_plugins.alphazero.search import RULED_OUT
from arena_plugins.deep.arrays import load_optimiser, optimiser_arrays
from arena_plugins.deep.runtime import choose_device

_USUAL_WIDTH = {"dense": 192, "conv": 32}
_LONGEST_GRADIENT = 5.0


class Learner:
    def __init__(self, training: arena.Training, options: AlphaZeroOptions) -> None:
        game, width = training.game, options.width or _USUAL_WIDTH[options.network]
        self._device = choose_device(options.device)
        self._encode = Encoder(game, options.network == "conv")
        arrays = initial_weights(
            self._encode.shape, game.action_count, width, options.blocks, training.rng
        )
        self._weights = {name: self._tensor(each).requires_grad_() for name, each in arrays.items()}
        self._optimiser = torch.optim.AdamW(
            self._weights.values(), weight_decay=options.weight_decay, fused=True
        )

    @torch.inference_mode()
    def evaluate(self, observations: Array, seats: Array) -> tuple[Array, Array]:
        logits, values = self._forward(observations, seats)
        return logits.cpu().numpy(), values.tanh().cpu().numpy()

    def update(self, examples: Examples, learning_rate: float) -> None:
        logits, values = self._forward(examples.observations, examples.seats)
        logits = logits.masked_fill(~self._tensor(examples.legal), RULED_OUT)
        policy_loss = functional.cross_entropy(logits, self._tensor(examples.policies))
        value_loss = functional.mse_loss(values.tanh(), self._tensor(examples.values))
        self._optimiser.zero_grad()
        torch.autograd.backward(policy_loss + value_loss)
        length = torch.nn.utils.clip_grad_norm_(self._weights.values(), _LONGEST_GRADIENT)
        if not length.isfinite():
            raise arena.ArenaError(
                "the network's outputs are no longer finite; lower learning_rate"
            )
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.step()

    def weights(self) -> dict[str, Array]:
        return {name: weight.detach().cpu().numpy() for name, weight in self._weights.items()}

    def checkpoint(self) -> dict[str, Array]:
        return self.weights() | optimiser_arrays(self._optimiser, "adam")

    def restore(self, checkpoint: dict[str, Array]) -> None:
        for name, weight in self._weights.items():
            weight.detach().copy_(self._tensor(checkpoint[name]))
        load_optimiser(self._optimiser, checkpoint, "adam")

    def _forward(self, observations: Array, seats: Array) -> tuple[torch.Tensor, torch.Tensor]:
        return forward(self._weights, self._tensor(self._encode(observations, seats)), _multiply)

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)


def _multiply(values: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    if weight.ndim == 2:
        return values @ weight
    # torch lists the axes in another order. The memory stays channels-last, which is faster.
    planes = functional.conv2d(values.permute(0, 3, 1, 2), weight.permute(3, 2, 0, 1), padding=1)
    return planes.permute(0, 2, 3, 1)
