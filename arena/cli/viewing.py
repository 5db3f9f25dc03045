"""`arena watch`, `arena play` and `arena replay`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import arena
from arena.cli.shared import BOT_FLAGS, GameName, RunName, with_flags
from arena.terminal import printable

Gif = Annotated[Path | None, Option(metavar="FILE", help="Write a GIF, which needs no display.")]
Text = Annotated[bool, Option("--text", help="Use the terminal instead of a window.")]
Speed = Annotated[float, Option(help="A multiple of the normal pace.")]

with_game_flags = with_flags("seed", "opening_plies", "isolate", *BOT_FLAGS)


@with_game_flags
def watch(
    game: GameName,
    agents: Annotated[list[str], Argument(help="Agents, models or bot files, by seat.")],
    gif: Gif = None,
    text: Text = False,
    speed: Speed = 1.0,
    **flags: Any,
) -> None:
    """Watch agents play. Copies of the last one named take any seats that are left."""
    _print_verdicts(arena.watch(game, agents, gif=gif, text=text, speed=speed, **flags))


@with_game_flags
def play(
    game: GameName,
    agents: Annotated[
        list[str] | None, Argument(help="Who takes the other seats. [default: people]")
    ] = None,
    second: Annotated[bool, Option("--second", help="Let the agent move first.")] = False,
    seat: Annotated[int | None, Option(help="Your seat, counted from 0. [default: 0]")] = None,
    text: Text = False,
    speed: Speed = 1.0,
    seed: Annotated[int | None, Option(help="Decides every random choice. [default: new]")] = None,
    opening_plies: Annotated[
        int | None, Option(help="Random moves that begin each game. [default: 0]")
    ] = None,
    **flags: Any,
) -> None:
    """Play a game yourself, with the mouse, the keyboard or in the terminal."""
    flags |= {"seed": seed, "opening_plies": opening_plies}
    _print_verdicts(
        arena.play(game, agents, second=second, seat=seat, text=text, speed=speed, **flags)
    )


def replay(
    run: RunName = None,
    number: Annotated[
        str | None,
        Argument(help="A game's number or id in `arena export`. [default: 0; all with --verify]"),
    ] = None,
    gif: Gif = None,
    text: Text = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write the game's own viewer, if it has one.")
    ] = None,
    speed: Speed = 1.0,
    verify: Annotated[
        bool, Option("--verify", help="Check the stored scores and endings; exit 1 if any differ.")
    ] = False,
) -> None:
    """Show a stored game again, or check that stored games replay as recorded."""
    if verify:
        verification = arena.verify(run, number)
        print(verification)
        if not verification:
            raise Exit(1)
    if gif or text or html or not verify:
        shown = arena.replay(run, number or 0, gif=gif, text=text, html=html, speed=speed)
        _print_verdicts([shown])


def _print_verdicts(lines: Iterable[dict[str, Any]]) -> None:
    from arena.views.captions import verdict

    for line in lines:
        print(f"{verdict(line)}.")
        if line["detail"]:
            print(printable(line["detail"]))
