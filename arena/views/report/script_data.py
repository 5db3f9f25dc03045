"""What a page's scripts read. Agents are named by rank, and games by id."""

from typing import Any

from arena.engine.records import ENDINGS
from arena.results.formats import SEAT_NAMES
from arena.results.result import Result
from arena.views.report.details import RunDetails
from arena.views.report.replays import Replays
from arena.views.report.standings import Ranking


def script_data(
    result: Result, ranking: Ranking, details: RunDetails, replays: Replays
) -> dict[str, Any]:
    by_label = {row.label: row.rank for row in ranking}
    by_index = {row.index: row.rank for row in ranking}
    boards = replays.boards
    slots = boards.slots if boards else {}
    listings = [
        {
            "seats": [by_index[index] for index in group],
            "id": listing.id,
            "total": listing.total,
            "rows": listing.rows,
            "slots": [slots.get(n) for n in listing.numbers]
            if slots.keys() & listing.numbers
            else [],
        }
        for group, listing in details.listings.items()
    ]
    return {
        "groupSize": result._group_size,
        "players": result.players,
        "seatNames": SEAT_NAMES,
        "agents": list(by_label),
        "endings": ENDINGS,
        "records": {
            f"{by_label[each.a]}-{by_label[each.b]}": (each.wins, each.draws, each.losses)
            for each in result.pairings
        },
        "listings": listings,
        "replays": {
            replay.line["id"]: {
                "why": pick.why,
                **replay.for_script(),
                "slot": slots.get(pick.number),
            }
            for pick, replay in replays.shown
        },
        "board": boards
        and {
            "cells": boards.cells,
            "pictures": boards.pictures,
            "secondsPerFrame": boards.seconds_per_frame,
            "captions": [caption._asdict() for caption in boards.captions],
        },
        "mistakes": replays.mistakes,
        "canvas": replays.canvas,
    }
