"""Finds a ladder's games, of any version, by their id or their players."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from starlette.exceptions import HTTPException

from arena.store.blocks import EVERY_ROUND, Block
from arena.store.run import EntrantVersion, Run
from arena.store.runs import Store
from arena.views import captions
from arena.views.moments import Line

_MOST_BLOCKS = 1000
_ID = re.compile(r"[0-9a-f]{12}-([0-9]{1,15})-[0-7]")


@dataclass(frozen=True)
class StoredGame:
    line: Line
    """It holds the forfeits' details, which are private."""
    seated: list[EntrantVersion]
    round: int

    @property
    def outcome(self) -> str:
        return captions.verdict(self.line, with_length=False)


def _games_in(
    members: list[EntrantVersion], block: Block, indices: Sequence[int]
) -> Iterator[StoredGame]:
    for index in indices:
        rotation, round_ = index % len(members), block.rounds[index // len(members)]
        seated = members[rotation:] + members[:rotation]
        line = block.games.line(index, [each.label for each in seated], round_)
        yield StoredGame(line, seated, round_)


def latest_games(
    store: Store,
    run: Run,
    keys: Sequence[str] = (),
    *,
    most: int,
    each_block: int | None = None,
    rounds: range = EVERY_ROUND,
) -> tuple[list[StoredGame], bool]:
    """The games that all of `keys` played in, the latest first; and whether there are more.

    Without `each_block`, it holds whole rounds, so that the next page can begin at a round.
    """
    found: list[StoredGame] = []
    for members, block in store.latest_blocks(run, rounds, keys):
        for game in _games_in(members, block, range(len(block.games))[::-1][:each_block]):
            if len(found) >= most and (each_block or game.round != found[-1].round):
                return found, True
            found.append(game)
    return found, False


def forfeits_of(store: Store, run: Run, keys: list[str]) -> dict[tuple[str, str], list[str]]:
    """The ids of these versions' latest forfeited games, by reason and detail."""
    found = defaultdict(list)
    for key in keys:
        for members, block in islice(store.latest_blocks(run, EVERY_ROUND, [key]), _MOST_BLOCKS):
            for index, forfeits in block.games.forfeits.items():
                (game,) = _games_in(members, block, [index])
                for each in (f for f in forfeits if game.seated[f.seat % len(members)].key == key):
                    found[each.reason, each.detail].append(game.line["id"])
    return found


def find_game(store: Store, run: Run, game_id: str) -> StoredGame:
    if parts := _ID.fullmatch(game_id):
        blocks = store.latest_blocks(run, range(int(parts[1]), int(parts[1]) + 1))
        # In the ladder's own run one group plays a round, and in a final every tie does.
        for members, block in blocks if run.seeding else islice(blocks, 1):
            for game in _games_in(members, block, range(len(members))):
                if game.line["id"] == game_id:
                    return game
    raise HTTPException(404, "there is no game with that id")
