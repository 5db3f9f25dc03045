"""Steps that several trainers take."""

from collections.abc import Mapping

from arena import Array


def falling_rate(first: float, final_share: float, progress: float) -> float:
    """A learning rate that falls in a straight line, to `final_share` of the first."""
    return first * (1 - (1 - final_share) * progress)


def restore_in_place(arrays: Mapping[str, Array], checkpoint: Mapping[str, Array]) -> None:
    for name, array in arrays.items():
        array[...] = checkpoint[name]
