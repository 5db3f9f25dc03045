"""Plays stored games again in batches, and packs each position as the cells that changed."""

import base64
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from arena.engine.compilation.kernels import kernel
from arena.engine.forfeits import NEVER, eliminate_culprits, plays_on
from arena.engine.game import Game
from arena.engine.live import ANY_SEAT, LiveGames
from arena.engine.records import FinishedGames
from arena.engine.rules import Array, Board, State
from arena.engine.states import States
from arena.errors import ArenaError
from arena.views import captions
from arena.views.display import seconds_per_step
from arena.views.moments import Line, Moment, PlayedLine
from arena.views.report.cell_pictures import CellPictures

MOST_BYTES = 20_000_000
LONGEST_GAME = 10_000  # Moves.
# The wait is bounded too, in units of one compiled position.
_MOST_WORK, _PLAIN_WORK, _DRAWING_WORK = 4_000_000, 10, 300
_BATCH_POSITIONS = 25_000  # A browser unpacks a whole batch to show one game.
_CHECKED_MOVES = 60  # Of one game, which are drawn even if they show nothing new.


class GameRecord(NamedTuple):
    number: int
    games: FinishedGames
    place: int
    """Among `games`."""
    seated: list[str]

    @property
    def actions(self) -> Array:
        return self.games.actions[slice(*self.games.offsets[self.place : self.place + 2])]


class Caption(NamedTuple):
    text: str
    """`{1}` stands for the agent in seat 1, so that games can share a caption."""
    scores: tuple[str, ...]
    detail: str = ""


@dataclass
class Boards:
    """Games in the form that `boards.js` reads."""

    cells: list[tuple[int, int, int, int]]
    pictures: list[list[int]]
    seconds_per_frame: float
    slots: dict[int, int] = field(default_factory=dict)
    """By a game's number, its place among the games of all the batches."""
    batches: list[dict[str, Any]] = field(default_factory=list)
    captions: dict[Caption, int] = field(default_factory=dict)
    size: int = 0

    def caption(self, text: str, scores: Iterable[float], detail: str = "") -> int:
        caption = Caption(text, tuple(map(captions.score_text, scores)), detail)
        self.size += 0 if caption in self.captions else len(repr(caption))
        return self.captions.setdefault(caption, len(self.captions))


