"""Networks and optimisers as the named arrays that models and checkpoints hold."""

from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import nn
from torch.optim import Optimizer

from arena import Array


def floats_for(module: nn.Module, array: Array) -> torch.Tensor:
    """`array` in float32, on the device that holds `module`."""
    return torch.from_numpy(array).to(next(module.parameters()).device, torch.float32)


def module_arrays(module: nn.Module, prefix: str) -> dict[str, Array]:
    return {f"{prefix}.{name}": value.cpu().numpy() for name, value in module.state_dict().items()}


def load_module(module: nn.Module, arrays: Mapping[str, Array], prefix: str) -> None:
    module.load_state_dict(_tensors(arrays, prefix))


def optimiser_arrays(optimiser: Optimizer, prefix: str) -> dict[str, Array]:
    return {
        f"{prefix}.{index}.{name}": value.cpu().numpy()
        for index, state in optimiser.state_dict()["state"].items()
        for name, value in state.items()
    }


def load_optimiser(optimiser: Optimizer, arrays: Mapping[str, Array], prefix: str) -> None:
    state: dict[int, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, value in _tensors(arrays, prefix).items():
        index, _, name = key.partition(".")
        state[int(index)][name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def _tensors(arrays: Mapping[str, Array], prefix: str) -> dict[str, torch.Tensor]:
    return {
        name.removeprefix(f"{prefix}."): torch.tensor(array)
        for name, array in arrays.items()
        if name.startswith(f"{prefix}.")
    }
