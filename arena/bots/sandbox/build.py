"""A compiler, or an entry's own build command, in the sandbox."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from arena.bots.outside import Process
from arena.bots.process_tree import Access, Launch, ProcessTree
from arena.bots.sandbox import start_tree

_MOST_MEMORY = 4 * 2**30
_POLLS_A_READING = 20


class SandboxedBuild(Process):
    """It runs in `folder`, and may write in `output`. Past a cap, a wait raises `OverflowError`."""

    def __init__(self, command: Sequence[str], folder: Path, output: Path) -> None:
        self._access = Access(writable=(output,))
        super().__init__(command, folder)
        self._usage, self._polls = self._tree.usage(), 0

    @property
    def errors(self) -> str:
        """Without Java's note of its options, which name a new scratch folder each time."""
        return re.sub(r"(?m)^Picked up JAVA_TOOL_OPTIONS.*\n", "", super().errors)

    def wait(self, seconds: float) -> int:
        """After a failure `output` is gone, as it may hold what Python cannot remove."""
        code = 1
        try:
            code = super().wait(seconds)
        finally:
            if code and sys.platform == "linux":
                from arena.bots.sandbox.confinement import remove

                remove(str(self._access.writable[0]))
        return code

    def _start(self, launch: Launch) -> ProcessTree:
        return start_tree(replace(launch, access=self._access))

    def _wait_until(self, condition: Callable[[], bool], seconds: float) -> None:
        super()._wait_until(lambda: self._check() or condition(), seconds)

    def _check(self) -> bool:
        self._polls += 1
        excess = self._tree.excess()
        if self._polls % _POLLS_A_READING == 0 and self._usage.memory() > _MOST_MEMORY:
            excess = f"used more than {_MOST_MEMORY // 2**30} GB of memory"
        if excess:
            self.close()
            raise OverflowError(f"it {excess}")
        return False
