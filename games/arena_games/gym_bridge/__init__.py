"""Any Gymnasium environment as a one-player game."""

import functools
from typing import Annotated, Any

import gymnasium
from gymnasium.spaces import Discrete
from pydantic import Field

import arena
from arena_games.foreign import episodes, spaces
from arena_games.foreign.modules import own_files
from arena_games.foreign.options import constructor_options, parameter_names, refusal
from arena_games.gym_bridge.catalogue import find_spec, load_creator
from arena_games.gym_bridge.goals import find_goal
from arena_games.gym_bridge.reuse import decide_reuse
from arena_games.gym_bridge.rules import Bridge, GymEpisode

EPISODES_AT_ONCE = 64
STEPS_IF_UNLIMITED = 10_000


def gym(
    id: str = "",
    max_steps: Annotated[int, Field(ge=1, le=1_000_000)] | None = None,
    reuse: bool | None = None,
    **options: Any,
) -> arena.Rules:
    spec = find_spec(id)
    owner = f"gym:{spec.id}"
    options = constructor_options(owner, load_creator(spec), options, parameter_names(gym))
    # Arena applies the time limit itself.
    make = functools.partial(
        gymnasium.make, spec, max_episode_steps=-1, disable_env_checker=True, **options
    )
    pool = episodes.EnvironmentPool(owner, make, bool(reuse))
    try:
        if reuse is None:
            decide_reuse(spec, pool)
        sample = GymEpisode(pool, seed=0)
        environment = sample.environment
        observations = spaces.observations(owner, environment.observation_space)
        actions = spaces.actions(owner, environment.action_space)
        observations.translate(sample.observation)
    except arena.InputError:
        raise
    except Exception as error:
        raise refusal(owner, options, error) from error
    bridge = Bridge(pool, observations, actions)
    drawable = "rgb_array" in environment.metadata.get("render_modes", ())
    digits = range(min(10, actions.space.n) if isinstance(actions.space, Discrete) else 0)
    return arena.Rules(
        players=1,
        actions=actions.space,
        observation=observations.space,
        start=bridge.start,
        step=bridge.step,
        observe=bridge.observe,
        max_steps=max_steps or spec.max_episode_steps or STEPS_IF_UNLIMITED,
        goal=find_goal(owner, pool, environment),
        chance=True,
        copyable=False,
        batch_size=EPISODES_AT_ONCE,
        files=own_files(id, environment.unwrapped),
        draw=episodes.draw if drawable else None,
        canvas=(600, 400),
        fps=environment.metadata.get("render_fps"),
        held_keys={str(action): action for action in digits},
    )
