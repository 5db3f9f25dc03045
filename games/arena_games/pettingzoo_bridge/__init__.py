"""PettingZoo's environments, turn-based and parallel, as games."""

import functools
from dataclasses import replace
from typing import Annotated, Any

import pettingzoo
from gymnasium.spaces import Dict, Space
from pydantic import Field

import arena
from arena_games.foreign import episodes, spaces
from arena_games.foreign.modules import own_files
from arena_games.foreign.options import constructor_options, parameter_names, refusal
from arena_games.pettingzoo_bridge.catalogue import find_specs, load_constructor
from arena_games.pettingzoo_bridge.rules import MASK, OBSERVATION, ParallelBridge, TurnsBridge
from arena_games.pettingzoo_bridge.scoring import counts_points

EPISODES_AT_ONCE = 64


def from_pettingzoo(
    id: str = "",
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)] = 10_000,
    parallel: bool | None = None,
    team: bool = False,
    **options: Any,
) -> arena.Rules:
    specs, owner = find_specs(id), f"pettingzoo:{id}"
    api = "parallel" if parallel or (parallel is None and "aec" not in specs) else "aec"
    pool, environment = _open(owner, specs, api, options)
    many = len(environment.possible_agents) > 2
    if parallel is None and many and api == "aec" and "parallel" in specs:
        api = "parallel"  # Taking turns, a later seat might see what the earlier ones did.
        pool, environment = _open(owner, specs, api, options)
    seats = list(environment.possible_agents)
    seen = _shared(owner, "observation", [environment.observation_space(seat) for seat in seats])
    masked = isinstance(seen, Dict) and MASK in seen.spaces
    paired = masked and seen.keys() == {OBSERVATION, MASK}
    observations = spaces.observations(owner, seen[OBSERVATION] if paired else seen)
    actions = spaces.actions(
        owner, _shared(owner, "action", [environment.action_space(seat) for seat in seats])
    )
    kind = ParallelBridge if api == "parallel" else TurnsBridge
    bridge = kind(pool, seats, observations, actions, masked, paired, team)
    drawable = "rgb_array" in environment.metadata.get("render_modes", ())
    rules = arena.Rules(
        players=len(seats),
        actions=actions.space,
        observation=observations.space,
        start=bridge.start,
        legal=bridge.legal,
        step=bridge.step,
        observe=bridge.observe,
        max_steps=max_steps,
        simultaneous=api == "parallel",
        team=team,
        # PettingZoo does not say which games have chance or secrets, so assume both.
        chance=True,
        copyable=False,
        batch_size=EPISODES_AT_ONCE,
        draw=episodes.draw if drawable else None,
        canvas=(560, 560),
        files=own_files(id, environment.unwrapped),
    )
    rivals = len(seats) > 1 and not team
    return replace(rules, rank="score") if rivals and counts_points(rules) else rules


def _open(
    owner: str, specs: dict[str, pettingzoo.EnvSpec], api: str, options: dict[str, Any]
) -> tuple[episodes.EnvironmentPool, Any]:
    """A pool of the environments, and one to look at."""
    if api not in specs:
        raise arena.InputError(f"{owner} is registered only as {min(specs)}; leave out `parallel`")
    own = parameter_names(from_pettingzoo)
    options = constructor_options(owner, load_constructor(owner, specs[api]), options, own)
    make = functools.partial(pettingzoo.make, api, specs[api], **options)
    # Nothing promises that a reset leaves no trace, so each game gets a new environment.
    pool = episodes.EnvironmentPool(owner, make, reuse=False)
    try:
        environment = pool.sample()
        if not environment.possible_agents:
            raise ValueError("it has no possible_agents")
    except Exception as error:
        raise refusal(owner, options, error) from error
    return pool, environment


def _shared(owner: str, kind: str, by_seat: list[Space[Any]]) -> Any:
    if any(space != by_seat[0] for space in by_seat):
        raise arena.InputError(f"{owner} has a different {kind} space for each seat")
    return by_seat[0]
