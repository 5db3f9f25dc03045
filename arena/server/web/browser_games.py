"""Games between a visitor and a bot. They are not stored, and change no rating."""

import secrets
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from arena.engine.game import Game
from arena.engine.openings import padded
from arena.engine.referee import LabelledAgent
from arena.engine.seeds import secret_seed
from arena.errors import InputError
from arena.loading.agents import LoadedAgents
from arena.loading.recipes import Entrant
from arena.server.ladder import Ladder
from arena.server.uploads import TooOften
from arena.views import captions
from arena.views.moments import Moment, Person, live_moments, seen_from
from arena.views.painter import Painter
from arena.views.report.images import ImageSet, pixels_of

AT_ONCE, AT_ONCE_EACH, IDLE_SECONDS = 8, 4, 180
_HOUSE_SECONDS = 30.0  # For a move by an installed agent, which has no clock on the ladder.


def can_be_played(game: Game) -> bool:
    return game.discrete and game.group_size > 1 and not (game.rules.fps or game.rules.simultaneous)


class BrowserGames:
    def __init__(self, ladder: Ladder, game: Game) -> None:
        self._ladder, self._game = ladder, game
        self._games: dict[str, tuple[_BrowserGame, threading.Timer]] = {}
        self._lock = threading.RLock()

    def require_playable(self) -> None:
        if not can_be_played(self._game):
            raise HTTPException(404, "only a game of turns between rivals can be played here")

    def begin(self, entrant: Entrant, seat: int, client: str) -> Future[Response]:
        self.require_playable()
        if seat >= self._game.players:
            raise InputError(f"seat should be less than {self._game.players}")
        with self._lock:
            if sum(game.client == client for game, _ in self._games.values()) >= AT_ONCE_EACH:
                raise TooOften(f"the limit is {AT_ONCE_EACH} games at once from one address")
            if len(self._games) >= AT_ONCE:
                raise TooOften(f"all {AT_ONCE} boards are in use; try again in a minute")
            game = _BrowserGame(self._ladder, self._game, client)
            return self._ask(game, game.thread.submit(game.begin, entrant, seat))

    def move(self, key: str, action: int | None, click: tuple[int, int] | None) -> Future[Response]:
        with self._lock:
            if key not in self._games:
                raise HTTPException(404, "this game is over, or was left for too long")
            game, timer = self._games[key]
            timer.cancel()
            return self._ask(game, game.thread.submit(game.move, action, click))

    def end(self, key: str) -> None:
        with self._lock:
            if found := self._games.pop(key, None):
                found[1].cancel()
                found[0].thread.submit(found[0].close)
                found[0].thread.shutdown(wait=False)

    def close(self) -> None:
        for key in list(self._games):
            self.end(key)

    def _ask(self, game: "_BrowserGame", answer: Future[Response]) -> Future[Response]:
        timer = threading.Timer(IDLE_SECONDS, self.end, [game.key])
        timer.daemon = True
        timer.start()
        self._games[game.key] = game, timer
        answer.add_done_callback(lambda _: None if game.goes_on else self.end(game.key))
        return answer


class _BrowserGame:
    """Only its own thread touches it, so a slow bot holds up no other game."""

    def __init__(self, ladder: Ladder, game: Game, client: str) -> None:
        self.client, self.key, self.goes_on = client, secrets.token_hex(16), False
        self.thread = ThreadPoolExecutor(1)
        self._game, self._limits = game, ladder.run.limits
        self._loaded, self._person = LoadedAgents(game), Person(game)

    def begin(self, entrant: Entrant, seat: int) -> Response:
        game, limits = self._game, self._limits
        if entrant.recipe.in_process:
            entrant, limits = entrant.isolated(), replace(limits, move_time=_HOUSE_SECONDS)
        seated = self._loaded.seated([entrant] * (game.players - 1), limits)
        seated.insert(seat, LabelledAgent("you", self._person))
        moments = live_moments(game, seated, secret_seed(), 0, padded([[]])[0])
        self._moments, self._painter = seen_from(seat, moments), Painter(game)
        return self._step()

    def move(self, action: int | None, click: tuple[int, int] | None) -> Response:
        moment, on_click = self._moment, self._game.rules.click
        if self.goes_on and moment.to_move == moment.viewer:
            width, height = self._game.rules.canvas
            if click and on_click and click[0] < width and click[1] < height:
                action = on_click(moment.state, *click)
            if action is None or not moment.allows(action):
                return self._shown(moment)
            self._person.choice = action
        return self._step() if self.goes_on else self._shown(moment)

    def close(self) -> None:
        self._loaded.close()

    def _step(self) -> Response:
        self.goes_on = False
        self._moment = next(self._moments)
        self.goes_on = not self._moment.line
        return self._shown(self._moment)

    def _shown(self, moment: Moment) -> Response:
        yours, images = moment.to_move == moment.viewer, ImageSet()
        if moment.has_picture:
            images.whole(pixels_of(self._painter.scene(moment)), in_motion=False)
        has_text = moment.has_picture and self._game.rules.text
        return JSONResponse(
            {
                "key": self.key,
                "players": moment.labels,
                "scores": [captions.score_text(score) for score in moment.scores],
                "image": next(iter(images.images), None),
                "text": captions.position_text(moment) if has_text else "",
                "caption": captions.status(moment),
                "legal": moment.legal().nonzero()[0].tolist() if yours else [],
                "waits": yours,
                "over": not self.goes_on,
            }
        )
