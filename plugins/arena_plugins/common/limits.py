"""Refuses a network or a population that is too large, before any memory is taken."""

import arena

MAX_WEIGHTS = 20_000_000


def check_weights(options: str, count: int, limit: int = MAX_WEIGHTS) -> None:
    """`options` are those to blame, as a user would type them."""
    if count > limit:
        raise arena.InputError(f"{options} makes {count:,} weights; the limit is {limit:,}")


def check_population(population: int, weights_each: int, limit: int = 100_000_000) -> None:
    if population * weights_each > limit:
        raise arena.InputError(
            f"population={population} of {weights_each:,} weights each is past the limit of "
            f"{limit:,} in all"
        )
