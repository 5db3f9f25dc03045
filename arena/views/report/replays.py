"""Decides which games a page holds: all of a board game's, or else a choice, as frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest
from typing import NamedTuple

from arena.engine.game import Game
from arena.errors import ArenaError
from arena.results.mistakes import mistakes_in
from arena.store.blocks import Block
from arena.store.run import Run
from arena.store.runs import Store
from arena.terminal import notice_once
from arena.views.moments import Line, stored_moments
from arena.views.painter import Painter
from arena.views.report.boards import LONGEST_GAME, BoardPacker, Boards, GameRecord
from arena.views.report.details import RunDetails
from arena.views.report.frames import Replay, ReplayRenderer
from arena.views.report.images import pixels_of, poster
from arena.views.report.picks import Pick, a_win_and_a_loss_each, choose_replays
from arena.views.report.standings import Ranking

_USUAL_PICKS, _PRIVATE_PICKS = 40, 10


class Mark(NamedTuple):
    """A mistake, as `mistakes.js` reads it."""

    move: int
    seat: int
    words: str
    losing: bool
    frame: int | None
    """The index of the frame after the move, or None if that frame is left out."""


@dataclass(frozen=True)
class Replays:
    chosen: int = 0
    """How many games were picked. Those that fit are `shown`."""
    shown: list[tuple[Pick, Replay]] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    canvas: tuple[int, int] | None = None
    problem: str = ""
    """Why there are none."""
    boards: Boards | None = None
    mistakes: dict[str, list[Mark]] = field(default_factory=dict)
    """By the game's id."""

    @property
    def held(self) -> int:
        return len(self.boards.slots if self.boards else self.shown)


class ReplayMaker:
    def __init__(
        self,
        store: Store,
        run: Run,
        details: RunDetails,
        ranking: Ranking,
        load_game: Callable[[], Game],
    ) -> None:
        self._store, self._run, self._details, self._ranking = store, run, details, ranking
        self._load_game = load_game
        self._placements = store.placements(run)
        self._packer: BoardPacker | None = None
        self._board_fits = max(details.lengths) <= LONGEST_GAME

    def make(self, most: int | None, agent: int | None, detail: Callable[[Line], str]) -> Replays:
        """Of all the games, or of one agent's. `detail` is what may be said of a forfeit.

        The rest of a report needs no rules, so it outlives a game that has changed or fails.
        """
        usual = _USUAL_PICKS if agent is None else _PRIVATE_PICKS
        count, rated = usual if most is None else most, self._run.rank != "score"
        picks = choose_replays(self._details, self._ranking, count, rated, agent)
        if not picks or self._run.game.judged:
            return Replays()
        try:
            if most is not None:
                return self._marked(self._as_frames(picks, [], most, detail))
            if as_boards := self._as_boards(picks, agent, detail):
                return self._marked(as_boards)
            needed = a_win_and_a_loss_each(self._details, self._ranking, agent)
            return self._marked(self._as_frames(picks, needed, count, detail))
        except ArenaError as error:
            return Replays(len(picks), problem=str(error))

    @cached_property
    def _game(self) -> Game:
        return self._load_game()

    def _as_frames(
        self, picks: list[Pick], needed: list[Pick], room: int, detail: Callable[[Line], str]
    ) -> Replays:
        """Those `needed` are drawn first, and shown last."""
        numbers = list(dict.fromkeys(pick.number for pick in (*needed, *picks)))
        lines, renderer = self._lines(numbers), ReplayRenderer(self._game)
        drawn = renderer.render_all(
            [lines[n] for n in numbers], max(room, len(needed)), len(needed)
        )
        replays = dict(zip(numbers, drawn, strict=False))
        for replay in drawn:
            replay.detail = detail(replay.line)
        shown = [(p, replays.pop(p.number)) for p in (*picks, *needed) if p.number in replays]
        return Replays(len(numbers), shown, renderer.images.images, renderer.canvas)

    def _as_boards(
        self, picks: list[Pick], agent: int | None, detail: Callable[[Line], str]
    ) -> Replays | None:
        game, numbers = self._game, [pick.number for pick in picks]
        if game.rules.board is None or not self._board_fits:
            return None
        listings = self._details.listings.items()
        listed = [each.numbers for group, each in listings if agent is None or agent in group]
        # Every group's first games come first, in case not all fit.
        in_turn = (n for n in chain.from_iterable(zip_longest(*listed)) if n is not None)
        wanted = list(dict.fromkeys(chain(numbers, in_turn)))
        records = self._records(wanted)
        try:
            packer = self._packer = self._packer or BoardPacker(game, game.rules.board)
            boards = packer.pack((records[number] for number in wanted), detail)
        except ArenaError as error:
            self._board_fits = False
            notice_once(f"The `board` of {game.name} is not used, so few games are held: {error}.")
            return None
        lines, painter, shown = self._lines(numbers), Painter(game), []
        for pick in (each for each in picks if each.number in boards.slots):
            *_, end = stored_moments(game, lines[pick.number])
            line, picture = end.line or lines[pick.number], poster(pixels_of(painter.scene(end)))
            shown.append((pick, Replay(line, boards.seconds_per_frame, poster=picture)))
        return Replays(
            len(picks), shown, packer.pictures.images.images, game.rules.canvas, boards=boards
        )

    def _marked(self, replays: Replays) -> Replays:
        """With the mistakes of the games that it holds, and of no others."""
        drawn = {pick.number: replay for pick, replay in replays.shown}
        held = list(replays.boards.slots if replays.boards else drawn)
        marks: dict[str, list[Mark]] = {}
        for first, block, indices in self._blocks(held) if self._details.solved else ():
            for index in sorted(indices):
                for each in mistakes_in(self._details.solved, block, index):
                    move, words = each.ply + 1, each.words(self._game._action_names)
                    frame = move if replays.boards else drawn[first + index].frame_at.get(move)
                    mark = Mark(move, each.seat, words, each.losing, frame)
                    marks.setdefault(block.line(self._run, index)["id"], []).append(mark)
        return replace(replays, mistakes=marks)

    def _lines(self, numbers: list[int]) -> dict[int, Line]:
        return {
            first + index: block.line(self._run, index)
            for first, block, indices in self._blocks(numbers)
            for index in indices
        }

    def _records(self, numbers: list[int]) -> dict[int, GameRecord]:
        return {
            first + index: GameRecord(
                first + index, block.games, index, self._run.seated(block.group, index)
            )
            for first, block, indices in self._blocks(numbers)
            for index in indices
        }

    def _blocks(self, numbers: list[int]) -> Iterator[tuple[int, Block, list[int]]]:
        """Those that hold these games, each with its first number and the games' places in it."""
        wanted = set(numbers)
        for placement in self._placements:
            first = placement.first_number
            if indices := [number - first for number in wanted.intersection(placement.numbers)]:
                yield first, self._store.block(self._run, placement), indices
