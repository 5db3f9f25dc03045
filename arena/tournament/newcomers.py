"""The agents that have yet to play. On a first run they wait for kernels to be compiled."""

from collections.abc import Sequence

from arena.engine.compilation.kernels import compile_times
from arena.loading.recipes import Entrant
from arena.store.run import Group

_WORTH_SHARING_SECONDS = 1.5


class Newcomers:
    """Workers share the cache of kernels, so each can compile those of different agents."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._specs = {n: e.info.spec for n, e in enumerate(entrants) if e.recipe.in_process}
        self._waiting = {spec: index for index, spec in reversed(self._specs.items())}
        self._count, self._compiled_before = len(self._waiting), len(compile_times)

    def note(self, played: Group) -> None:
        for index in self._specs.keys() & played:
            self._waiting.pop(self._specs[index], None)

    def entrants(self) -> set[int]:
        """One of each kind."""
        return set(self._waiting.values())

    def need_workers(self) -> bool:
        """Whether they would take long to compile, going by those that have played."""
        seconds = sum(compile_times[self._compiled_before :])
        each = seconds / max(1, self._count - len(self._waiting))
        return each * (len(self._waiting) - 1) > _WORTH_SHARING_SECONDS  # One cannot be shared.
