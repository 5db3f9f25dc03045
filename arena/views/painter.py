"""Paints a moment: the game's own drawing, between the players' names and a caption."""

import functools
import inspect
import math
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np
import pygame

from arena.engine.game import Game
from arena.engine.rules import Array
from arena.errors import InputError
from arena.terminal import printable
from arena.views import captions
from arena.views.moments import Moment

BACKGROUND, PANEL, INK, FAINT_INK = "#151a28", "#0e1220", "#eef2fb", "#8d99b8"
SEAT_COLOURS = (
    *("#f2555a", "#f7c548", "#4cc38a", "#52a9ff"),
    *("#b98aff", "#ff9a52", "#4fd6d6", "#f27bc4"),
)
HEADER, FOOTER, PADDING, LEAST_WIDTH = 48, 34, 16, 360
_CAPTION_SIZES = range(22, 13, -1)
_SEAT_WIDTH, _SEAT_HEIGHT = 170, 26  # The least room for one of many seats' name and score.

if not getattr(pygame, "IS_CE", False):  # Both install as `pygame`, and the later one wins.
    raise InputError(
        "plain pygame has replaced pygame-ce, which arena draws with; run: "
        "pip uninstall pygame, and then: pip install --force-reinstall pygame-ce"
    )


class Painter:
    def __init__(self, game: Game) -> None:
        self._game = game
        width, height = game.rules.canvas
        whole_width = max(width, LEAST_WIDTH)
        rows = math.ceil(game.group_size / (whole_width // _SEAT_WIDTH))
        self._columns = math.ceil(game.group_size / rows)
        header = max(HEADER, rows * _SEAT_HEIGHT + PADDING)
        self.size = whole_width, header + height + FOOTER
        self.canvas = pygame.Rect((whole_width - width) // 2, header, width, height)
        self._last_seen: pygame.Surface | None = None

    def paint(self, moment: Moment, caption: str = "", pointed: Any = None) -> pygame.Surface:
        """While the position is concealed, the viewer's last one stays."""
        picture = pygame.Surface(self.size)
        picture.fill(PANEL)
        if not moment.concealed:
            self._last_seen = self.scene(moment, pointed)
        elif moment.steps == 0:
            self._last_seen = None
        if self._last_seen:
            picture.blit(self._last_seen, self.canvas)
        if self._game.group_size == 1:
            self._paint_team(picture, moment)
        elif self._game.group_size == 2:
            self._paint_rivals(picture, moment)
        else:
            self._paint_seats(picture, moment)
        ink, width = INK if moment.line else FAINT_INK, self.size[0]
        words = _caption(caption or captions.status(moment), ink, width - PADDING)
        picture.blit(words, words.get_rect(center=(width // 2, self.canvas.bottom + FOOTER // 2)))
        return picture

    def _paint_team(self, picture: pygame.Surface, moment: Moment) -> None:
        """Or a lone player. A person in a team is shown the colour of their seat."""
        width, middle, left = self.size[0], HEADER // 2, PADDING
        labels = moment.labels
        if moment.viewer is not None and self._game.players > 1:
            pygame.draw.aacircle(picture, SEAT_COLOURS[moment.viewer], (PADDING + 8, middle), 8)
            labels, left = [labels[moment.viewer], *labels], PADDING + 24
        score = text_line(captions.score_text(moment.scores[0]), 34, SEAT_COLOURS[1], width / 2)
        room = width - left - 2 * PADDING - score.width
        name = text_line(captions.team_name(labels), 26, INK, room)
        picture.blit(name, name.get_rect(midleft=(left, middle)))
        picture.blit(score, score.get_rect(midright=(width - PADDING, middle)))

    def _paint_seats(self, picture: pygame.Surface, moment: Moment) -> None:
        rows = math.ceil(len(moment.labels) / self._columns)
        width = (self.size[0] - PADDING) // self._columns
        top = (self.canvas.top - rows * _SEAT_HEIGHT) // 2
        for seat, (label, points) in enumerate(zip(moment.labels, moment.scores, strict=True)):
            row, column = divmod(seat, self._columns)
            corner = PADDING // 2 + column * width, top + row * _SEAT_HEIGHT
            cell = pygame.Rect(corner, (width, _SEAT_HEIGHT)).inflate(-6, -4)
            pygame.draw.rect(picture, BACKGROUND, cell, border_radius=6)
            pygame.draw.aacircle(picture, SEAT_COLOURS[seat], (cell.left + 12, cell.centery), 6)
            score = text_line(captions.score_text(points), 22, SEAT_COLOURS[seat], width / 2)
            name = text_line(label, 22, _ink(moment, seat), cell.width - 40 - score.width)
            picture.blit(name, name.get_rect(midleft=(cell.left + 24, cell.centery)))
            picture.blit(score, score.get_rect(midright=(cell.right - 8, cell.centery)))

    def _paint_rivals(self, picture: pygame.Surface, moment: Moment) -> None:
        width, middle = self.size[0], HEADER // 2
        score = text_line(" : ".join(map(captions.score_text, moment.scores)), 24, INK, width / 3)
        picture.blit(score, score.get_rect(center=(width // 2, middle)))
        room, inset = (width - score.width) / 2 - 3 * PADDING, PADDING + 24
        for seat, label in enumerate(moment.labels):
            name = text_line(label, 26, _ink(moment, seat), room)
            left = inset if seat == 0 else width - inset - name.width
            picture.blit(name, name.get_rect(midleft=(left, middle)))
            dot = PADDING + 8 if seat == 0 else width - PADDING - 8
            pygame.draw.aacircle(picture, SEAT_COLOURS[seat], (dot, middle), 8)

    def scene(self, moment: Moment, pointed: Any = None) -> pygame.Surface:
        """The position alone, with no names and no caption."""
        scene = pygame.Surface(self.canvas.size)
        scene.fill(BACKGROUND)
        rules = self._game.rules
        if rules.draw is None:
            if rules.text is None and (image := _as_image(moment.observation())) is not None:
                place = image.get_rect().fit(scene.get_rect())
                scene.blit(pygame.transform.scale(image, place.size), place)
            else:
                _paint_monospaced(captions.position_text(moment), scene)
            return scene
        try:
            draw, wanted = self._drawing
            offered = {"last": moment.last, "pointed": pointed}
            draw(moment.state, scene, **{name: offered[name] for name in offered.keys() & wanted})
        except Exception as error:
            raise self._game.fault(error) from error
        return scene

    @functools.cached_property
    def _drawing(self) -> tuple[Callable[..., None], set[str]]:
        """The game's `draw`, and the names of its parameters."""
        pygame.font.init()
        target: Any = self._game.rules.draw
        draw = pkgutil.resolve_name(target) if isinstance(target, str) else target
        return draw, set(inspect.signature(draw).parameters)


def _ink(moment: Moment, seat: int) -> str:
    """A name is faint while its seat waits, or has no part in the tick."""
    if moment.to_move is None:
        return INK
    moves = (
        moment.state["acting"][seat] if moment.game.rules.simultaneous else moment.to_move == seat
    )
    return INK if moves else FAINT_INK


def _large_font(size: int) -> pygame.font.Font:
    """Text is set at twice its size and halved, because small sizes space letters unevenly."""
    pygame.font.init()
    return pygame.font.Font(None, 2 * size)


def paragraph(text: str, size: int, colour: str, room: int = 0) -> pygame.Surface:
    """Centred lines, wrapped if there is a limit to the room."""
    face = _large_font(size)
    face.align = pygame.FONT_CENTER
    large = face.render(text or " ", True, colour, wraplength=2 * room)
    return pygame.transform.smoothscale_by(large, 0.5)


@functools.lru_cache(maxsize=512)
def text_line(text: str, size: int, colour: str, room: float = float("inf")) -> pygame.Surface:
    """One line of text, shortened to fit."""
    face = _large_font(size)
    whole = text = " ".join(printable(text[:200]).splitlines())
    while whole and face.size(text)[0] > 2 * room:
        whole = whole[:-1]
        text = whole + "…"
    return paragraph(text, size, colour)


def _caption(text: str, colour: str, room: int) -> pygame.Surface:
    """In smaller type if need be, and then without the middle, since the end gives the result."""
    text = " ".join(printable(text).splitlines())
    for size in _CAPTION_SIZES:
        if (words := text_line(text, size, colour)).width <= room:
            return words
    for kept in range(min(len(text), 150), 0, -1):
        words = text_line(f"{text[: kept // 3]}…{text[kept // 3 - kept :]}", size, colour)
        if words.width <= room:
            break
    return words


def _as_image(observation: Array) -> pygame.Surface | None:
    """An observation that looks like a grey or colour picture, with its channels on either side."""
    if getattr(observation, "dtype", None) != np.uint8 or observation.ndim not in (2, 3):
        return None
    pixels = np.atleast_3d(observation)
    if pixels.shape[0] in (1, 3):
        pixels = np.moveaxis(pixels, 0, -1)
    if pixels.shape[2] not in (1, 3) or min(pixels.shape[:2]) < 16:
        return None
    return pygame.surfarray.make_surface(pixels.repeat(3 // pixels.shape[2], 2).swapaxes(0, 1))


def _paint_monospaced(text: str, scene: pygame.Surface) -> None:
    """A character to a cell, since pygame's own font is not of fixed width."""
    lines = text.expandtabs().splitlines() or [""]
    cols, area = max(1, *map(len, lines)), scene.get_rect().inflate(-2 * PADDING, -2 * PADDING)
    height = max(6, int(min(area.height / len(lines), area.width / cols / 0.6, 56)))
    width = 0.6 * height
    left, top = area.centerx - cols * width / 2, area.centery - len(lines) * height / 2
    for row, line in enumerate(lines):
        for col, character in enumerate(line):
            glyph = text_line(character, height, INK)
            centre = left + (col + 0.5) * width, top + (row + 0.5) * height
            scene.blit(glyph, glyph.get_rect(center=centre))
