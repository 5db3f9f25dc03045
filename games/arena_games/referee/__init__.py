"""Any game whose referee works with cg-brutaltester or psyleague."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

import arena
from arena_games.referee.command import RefereeCommand
from arena_games.referee.judge import Judge
from arena_games.referee.protocols import PROTOCOLS


def referee(
    command: arena.Command | None = None,
    players: Annotated[int, Field(ge=1)] = 2,
    protocol: Literal["brutaltester", "psyleague"] = "brutaltester",
    timeout: Annotated[arena.Seconds, Field(gt=0)] = 300.0,
) -> arena.JudgedRules:
    if command is None:
        raise arena.InputError("referee needs a command, as in 'referee:java -jar referee.jar'")
    if players == 1 and protocol == "psyleague":
        raise arena.InputError("psyleague's ranks say nothing of a lone player; raise `players`")
    folder = command.folder or Path()
    template = RefereeCommand(command.words, folder, players, PROTOCOLS[protocol])
    judge = Judge(template, PROTOCOLS[protocol], timeout)
    return arena.JudgedRules(players=players, judge=judge, folder=folder, command=template.words)
