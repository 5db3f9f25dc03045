"""`optimise`: evolution strategies for objectives that are not games. It is public API."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field, ValidationError

import arena
from arena import Array
from arena_plugins.evolution.strategies import (
    LearningRate,
    PopulationSize,
    Sigma,
    Strategy,
    WeightDecay,
    anneal,
)

Weights = TypeVar("Weights", Array, list[Array], dict[str, Array])


class _Settings(arena.Options):
    generations: Annotated[int, Field(ge=1)]
    population: PopulationSize
    sigma: Sigma
    learning_rate: LearningRate
    weight_decay: WeightDecay
    seed: Annotated[int, Field(ge=0)]


def optimise(
    weights: Weights,
    reward: Callable[[Weights], float],
    *,
    generations: int = 300,
    population: int = 64,
    sigma: float = 0.2,
    learning_rate: float = 0.05,
    weight_decay: float = 0.0,
    seed: int = 0,
    map: Callable[..., Iterable[float]] = map,
) -> Weights:
    """Search from `weights` for ones with a higher `reward`, which may be noisy or have steps.

    `weights` is an array, or a list or dict of arrays, and is left as it is. Candidates and the
    result have the same form, in float32. Give an executor's `map` to find rewards in parallel.
    """
    settings = _checked(
        generations=generations,
        population=population,
        sigma=sigma,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        seed=seed,
    )
    centre, unflatten = _flatten(weights)
    strategy = Strategy(centre, settings.population, settings.weight_decay)
    rng = np.random.default_rng(settings.seed)
    for age in np.linspace(0, 1, settings.generations):
        spread, rate = anneal(settings.sigma, settings.learning_rate, age)
        candidates = [unflatten(candidate) for candidate in strategy.ask(rng, spread)]
        strategy.tell(np.array([_number(each) for each in map(reward, candidates)]), rate)
    return unflatten(strategy.centre)


def _checked(**given: Any) -> _Settings:
    try:
        return _Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Input ")
        raise arena.InputError(f"{problem['loc'][0]}={problem['input']!r}: {reason}") from None


def _flatten(weights: Any) -> tuple[Array, Callable[[Array], Any]]:
    """One new vector, and the function that gives such a vector the form of `weights`."""
    named = isinstance(weights, dict)
    listed = isinstance(weights, list | tuple) and any(np.ndim(part) for part in weights)
    parts = list(weights.values()) if named else weights if listed else [weights]
    try:
        vector = np.concatenate([np.asarray(part, np.float32) for part in parts], axis=None)
    except (TypeError, ValueError) as error:
        raise arena.InputError(f"weights should be arrays of numbers: {error}") from None
    if not (vector.size and np.isfinite(vector).all()):
        raise arena.InputError("weights should hold at least one number, and only finite ones")
    shapes, ends = [np.shape(part) for part in parts], np.cumsum([np.size(p) for p in parts])

    def unflatten(flat: Array) -> Any:
        pieces = zip(np.split(flat, ends[:-1]), shapes, strict=True)
        arrays = [piece.reshape(shape) for piece, shape in pieces]
        return dict(zip(weights, arrays, strict=True)) if named else arrays if listed else arrays[0]

    return vector, unflatten


def _number(reward: Any) -> float:
    value = np.asarray(reward)
    if value.size != 1 or value.dtype.kind not in "biuf" or np.isnan(value):
        raise arena.InputError(f"reward should return one number, not {reward!r}")
    return float(value.item())
