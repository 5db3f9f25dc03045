"""What a bot may read in the sandbox, beside the system's software."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from arena.bots.process_tree import Access
from arena.bots.sandbox.system import installation_of
from arena.engine.game import Game
from arena.loading.games import game_files
from arena.loading.sources import Bundle


def bot_access(
    game: Game, files: Bundle | None, own_folder: Path | None, more: Iterable[Path] = ()
) -> Access:
    """Its own files, which have been screened, and the game's, so that it can look ahead."""
    source = getattr(game._reload, "__self__", None)
    readable, listable = [*more, *game_files(game)], set()
    for each in filter(None, (files, getattr(source, "files", None))):
        readable += each.paths
        listable |= {each.root / Path(name).parts[0] for name in each.names if "/" in name}
    # On a cluster's worker, the files are copies and the folder is not theirs.
    if files and own_folder and files.main.is_relative_to(own_folder):
        readable.append(own_folder)
    return Access(tuple(readable), tuple(listable))


def needed_by(command: Sequence[str]) -> list[Path]:
    """The interpreter and the files that a command names. It must not be an entrant's own."""
    program = shutil.which(command[0])
    named = [Path(word) for word in command if os.path.isabs(word) and os.path.isfile(word)]  # noqa: PTH113, PTH117
    return [*named, *(installation_of(Path(program)) if program else ())]
