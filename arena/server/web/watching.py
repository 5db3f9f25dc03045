"""Lists of games, replays, and the final for a projector."""

from concurrent.futures import Future
from types import SimpleNamespace
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from arena.engine.records import group_id
from arena.results.bracket import Match, bracket_of, champion_of, stage_name
from arena.server.finals import finals_of, stored_final
from arena.server.web.access import Visit
from arena.server.web.public import row_of
from arena.server.web.stored_games import StoredGame, find_game, latest_games
from arena.store.blocks import EVERY_ROUND
from arena.store.run import Run
from arena.store.runs import Store

_GAMES_A_PAGE = 20


def games(visit: Visit) -> Response:
    site = visit.site
    asked = {name: label for name in ("entrant", "rival") if (label := visit.text(name))}
    rows = [row_of(site.snapshot, label) for label in asked.values()]
    rounds, keys = range(visit.number("before", EVERY_ROUND.stop)), [r.entrant.key for r in rows]
    found, more = latest_games(site.store, site.ladder.run, keys, most=_GAMES_A_PAGE, rounds=rounds)
    return site.page("games.html", games=found, more=more, rows=rows, asked=asked)


def game(visit: Visit) -> Response:
    return visit.site.page("game.html", stored=_game(visit), final=visit.number("final", 0) or None)


def frames(visit: Visit) -> Future[Response]:
    line = _game(visit).line
    return visit.site.replays.frames(f"{visit.number('final', 0)} {line['id']}", line)


def final(visit: Visit) -> Response:
    with visit.site.ladder.store() as store:
        number, run = _final(visit, store)
        stages = bracket_of(store, run)
        ties = [
            {"stage": depth, "name": stage_name(stage), **_tie(store, run, match, number)}
            for depth, stage in enumerate(stages)
            for match in stage
        ]
    rows = {label: SimpleNamespace(label=label) for label in run.labels}
    bracket = {stage_name(stage): stage for stage in stages}
    first = len(stages[0]).bit_length()
    later = [stage_name(stages[0][: 2**n]) for n in reversed(range(first - len(stages)))]
    return visit.site.page(
        "final.html",
        run=run,
        page=SimpleNamespace(bracket=bracket, rows=rows, anonymous=False),
        data={"ties": ties, "later": later, "champion": champion_of(stages)},
        source=f"/final?final={number}",
    )


def _final(visit: Visit, store: Store) -> tuple[int, Run]:
    with visit.site.ladder.records() as records:
        finals = finals_of(records)
    number = visit.number("final", len(finals))
    if (run := stored_final(store, finals, number)) is None:
        raise HTTPException(404, "there is no such final")
    return number, run


def _game(visit: Visit) -> StoredGame:
    store = visit.site.store
    run = _final(visit, store)[1] if visit.number("final", 0) else visit.site.ladder.run
    return find_game(store, run, visit.text("id"))


def _tie(store: Store, run: Run, match: Match, number: int) -> dict[str, Any]:
    """Its games, and the one to show: its winner's last win, in play if there is one."""
    ids, merits = [], []
    if match.winner and match.b:
        keys = [run.entrant(label).key for label in (match.a, match.b)]
        blocks = list(store.latest_blocks(run, range(match.games // 2), keys))
        for members, block in reversed(blocks):
            labels = [each.label for each in members]
            scores, winner = block.scores_by_member(), labels.index(match.winner)
            for index in range(len(scores)):
                ids.append(f"{group_id(*labels)[0]}-{block.rounds[index // 2]}-{index % 2}")
                won = scores[index, winner] > scores[index, 1 - winner]
                merits.append((won, index not in block.games.forfeits, len(ids) - 1))
    addresses = [f"{each}?final={number}" for each in ids]
    return vars(match) | {"games": addresses, "shown": max(merits)[-1] if merits else None}
