"""`replay --html`: a stored game in the web page that the game itself makes."""

from pathlib import Path

from arena.engine.game import Game
from arena.errors import InputError
from arena.files import write_whole
from arena.terminal import notice
from arena.views.moments import Line, stored_moments


def write_page(game: Game, line: Line, path: Path) -> Line:
    if game.rules.html is None:
        raise InputError(f"{game.name} has no viewer of its own; use --gif, or `arena report`")
    if (replacing := path.exists()) and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} exists and is not a web page; choose another name")
    *_, end = stored_moments(game, line)
    try:
        page = game.rules.html(end.state, line["players"])
    except Exception as error:
        raise game.fault(error) from error
    write_whole(path, page.encode(errors="replace"))
    notice(f"{'Replaced' if replacing else 'Wrote'} {path}.")
    return end.line or line
