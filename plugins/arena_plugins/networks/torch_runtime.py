"""Runs, trains and stores torch modules, leaving the caller's threads and random state alone."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Literal, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

import arena
from arena import Array

Device = Literal["auto", "cpu", "cuda", "mps"]
TILE = 16
_ALIGNMENT = 4  # Floats.

Module = TypeVar("Module", bound=nn.Module)


def choose_device(wanted: Device) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if wanted == "auto":
        return torch.device(next(name for name, found in present.items() if found))
    if not present[wanted]:
        raise arena.InputError(f"device={wanted}, but torch finds no such device; use device=auto")
    return torch.device(wanted)


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """For building networks, which draw their first weights from torch's global generator."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**62)))
        yield


def descend(optimiser: Optimizer, loss: Tensor, rate: float, longest: float) -> Tensor | None:
    """One step. Unless `longest` is 0, clips the gradient to it and returns the length it had."""
    (group,) = optimiser.param_groups
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    length = nn.utils.clip_grad_norm_(group["params"], longest) if longest else None
    group["lr"] = rate
    optimiser.step()
    return length


def floats_for(module: nn.Module, array: Array) -> Tensor:
    """`array` in float32, on the device that holds `module`."""
    return torch.from_numpy(array).to(next(module.parameters()).device, torch.float32)


def module_arrays(module: nn.Module, prefix: str) -> dict[str, Array]:
    """As a model or a checkpoint holds it."""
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
    state: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key, value in _tensors(arrays, prefix).items():
        index, _, name = key.partition(".")
        state[int(index)][name] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def _tensors(arrays: Mapping[str, Array], prefix: str) -> dict[str, Tensor]:
    return {
        name.removeprefix(f"{prefix}."): torch.tensor(array)
        for name, array in arrays.items()
        if name.startswith(f"{prefix}.")
    }


def load_for_play(build: Callable[[], Module], weights: Mapping[str, Array], prefix: str) -> Module:
    with seeded(np.random.default_rng(0)):
        network = build()
    load_module(network, weights, prefix)
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and layer.in_features % _ALIGNMENT:
            layer.register_forward_pre_hook(_align_rows)
    return network


def in_tiles(network: Callable[..., Tensor], *inputs: Array) -> Array:
    """For play, in which a game must not depend on the rest of its batch.

    torch rounds differently at each batch size and thread count, so both are held fixed.
    """
    with threads(1), torch.inference_mode():
        outputs = torch.cat(list(map(network, *map(_tiles, inputs))))
    return outputs.numpy()[: len(inputs[0])]


def _align_rows(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """A small matrix product rounds a row by where in memory it begins, so all begin alike."""
    (rows,) = inputs
    width = rows.shape[1]
    return functional.pad(rows, (0, -width % _ALIGNMENT))[:, :width]


def _tiles(rows: Array) -> tuple[Tensor, ...]:
    padded = np.zeros((len(rows) + -len(rows) % TILE, *rows.shape[1:]), np.float32)
    padded[: len(rows)] = rows
    return torch.from_numpy(padded).split(TILE)  # type: ignore[no-untyped-call]
