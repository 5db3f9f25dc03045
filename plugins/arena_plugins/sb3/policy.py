"""The policy in a Stable-Baselines3 zip, whichever algorithm trained it."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.save_util import load_from_zip_file

import arena
from arena import Array
from arena_plugins.networks.torch_runtime import in_tiles, seeded

# Pickled functions that only training needs, and that another Python version may not load.
_UNUSED = dict.fromkeys(["learning_rate", "lr_schedule", "clip_range", "exploration_schedule"])
_DISCRETE_HEADS = ("q_net", "quantile_net", "get_distribution")


class SavedPolicy:
    def __init__(self, game: arena.Game, model: Path, normalize: Path | None) -> None:
        try:
            self._policy = _load_policy(model)
        except Exception as error:
            raise _unreadable(model, "a Stable-Baselines3 model", error) from error
        try:
            self._normalize = normalize and pickle.loads(normalize.read_bytes()).normalize_obs
        except Exception as error:
            raise _unreadable(normalize, "a VecNormalize file", error) from error
        if reason := _misfit(self._policy, game):
            raise arena.InputError(f"{model.name} cannot play {game.name}: {reason}")
        self._arrange = _arrangement(game.rules.observation, self._policy.observation_space)

    def outputs(self, observations: Array) -> Array:
        """A preference for each discrete action, or else the continuous action itself."""
        assert self._arrange is not None
        observations = self._arrange(observations)
        if self._normalize:
            observations = self._normalize(observations)
        return in_tiles(self._forward, observations)

    def _forward(self, observations: torch.Tensor) -> torch.Tensor:
        policy = self._policy
        if isinstance(policy.action_space, Box):
            return torch.from_numpy(policy.predict(observations.numpy(), deterministic=True)[0])
        if hasattr(policy, "q_net"):
            return policy.q_net(observations)
        if hasattr(policy, "quantile_net"):  # QR-DQN, from sb3-contrib.
            return policy.quantile_net(observations).mean(dim=1)
        return policy.get_distribution(observations).distribution.logits


def _load_policy(path: Path) -> Any:
    """Not through the algorithm's `load`, which reseeds every global generator."""
    with path.open("rb") as file:
        data, weights, _ = load_from_zip_file(file, custom_objects=_UNUSED, device="cpu")
    if not data or "policy_class" not in data:
        raise ValueError("it holds no policy, or one from a package that is not installed")
    options = data["policy_kwargs"] | ({"use_sde": True} if data.get("use_sde") else {})
    spaces = data["observation_space"], data["action_space"]
    with seeded(np.random.default_rng(0)):
        policy = data["policy_class"](*spaces, lambda progress: 0.0, **options)
    policy.load_state_dict(weights["policy"])
    policy.set_training_mode(False)
    return policy


def _arrangement(given: Box, wanted: Any) -> Callable[[Array], Array] | None:
    """From a batch of the game's observations to the model's, if they are the same things.

    Both the `gym:` bridge and Stable-Baselines3 put a picture's channels first, but they differ
    on what is a picture.
    """
    if isinstance(wanted, Discrete):  # The bridge made it one-hot.
        return (lambda seen: seen.argmax(axis=1)) if given.shape == (wanted.n,) else None
    ways: list[Callable[[Array], Array]] = [lambda seen: seen]
    if given.dtype == np.uint8 and len(given.shape) == 3:
        ways += [lambda seen: np.moveaxis(seen, 3, 1), lambda seen: np.moveaxis(seen, 1, 3)]
        ways += [lambda seen: seen[:, 0]] * (given.shape[0] == 1)
    return next((way for way in ways if way(given.low[None]).shape[1:] == wanted.shape), None)


def _misfit(policy: Any, game: arena.Game) -> str | None:
    seen, actions = policy.observation_space, policy.action_space
    shape = (int(seen.n),) if isinstance(seen, Discrete) else seen.shape
    if _arrangement(game.rules.observation, seen) is None:
        return f"it observes the shape {shape}, and the game gives {game.rules.observation.shape}"
    if game.discrete:
        fits = isinstance(actions, Discrete) and actions.n == game.action_count
    else:
        fits = isinstance(actions, Box) and actions.shape == game.rules.actions.shape
    if not fits:
        return f"it acts in {actions}, and the game in {game.rules.actions}"
    if hasattr(policy, "lstm_actor"):
        return "recurrent policies are not supported"
    if game.discrete and not any(hasattr(policy, name) for name in _DISCRETE_HEADS):
        return f"{type(policy).__name__} is not supported"
    return None


def _unreadable(path: Path | None, kind: str, error: Exception) -> arena.InputError:
    reason = " ".join(str(error.__cause__ or error).split())
    return arena.InputError(f"cannot load {path} as {kind}: {reason}")
