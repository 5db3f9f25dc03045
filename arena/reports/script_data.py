"""What the page's scripts read. Agents are named by rank, as in the page's links."""

from typing import Any

from arena.referee.records import ENDINGS
from arena.reports.ladder import Ladder
from arena.reports.replays import Replays
from arena.reports.survey import Survey
from arena.results.result import Result


def script_data(
    result: Result, ladder: Ladder, survey: Survey, replays: Replays, replay_command: str
) -> dict[str, Any]:
    by_label = {rung.label: rung.rank for rung in ladder}
    by_index = {rung.index: rung.rank for rung in ladder}
    listings = {}
    for pairing, listing in survey.listings.items():
        seats = [by_index[index] for index in pairing]
        listings["-".join(map(str, sorted(seats)))] = {"seats": seats, **vars(listing)}
    return {
        "players": result.players,
        "games": result.games,
        "agents": list(by_label),
        "endings": ENDINGS,
        "records": {
            f"{by_label[each.a]}-{by_label[each.b]}": (each.wins, each.draws, each.losses)
            for each in result.pairings
        },
        "listings": listings,
        "replayCommand": replay_command,
        "replays": {
            pick.number: {
                "why": pick.why,
                "players": film.line["players"],
                "detail": film.line["detail"],
                "gaps": film.gaps,
                "secondsPerFrame": film.seconds_per_frame,
                "frames": [vars(frame) for frame in film.frames],
            }
            for pick, film in replays.shown
        },
        "canvas": replays.canvas,
    }
