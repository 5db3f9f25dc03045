"""The game, whose state is a handle on an episode in the server and that episode's last step."""

import reprlib
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import arena
from arena_games.kaggle_bridge.client import EnvironmentFailure, Server

# Some viewers put a name into HTML as it is, and others would show an entity as it is.
_LOOK_ALIKES = str.maketrans("<>&\"'", "\u2039\u203a\uff06\u201d\u2019")


class Episode:
    """The server keeps its every step until this is dropped."""

    def __init__(self, server: Server, setup: Mapping[str, Any], seed: int) -> None:
        self._server = server
        self._key = server.ask("begin", **setup, seed=seed)
        weakref.finalize(self, server.dropped.append, self._key)

    def ask(self, request: str, **arguments: Any) -> Any:
        return self._server.ask(request, episode=self._key, **arguments)


def start(server: Server, setup: Mapping[str, Any], state: arena.State) -> None:
    state["episode"] = Episode(server, setup, state["seed"] % 2**31)
    state["eliminated"] = []
    _take(state, state["episode"].ask("look"))
    state["figures"] = state["episode"].ask("figures")


def step(state: arena.State, actions: list[Any]) -> None:
    try:
        latest = state["episode"].ask("step", actions=actions, failed=state["eliminated"])
    except EnvironmentFailure as error:  # Some raise on an action that their schema lets through.
        given = ", ".join(map(reprlib.repr, actions))
        at = f"at step {state['latest']['steps']}, where the seats' actions were {given}"
        raise EnvironmentFailure(f"{error} {at}") from error
    _take(state, latest)


def _take(state: arena.State, latest: dict[str, Any]) -> None:
    state["latest"] = latest
    state["acting"][:] = [each is not None for each in latest["observations"]]
    state["score"][:] = [reward or 0 for reward in latest["rewards"]]
    state["done"] = not state["acting"].any()


def observe(state: arena.State, out: Any) -> None:
    latest = state["latest"]
    out["observation"] = latest["observations"][state["player"]]
    out["configuration"] = latest["configuration"]


def eliminate(state: arena.State) -> None:
    state["eliminated"].append(int(state["player"]))


def fouls(state: arena.State) -> dict[int, str]:
    return {seat: why for seat, why in enumerate(state["latest"]["fouls"]) if why}


def stats(varying: Sequence[str], state: arena.State) -> dict[str, float]:
    figures = {name: value for name, value in state["figures"].items() if name in varying}
    return figures | {"steps": state["latest"]["steps"]}


def text(state: arena.State) -> str:
    return state["episode"].ask("text")


def html(state: arena.State, labels: Sequence[str]) -> str:
    return state["episode"].ask("html", names=[each.translate(_LOOK_ALIKES) for each in labels])
