"""A bot file as its own process sees it, and as a plugin that adapts it does."""

import linecache
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from arena.bots.messages import Script, Setup

MODULE = "__bot__"


class BotFile:
    """What the adapter named by `arena_adapt_bot` is given before each game."""

    def __init__(self, script: Script, setup: Setup, warnings: list[str]) -> None:
        self.path = Path(script.path)
        self.function = script.function
        """The name after the colon in `file.py:function`, if there was one."""
        self.game_options = setup.game_options
        self.move_time = setup.move_time
        self._warnings = warnings
        # Not through a loader: its bytecode cache misses edits made within one second.
        self._code = compile(script.source, script.path, "exec", dont_inherit=True)
        lines = [f"{line}\n" for line in script.source.split("\n")]
        linecache.cache[script.path] = len(script.source), None, lines, script.path

    def run(self) -> dict[str, Any]:
        """Run the file afresh, and return the names that it bound."""
        module = sys.modules[MODULE] = ModuleType(MODULE)
        module.__file__ = str(self.path)
        exec(self._code, vars(module))
        return vars(module)

    def warn(self, text: str) -> None:
        """Tell the user something before the first game."""
        if text not in self._warnings:
            self._warnings.append(text)
