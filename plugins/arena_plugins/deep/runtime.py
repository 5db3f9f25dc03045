"""Runs torch on the right device, leaving the caller's threads and random state as they were."""

import contextlib
from collections.abc import Iterator
from typing import Literal

import numpy as np
import torch

import arena

Device = Literal["auto", "cpu", "cuda", "mps"]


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