class BoardPacker:
    """One packer serves all of a run's pages, which then share the drawing."""

    def __init__(self, game: Game, board: Board) -> None:
        self.pictures = CellPictures(game, board)
        self._game, self._board = game, board
        self._describe_all = _kernel_for(board.describe)
        self._one = LiveGames(game, np.zeros(1, np.int64), np.zeros(1, np.int64))

    def pack(self, records: Iterable[GameRecord], detail: Callable[[Line], str]) -> Boards:
        """As many of these games as fit, in order."""
        game, pictures = self._game, self.pictures
        boards = Boards(list(self._board.cells), pictures.by_symbol, seconds_per_step(game))
        work = -pictures.drawn * _DRAWING_WORK
        known: dict[Any, int] = {}
        for batch in _batches(records):
            lengths = np.array([len(each.actions) for each in batch])
            symbols, statuses = self._replay(batch, lengths, boards, known)
            verdicts = [self._verdict(each, boards, known, detail) for each in batch]
            statuses[np.cumsum(lengths + 1) - 1] = verdicts
            packed = _packed(symbols, statuses, lengths + 1)
            boards.batches.append({"first": len(boards.slots), **packed})
            boards.slots |= {each.number: n for n, each in enumerate(batch, len(boards.slots))}
            boards.size += sum(len(text) for _, text in packed.values())
            work += len(symbols) * (1 if game.compiled else _PLAIN_WORK)
            spent = work + pictures.drawn * _DRAWING_WORK
            if boards.size + pictures.images.size > MOST_BYTES or spent > _MOST_WORK:
                break
        return boards

    def _replay(
        self, batch: list[GameRecord], lengths: Array, boards: Boards, known: dict[Any, int]
    ) -> tuple[Array, Array]:
        """Each position's symbols and caption, game after game."""
        game, starts = self._game, np.cumsum(lengths + 1) - lengths - 1
        lasts = np.concatenate([part for each in batch for part in ([-1], each.actions)])
        seeds = np.array([each.games.outcomes["seed"][each.place] for each in batch])
        openings = np.array([each.games.openings[each.place] for each in batch])
        seatings = np.array([_first_seats(each.seated) for each in batch])
        live, forfeit_steps = LiveGames(game, seeds, seeds), _forfeit_steps(game, batch)
        symbols = np.zeros((len(lasts), len(boards.cells)), np.uint16)
        statuses = np.zeros(len(lasts), np.int64)

        def moment(row: int, last: int) -> Moment:
            self._one.states[0] = live.states[row]
            labels = _stand_ins(batch[row].seated, game)
            return Moment(self._one, labels, int(openings[row]), action=None if last < 0 else last)

        for step in range(lengths.max() + 1):
            rows = np.flatnonzero(lengths >= step)
            places = starts[rows] + step
            if step:
                moving, _ = live.batch_among(rows.copy(), ANY_SEAT, 0)
                if len(moving) < len(rows) or not live.play(moving, lasts[places]).all():
                    raise ArenaError(f"the stored action at step {step} cannot be played")
            eliminate_culprits(live, forfeit_steps)
            numbers = np.zeros((len(rows), len(boards.cells)), np.uint16)
            live.run(self._describe_all, rows, lasts[places], numbers)
            if not boards.batches and step < _CHECKED_MOVES:
                self.pictures.learn(moment(rows[0], int(lasts[places[0]])), numbers[0])
            for index in np.flatnonzero(~self.pictures.symbols(numbers).all(axis=1)):
                if not self.pictures.symbols(numbers[index]).all():
                    last = int(lasts[places[index]])
                    self.pictures.learn(moment(rows[index], last), numbers[index])
            symbols[places] = self.pictures.symbols(numbers)

            mover, scores = live.column("player"), live.column("score")
            facts = np.column_stack([openings, mover, seatings, scores])[rows].astype(np.float64)
            keys = [(step, key) for key in facts.view(f"V{facts[0].nbytes}").ravel().tolist()]
            for key, row in dict(zip(keys, rows.tolist(), strict=True)).items():
                if key not in known:
                    known[key] = boards.caption(captions.status(moment(row, -1)), scores[row])
            statuses[places] = [known[key] for key in keys]
        return symbols, statuses

    def _verdict(
        self,
        record: GameRecord,
        boards: Boards,
        known: dict[Any, int],
        detail: Callable[[Line], str],
    ) -> int:
        _, games, index, seated = record
        outcome, labels = games.outcomes[index], _stand_ins(seated, self._game)
        key = len(record.actions), outcome["scores"].tobytes(), int(outcome["ending"]), *labels
        if key in known and index not in games.forfeits:
            return known[key]
        line = games.line(index, seated, 0)
        nameless = PlayedLine(line, players=labels)
        nameless.team = self._game.rules.team
        known[key] = boards.caption(captions.verdict(nameless), line["scores"], detail(line))
        return known.pop(key) if index in games.forfeits else known[key]


def _kernel_for(describe: Callable[[State, int, Array], None]) -> Callable[..., None]:
    @kernel
    def describe_all(game: Game, states: States, rows: Array, lasts: Array, out: Array) -> None:
        for index in range(len(rows)):
            describe(states[rows[index]], int(lasts[index]), out[index])

    return describe_all


def _batches(records: Iterable[GameRecord]) -> Iterator[list[GameRecord]]:
    batch, positions = [], 0
    for record in records:
        batch.append(record)
        positions += len(record.actions) + 1
        if positions >= _BATCH_POSITIONS:
            yield batch
            batch, positions = [], 0
    if batch:
        yield batch


def _first_seats(seated: list[str]) -> list[int]:
    return list(map(seated.index, seated))


def _stand_ins(seated: list[str], game: Game) -> list[str]:
    return [f"{{{seat}}}" for seat in _first_seats(seated)] * (game.players // len(seated))


def _forfeit_steps(game: Game, batch: list[GameRecord]) -> Array:
    steps = np.full((len(batch), game.players), NEVER)
    for row, record in enumerate(batch if plays_on(game) else ()):
        for forfeit in record.games.forfeits.get(record.place, ()):
            steps[row, forfeit.seat] = forfeit.step
    return steps


def _packed(symbols: Array, statuses: Array, frames: Array) -> dict[str, tuple[int, str]]:
    """Changes are placed by the gaps between them. A game starts from symbol 1 in every cell."""
    before = np.roll(symbols, 1, axis=0)
    before[np.cumsum(frames) - frames] = 1
    changes = np.flatnonzero(symbols != before)
    columns = {"gaps": np.diff(changes, prepend=0), "symbols": symbols.ravel()[changes]}
    columns |= {"captions": statuses, "frames": frames}
    return {name: _deflated(column) for name, column in columns.items()}


def _deflated(numbers: Array) -> tuple[int, str]:
    """The bytes in each number, and the numbers compressed, in base 64."""
    narrow = numbers.astype(np.min_scalar_type(numbers.max(initial=0)).newbyteorder("<"))
    return narrow.itemsize, base64.b64encode(zlib.compress(narrow.tobytes())).decode()
