"""From the command that was typed to the one that plays a game."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import arena
from arena_games.referee.protocols import Protocol

_ALL, _SEED = "%ALL_PLAYERS%", "%SEED%"
_PLAYER = re.compile(r"%P(\d+)%")
_ANY_PLAYER = rf"(?:%P\d+%|{_ALL})"
# How psyleague's own configuration names a bot's program.
_IN_BOTS_FOLDER = re.compile(rf"(?:\.[/\\])?%DIR%[/\\]({_ANY_PLAYER})(?:\.exe)?")
_PART_OF_A_PATH = re.compile(rf"%DIR%|[\w./\\]{_ANY_PLAYER}|{_ANY_PLAYER}[\w./\\]")
_SHELL_SYNTAX = re.compile(r"\|\|?|&&?|;|\d?>.*|<")
_CODE_FILE = re.compile(r"[^-=*%:;][^=*%;]*\.(jar|py|js|sh|java|dll)")


class RefereeCommand:
    def __init__(
        self, typed: Sequence[str], folder: Path, players: int, protocol: Protocol
    ) -> None:
        self.folder = folder
        numbers = range(1, players + 1)
        self.words = [_program(typed[0], folder)]
        """With a placeholder for each player, and for the seed if it is an argument."""
        for word in typed[1:]:
            word = found[1] if (found := _IN_BOTS_FOLDER.fullmatch(word)) else word
            _check_word(word)
            self.words += _for_each_player(word, numbers) if _ALL in word else [word]
        _check_code_file(self.words[1:], folder)
        named = {int(number) for word in self.words for number in _PLAYER.findall(word)}
        if not named:
            self.words += [word.format(n) for n in numbers for word in protocol.player_words]
        elif named != set(numbers):
            listed = ", ".join(f"%P{number}%" for number in sorted(named))
            raise arena.InputError(f"the referee's command has {listed}, but players={players}")
        if not any(_SEED in word for word in self.words):
            self.words += protocol.seed_words

    def filled(self, seed: int, commands: Sequence[str]) -> list[str]:
        seeded = (word.replace(_SEED, str(seed)) for word in self.words)
        return [_PLAYER.sub(lambda found: commands[int(found[1]) - 1], word) for word in seeded]


def _for_each_player(word: str, numbers: range) -> list[str]:
    """A word with spaces is a command for a shell, and stays one word."""
    if " " in word:
        return [word.replace(_ALL, " ".join(f"%P{number}%" for number in numbers))]
    return [word.replace(_ALL, f"%P{number}%") for number in numbers]


def _program(name: str, folder: Path) -> str:
    if not folder.is_dir():
        raise arena.InputError(f"the referee runs in {folder}, and there is no such folder")
    path = (folder / name).absolute()
    is_bare = Path(name).name == name
    found = shutil.which(str(path)) or (shutil.which(name) if is_bare else None)
    # Windows calls every file executable.
    if found and not (os.name == "nt" and _CODE_FILE.fullmatch(Path(found).name)):
        return found
    if os.path.isfile(path):  # noqa: PTH113 - never raises
        raise arena.InputError(
            f"the referee {path.name} is not executable; give its whole command, as in "
            "'referee:java -jar referee.jar' or 'referee:python play_game.py'"
        )
    raise arena.InputError(f"cannot run the referee: there is no program '{name}'")


def _check_word(word: str) -> None:
    if _SHELL_SYNTAX.fullmatch(word):
        raise arena.InputError(f"no shell runs the referee, so put '{word}' in a script")
    if _PART_OF_A_PATH.search(word):
        raise arena.InputError(
            f"'{word}' in the referee's command wants a bot's name, but arena gives a command "
            "that runs the bot; write %P1%, %P2% or %ALL_PLAYERS% alone"
        )


def _check_code_file(arguments: Sequence[str], folder: Path) -> None:
    """The file that an interpreter is to run is as much the referee as the interpreter is."""
    file = next((word for word in arguments if _CODE_FILE.fullmatch(word)), None)
    if file and not re.search(r"\s|:(?![/\\])", file) and not os.path.exists(folder / file):  # noqa: PTH110
        raise arena.InputError(f"cannot run the referee: there is no {file} in {folder.absolute()}")
