"""Keeps a fault in a game's rules from passing for a fault in the agent that called them."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from arena import Game

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def blames_game(
    kernel: Callable[Concatenate[Game, Arguments], Returned],
) -> Callable[Concatenate[Game, Arguments], Returned]:
    """For a kernel that runs the rules. No other kernel can call the result."""

    @functools.wraps(kernel, updated=())
    def run(game: Game, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        try:
            return kernel(game, *args, **kwargs)
        except Exception as error:
            raise game.fault(error) from error

    return run
