"""Draws the chosen games as frames, within a budget that bounds both the file and the wait."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.terminal import progress_bar
from arena.views import captions
from arena.views.display import seconds_per_step
from arena.views.moments import Line, Moment, stored_moments, whole_ticks
from arena.views.painter import Painter
from arena.views.report.images import ImageSet, Patch, pixels_of, poster

# The budget is in bytes. Drawing and stepping take time instead, and are charged as if they did.
_LEAST_BUDGET, _BUDGET_PER_REPLAY = 6_000_000, 150_000
_LEAST_SHARE, _MOST_SHARE = 900_000, 2_000_000  # Of one game. Few whole ones beat many cut.
_FRAME_COST, _STEP_COST = 1500, 5
_LONGEST_SKIP = 200_000
_VIDEO_RATE = 15  # Frames a second. A faster game is shown as a video, and may leave out steps.
_SHORT_GAME = 150  # Steps. No more than this are all shown, however fast.


@dataclass(frozen=True)
class Frame:
    caption: str
    scores: list[str]
    view: list[Patch] | str
    """What to paint over the frame before, or the game's text."""


@dataclass
class Replay:
    line: Line
    seconds_per_frame: float
    frames: list[Frame] = field(default_factory=list)
    frame_at: dict[int, int] = field(default_factory=dict)
    """By the steps played, the index of each frame."""
    poster: str | None = None
    """The last picture, small."""
    gaps: list[str] = field(default_factory=list)
    """The steps that are left out, in words."""
    detail: str = ""
    """What the page may say of its forfeit."""

    @property
    def verdict(self) -> str:
        return captions.verdict(self.line)

    def for_script(self) -> dict[str, Any]:
        """What `player.js` takes."""
        return {
            "players": self.line["players"],
            "detail": self.detail,
            "gaps": self.gaps,
            "secondsPerFrame": self.seconds_per_frame,
            "frames": [vars(frame) for frame in self.frames],
        }


class ReplayRenderer:
    def __init__(self, game: Game) -> None:
        self.images = ImageSet()
        self._period = seconds_per_step(game)
        self._game = game
        self._painter = None if game.rules.text and not game.rules.draw else Painter(game)
        self.canvas = game.rules.canvas if self._painter else None
        """The size of the pictures, or None for a game shown as text."""
        self._stride = max(1, round(1 / self._period / _VIDEO_RATE))
        self._charges = 0
        self._shown: Array | None = None
        self._wholes_in_a_row = 0

    def render_all(self, lines: Sequence[Line], asked: int, needed: int) -> list[Replay]:
        """The first `needed` games, and as many more as fit. `asked` decides the room."""
        budget = max(_LEAST_BUDGET, asked * _BUDGET_PER_REPLAY)
        replays: list[Replay] = []
        with progress_bar() as bar:
            task = bar.add_task("Drawing replays", total=len(lines), status="")
            for line in lines:
                left = budget - self._spent
                share = min(max(left / 3, _LEAST_SHARE), _MOST_SHARE, left)
                if (waiting := needed - len(replays)) > 0:
                    share = max(min(share, left / waiting), _BUDGET_PER_REPLAY / 2)
                elif left < _LEAST_SHARE / 2:
                    break
                replays.append(self.render(line, share))
                bar.advance(task)
        return replays

    @property
    def _spent(self) -> int:
        return self.images.size + self._charges

    def render(self, line: Line, share: float = _MOST_SHARE) -> Replay:
        """A game too long for its share loses its middle, since the end is where it was decided."""
        steps = len(line["actions"])
        stride = 1 if steps <= _SHORT_GAME else self._stride
        replay = Replay(line, stride * self._period)
        # The second limit is for a game whose last frames cost much more than its first.
        limits = [self._spent + share * 2 / 3, self._spent + share * 5 / 4]
        resume, self._shown = 0, None
        for moment in whole_ticks(stored_moments(self._game, line)):
            if limits and moment.steps >= resume and self._spent > limits[0]:
                del limits[0]
                if steps - moment.steps > _LONGEST_SKIP:
                    replay.gaps.append(f"{moment.steps:,} to the end")
                    break
                resume = steps - moment.steps // 2 if limits else steps
                if resume > moment.steps:
                    replay.gaps.append(f"{moment.steps:,} to {resume - 1:,}")
            # The last position waits for the moment with the verdict.
            if moment.line or (resume <= moment.steps < steps and moment.elapsed % stride == 0):
                replay.frame_at[moment.steps] = len(replay.frames)
                replay.frames.append(self._frame(moment))
                replay.line = moment.line or line
        if self._shown is not None:
            replay.poster = poster(self._shown)
        self._charges += moment.steps * _STEP_COST + len(replay.poster or "") + len(line["detail"])
        return replay

    def _frame(self, moment: Moment) -> Frame:
        painter = self._painter
        view = self._paint(painter, moment) if painter else captions.position_text(moment)
        self._charges += _FRAME_COST + len(view)
        scores = [captions.score_text(score) for score in moment.scores]
        return Frame(captions.status(moment), scores, view)

    def _paint(self, painter: Painter, moment: Moment) -> list[Patch]:
        before, self._shown = self._shown, pixels_of(painter.scene(moment))
        patches = None
        if before is not None and self._stride == 1:
            patches = self.images.patches(before, self._shown)
        if patches is not None:
            self._wholes_in_a_row = 0
            return patches
        self._wholes_in_a_row = 0 if before is None else self._wholes_in_a_row + 1
        in_motion = self._wholes_in_a_row > 1 and not moment.line
        return [self.images.whole(self._shown, in_motion)]
