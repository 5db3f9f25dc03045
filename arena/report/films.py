"""Turns stored games into frames, within a budget that bounds both the file and the wait."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pygame

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.report.album import Album, Patch, poster
from arena.terminal import progress_bar
from arena.viewing import captions
from arena.viewing.moments import Line, Moment, stored_moments
from arena.viewing.pace import seconds_per_step
from arena.viewing.painter import Painter

# The budget is in bytes. Drawing and stepping take time instead, and are charged as if they did.
_LEAST_BUDGET, _BUDGET_PER_REPLAY = 6_000_000, 150_000
_LEAST_SHARE = 1_000_000  # What one replay may always take, so that long games are few, not stubs.
_FRAME_COST, _STEP_COST = 1500, 5
_LONGEST_SKIP = 200_000


@dataclass(frozen=True)
class Frame:
    caption: str
    scores: list[str]
    view: list[Patch] | str
    """What to paint over the frame before, or the game's text."""


@dataclass
class Film:
    line: Line
    frames: list[Frame] = field(default_factory=list)
    poster: str | None = None
    """The last picture, small."""
    cut: str = ""
    """Says which steps are left out."""

    @property
    def verdict(self) -> str:
        return captions.verdict(self.line)


class Studio:
    def __init__(self, game: Game) -> None:
        self.album = Album()
        self.seconds_per_step = seconds_per_step(game)
        self._game = game
        self._painter = None if game.rules.text and not game.rules.draw else Painter(game)
        self.canvas = game.rules.canvas if self._painter else None
        """The size of the pictures, or None for a game shown as text."""
        self._charges = 0
        self._shown: Array | None = None
        self._in_motion = False

    def film_all(self, lines: Sequence[Line]) -> list[Film]:
        """As many of these games as fit, in order."""
        budget = max(_LEAST_BUDGET, len(lines) * _BUDGET_PER_REPLAY)
        films: list[Film] = []
        with progress_bar() as bar:
            task = bar.add_task("Drawing replays", total=len(lines), status="")
            for line in lines:
                left = budget - self._spent
                if left < _LEAST_SHARE / 2:
                    break
                share = max(left / (len(lines) - len(films)), min(left, _LEAST_SHARE))
                films.append(self._film(line, share))
                bar.advance(task)
        return films

    @property
    def _spent(self) -> int:
        return self.album.size + self._charges

    def _film(self, line: Line, share: float) -> Film:
        """A game too long for its share loses its middle, since the end is where it was decided."""
        film, steps = Film(line), len(line["actions"])
        start_is_over = self._spent + share * 2 / 3
        skipped: range | None = None
        self._shown, self._in_motion = None, False
        for moment in stored_moments(self._game, line):
            if skipped is None and self._spent > start_is_over:
                skipped = range(moment.steps, steps - len(film.frames) // 2)
                if len(skipped) > _LONGEST_SKIP:
                    film.cut = f"Only the first {moment.steps:,} of {steps:,} steps are shown."
                    break
                if skipped:
                    film.cut = f"Steps {skipped[0]:,} to {skipped[-1]:,} are left out."
            if skipped and moment.steps in skipped:
                self._charges += _STEP_COST
            elif moment.line or moment.steps < steps:  # A forfeit's position comes twice.
                film.frames.append(self._frame(moment))
        if self._shown is not None:
            film.poster = poster(self._shown)
        self._charges += len(film.poster or "") + len(line["detail"])
        return film

    def _frame(self, moment: Moment) -> Frame:
        view = (
            self._paint(self._painter, moment) if self._painter else captions.position_text(moment)
        )
        self._charges += _FRAME_COST + len(view)
        scores = [captions.score_text(score) for score in moment.scores]
        return Frame(captions.status(moment), scores, view)

    def _paint(self, painter: Painter, moment: Moment) -> list[Patch]:
        scene = painter.scene(moment)
        pixels = np.frombuffer(pygame.image.tobytes(scene, "RGBX"), np.uint32)
        before, self._shown = self._shown, pixels.reshape(scene.height, scene.width)
        patches = None if before is None else self.album.patches(before, self._shown)
        was_in_motion, self._in_motion = self._in_motion, before is not None and patches is None
        if patches is not None:
            return patches
        return [self.album.whole(self._shown, was_in_motion and not moment.line)]
