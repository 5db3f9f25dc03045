"""One episode of a real environment, played as `env.run` would play it."""

import contextlib
import json
import random
import reprlib
import weakref
from collections.abc import Iterator
from typing import Any, ClassVar

from .link import registered, seed_globals, to_json

_SEED_KEYS = ("seed", "randomSeed")
_FAILURES = ("INVALID", "ERROR", "TIMEOUT")
_INVALID = "Invalid Action: "
_OWN_ERROR = -2  # What an open_spiel agent submits to say that it has failed.
_PLACEHOLDER = "the replay goes here"


class Episode:
    _drawing: ClassVar["weakref.WeakSet[Episode]"] = weakref.WeakSet()
    """The one whose chance is in the global generators, if it still lives."""
    _generators: tuple[Any, Any]
    """Their states, while another episode has them."""

    def __init__(
        self, kaggle: Any, name: str, players: int, configuration: dict[str, Any], seed: int
    ) -> None:
        self._kaggle, self._seed = kaggle, seed
        self._take_generators()
        parts = registered(kaggle, name)
        scope = getattr(parts["interpreter"], "__globals__", {})
        for key, value in scope.items():
            if isinstance(value, random.SystemRandom):  # As in mab. No seed could decide it.
                scope[key] = random
        seed_globals(seed)
        keys = parts["specification"].get("configuration", ())
        self.env = kaggle.make(
            name, {key: seed for key in _SEED_KEYS if key in keys} | configuration
        )
        self.env.reset(players)  # `make` has reset it once, and `run` does so again.
        self._fouls: list[str | None] = [None] * players
        self._bystanders: set[int] = set()
        self._remarks: list[str] = []
        self.env.debug_print = self._remarks.append

    def _take_generators(self) -> None:
        for other in self._drawing:
            other._generators = _generators()
        self._drawing.clear()
        self._drawing.add(self)

    def step(self, actions: list[Any], failed: list[int]) -> dict[str, Any]:
        """The `failed` seats raise whenever it is their turn, so they are never asked again."""
        if self not in self._drawing:
            self._take_generators()
            _set_generators(self._generators)
        while True:
            asked = self._active()
            for seat in asked.intersection(failed):
                actions[seat] = RuntimeError("the seat has forfeited")
            self._remarks.clear()
            self.env.step(actions)
            if all(agent.status == "ERROR" for agent in self.env.state):
                # As open_spiel does, to void a game in which one seat has failed.
                culprits = {seat for seat in asked if _is_error(actions[seat])} or asked
                self._bystanders = set(range(len(actions))) - culprits
            for seat, agent in enumerate(self.env.state):
                # Noted now, as an environment may call every seat DONE in the end.
                if agent.status in _FAILURES and not (
                    self._fouls[seat] or seat in self._bystanders
                ):
                    self._fouls[seat] = self._explain(agent, actions[seat])
            if self.env.done or self._active().difference(failed):
                return self.look(failed)
            actions = [None] * len(actions)

    def _active(self) -> set[int]:
        return {seat for seat, agent in enumerate(self.env.state) if agent.status == "ACTIVE"}

    def _explain(self, agent: Any, action: Any) -> str:
        # Only a remark's first line says what is wrong. One with more is some seat's schema error.
        schema_error, _ = self._kaggle.utils.process_schema(self.env.specification.action, action)
        remarks = [each for each in self._remarks if not (_INVALID in each and "\n" in each)]
        said = schema_error.partition("\n")[0] if schema_error else "; ".join(remarks)
        said = said.replace(_INVALID, "") or (to_json(agent.info) if agent.get("info") else "")
        what = f"returned {reprlib.repr(action)} at step {len(self.env.steps) - 2}"
        return f"{what}, and the environment marked it {agent.status}{said and ': '}{said[:500]}"

    def look(self, failed: list[int] | tuple[()] = ()) -> dict[str, Any]:
        """The latest step. A seat that is not to act has no observation."""
        env, asked = self.env, self._active().difference(failed)
        rewards = [agent.reward for agent in env.state]
        unpaid = "the environment left it with no reward" if env.done else None
        return {
            "observations": [self._seen(s) if s in asked else None for s in range(len(rewards))],
            "configuration": env.configuration,
            "rewards": rewards,
            "fouls": [
                foul or (unpaid if rewards[seat] is None and seat not in self._bystanders else None)
                for seat, foul in enumerate(self._fouls)
            ],
            "steps": len(env.steps) - 1,
        }

    def _seen(self, seat: int) -> dict[str, Any]:
        first, own = (self.env.state[each]["observation"] for each in (0, seat))
        return _visible(own, first, self.env.specification.observation)

    def figures(self) -> dict[str, float]:
        """The numbers, and the lengths of the lists, that the first seat sees."""
        seen = json.loads(to_json(self._seen(0)))
        return {
            key: len(value) if isinstance(value, list) else value
            for key, value in seen.items()
            if type(value) in (int, float, list)
        }

    def text(self) -> str:
        try:
            with _generators_kept():
                return str(self.env.render(mode="ansi") or "")
        except Exception as error:  # As rps's does after an invalid action. The game is sound.
            return f"The environment cannot render this step: {error!r}"

    def html(self, names: list[str]) -> str:
        """Kaggle would put the replay in a script as it is, where "</script>" ends it."""
        core, env = self._kaggle.core, self.env
        get_player = core.get_player

        def get_safe_player(replay: Any, renderer: Any) -> str:
            page = get_player(_PLACEHOLDER, renderer)
            return page.replace(to_json(_PLACEHOLDER), to_json(replay).replace("<", r"\u003c"))

        env.id, env.info["TeamNames"] = str(self._seed), names
        agents = [{"index": seat, "name": name} for seat, name in enumerate(names)]
        core.get_player = get_safe_player
        try:
            with _generators_kept():
                return env.render(mode="html", agents=agents, controls=True, playing=True)
        finally:
            core.get_player = get_player


def _is_error(action: Any) -> bool:
    if isinstance(action, dict):
        return action.get("submission") == _OWN_ERROR
    return isinstance(action, BaseException)


def _visible(own: dict[str, Any], first: dict[str, Any], schemas: Any) -> dict[str, Any]:
    """A seat's fields, less the hidden ones, and with the first seat's shared ones."""
    seen = dict(own)
    for key, schema in schemas.items():
        if schema.get("hidden"):
            seen.pop(key, None)
        elif schema.get("shared"):
            seen[key] = first[key]
        elif isinstance(schema.get("properties"), dict) and isinstance(own.get(key), dict):
            seen[key] = _visible(own[key], first[key], schema["properties"])
    return seen


def _generators() -> tuple[Any, Any]:
    import numpy as np

    return random.getstate(), np.random.get_state()  # noqa: NPY002


def _set_generators(states: tuple[Any, Any]) -> None:
    import numpy as np

    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002


@contextlib.contextmanager
def _generators_kept() -> Iterator[None]:
    states = _generators()
    try:
        yield
    finally:
        _set_generators(states)
