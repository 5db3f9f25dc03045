"""How large a replay memory can be."""

import psutil

import arena

_USUAL_BYTES = 400 * 2**20  # Resuming needs as much again, and training should fit in 2 GB.


def usual_capacity(wanted: int, bytes_each: int) -> int:
    """A default size: `wanted`, or less if each entry is large."""
    return max(1000, min(wanted, _USUAL_BYTES // bytes_each))


def check_room(game: arena.Game, capacity: int, needed: int) -> None:
    """Refuse `memory=capacity` now, since the system would only notice as it filled."""
    if needed > (free := psutil.virtual_memory().available):
        raise arena.InputError(
            f"memory={capacity} needs {needed / 2**30:,.1f} GB for {game.name}, "
            f"but this machine has {free / 2**30:,.1f} GB free"
        )
