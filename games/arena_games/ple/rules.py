"""A PLE game as arena's rules. The state holds the running `Episode`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame

import arena
from arena import Array, State
from arena_games.ple.episode import Episode


@dataclass(frozen=True)
class Bridge:
    name: str
    options: Mapping[str, Any]
    crash_reward: float
    max_score: float | None

    def episode(self, seed: int) -> Episode:
        return Episode(self.name, self.options, seed, {"loss": self.crash_reward})

    def start(self, state: State) -> None:
        state["episode"] = self.episode(arena.random_key(state))

    def step(self, state: State, action: int) -> None:
        game = state["episode"].game
        state["episode"].act(action)
        state["score"][0] = game.getScore()
        if game.game_over():
            state["done"] = True
        elif self.max_score is not None and state["score"][0] >= self.max_score:
            state["done"] = state["truncated"] = True

    def pipes(self, state: State) -> dict[str, float]:
        crashed = state["episode"].game.game_over()
        return {"pipes": round(state["score"][0] - crashed * self.crash_reward)}


def observe_figures(state: State, out: Array) -> None:
    out[:] = state["episode"].figures


def observe_pixels(state: State, out: Array) -> None:
    _, rows, cols = out.shape
    picture = pygame.transform.smoothscale(state["episode"].screen(), (cols, rows))
    out[:] = np.transpose(pygame.surfarray.pixels3d(picture))


def draw(state: State, surface: pygame.Surface) -> None:
    surface.blit(pygame.transform.scale(state["episode"].screen(), surface.size))


def shrunk(size: tuple[int, int], longest: int) -> tuple[int, int]:
    scale = min(1, longest / max(size))
    return math.ceil(size[0] * scale), math.ceil(size[1] * scale)
