"""Chooses the next setting to try, with Optuna's tree-structured Parzen estimator."""

import contextlib
import importlib.util
import itertools
import math
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from arena.engine.chance import text_key
from arena.errors import InputError
from arena.tuning.space import Choices, Range, Setting, Space

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

_RANDOM_TRIALS = 10
_GUIDED_ATTEMPTS, _ATTEMPTS = 5, 100
_MOST_LISTED = 100_000


def require_optuna() -> None:
    if importlib.util.find_spec("optuna") is None:
        raise InputError('tune needs Optuna: pip install "game-ai-arena[tune]"')


def next_setting(
    space: Space, tried: Sequence[Setting], scores: Sequence[float], seed: int
) -> Setting | None:
    """One that has not been tried, since the same seeds would give it the same score.

    It depends on these arguments alone, so a search that is resumed goes the same way.
    """
    import optuna

    distributions = {key: _distribution(each) for key, each in space.items()}
    with _quietly():
        study = optuna.create_study(direction="maximize")
        for setting, score in zip(tried, scores, strict=True):
            params = {key: _as_param(each, setting[key]) for key, each in space.items()}
            trial = optuna.trial.create_trial(
                params=params, distributions=distributions, value=score
            )
            study.add_trial(trial)
        for attempt in range(_ATTEMPTS):
            key = text_key("sampler", seed, len(tried), attempt) % 2**32
            study.sampler = (
                optuna.samplers.TPESampler(n_startup_trials=0, multivariate=True, seed=key)
                if len(tried) >= _RANDOM_TRIALS and attempt < _GUIDED_ATTEMPTS
                else optuna.samplers.RandomSampler(seed=key)
            )
            params = study.ask(distributions).params
            setting = {name: _as_value(each, params[name]) for name, each in space.items()}
            if setting not in tried:
                return setting
    return next((each for each in _every_setting(space) if each not in tried), None)


def _distribution(values: Range | Choices) -> "BaseDistribution":
    from optuna import distributions

    if isinstance(values, Choices):
        return distributions.CategoricalDistribution(range(len(values.values)))
    if values.whole:
        return distributions.IntDistribution(int(values.low), int(values.high), values.log)
    return distributions.FloatDistribution(values.low, values.high, values.log)


def _as_param(values: Range | Choices, value: Any) -> Any:
    return values.values.index(value) if isinstance(values, Choices) else value


def _as_value(values: Range | Choices, param: Any) -> Any:
    return values.values[param] if isinstance(values, Choices) else values.rounded(param)


def _every_setting(space: Space) -> Iterator[Setting]:
    """Of a small space, whose last few settings chance may not find."""
    lists = [
        range(int(each.low), int(each.high) + 1)
        if isinstance(each, Range) and each.whole
        else each.extremes
        for each in space.values()
    ]
    if math.prod(map(len, lists)) <= _MOST_LISTED:
        yield from (dict(zip(space, values, strict=True)) for values in itertools.product(*lists))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
