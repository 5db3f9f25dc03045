"""Short replays of the moments that end long episodes.

Once episodes are long, nearly every step repeats what the policy has mastered, and a generation
takes seconds to learn of one failure. So scouts play on from one generation to the next, and the
population plays short stretches: half from just before a scout's end, the rest from elsewhere.
"""

import numpy as np

import arena
from arena import Array
from arena_plugins.evolution.population import Generation

_LONG_EPISODE = 500
_SCOUTS, _SCOUT_STEPS = 128, 32
_STRETCHES, _STRETCH_STEPS = 8, 96
_ENDINGS_KEPT = 128
_SHAPED_GENERATIONS, _MATURE_GENERATIONS = 400, 2000
_REVIEW = 300  # Generations between counts of the scouts' endings.
_FEW_ENDINGS = 12


class Rehearsal:
    def __init__(self, training: arena.Training) -> None:
        self._training = training
        # Each scout now, and one and two generations ago.
        self._scouts = np.tile(arena.start_states(training.game, training.seeds(_SCOUTS)), (3, 1))
        self._endings = training.game.blank_states(_ENDINGS_KEPT)
        self._endings_seen = np.zeros((), np.int64)
        self._endings_at_reviews = np.zeros(3, np.int64)
        self._generations = np.zeros((), np.int64)
        self._episode_steps = np.zeros(())

    @staticmethod
    def suits(game: arena.Game) -> bool:
        return game.players == 1 and game.rules.copyable and game.rules.record is not None

    @property
    def due(self) -> bool:
        return bool(self._episode_steps > _LONG_EPISODE)

    @property
    def maturity(self) -> float:
        """From 0 to 1. Rehearsal learns so quickly that it sets its own pace, not the budget's."""
        return min(1.0, int(self._generations) / _MATURE_GENERATIONS)

    @property
    def stuck(self) -> bool:
        """Whether the scouts still fail often, and are not improving quickly."""
        earlier, lately = np.diff(self._endings_at_reviews)
        return bool(self._generations >= 4 * _REVIEW and lately > max(_FEW_ENDINGS, earlier / 2))

    def arrays(self) -> dict[str, Array]:
        """Its whole state. Writing into these arrays restores it."""
        return {
            "rehearsal.scouts": self._scouts.view(np.uint8),
            "rehearsal.endings": self._endings.view(np.uint8),
            "rehearsal.endings_seen": self._endings_seen,
            "rehearsal.endings_at_reviews": self._endings_at_reviews,
            "rehearsal.generations": self._generations,
            "rehearsal.episode_steps": self._episode_steps,
        }

    def note_episodes(self, mean_steps: float) -> None:
        self._episode_steps += 0.1 * (mean_steps - self._episode_steps)

    def play(self, generation: Generation, centre: Array) -> Array:
        """The results of a stretch from each of some starts: (candidates, starts)."""
        self._scout(generation, centre)
        rng = self._training.rng
        starts = np.take(self._scouts[0], rng.integers(_SCOUTS, size=_STRETCHES))
        # Scouts seldom restart, so the beginning of the game would be forgotten.
        starts[-1:] = arena.start_states(self._training.game, self._training.seeds(1))
        if known := min(int(self._endings_seen), _ENDINGS_KEPT):
            starts[::2] = np.take(self._endings, rng.integers(known, size=_STRETCHES // 2))
        scores, shaping, ended = generation.play_stretches(starts, _STRETCH_STEPS)
        self._generations += 1
        if self._generations % _REVIEW == 0:
            self._endings_at_reviews[:] = *self._endings_at_reviews[1:], self._endings_seen
        if self._generations > _SHAPED_GENERATIONS:
            # From here on shaping ranks only failures. Among survivors it would be all that there
            # is to rank by, and the policy would trade safety for it.
            shaping = np.where(ended, shaping, shaping.max(axis=0))
        return scores + shaping

    def _scout(self, generation: Generation, centre: Array) -> None:
        raw = self._scouts.view(np.uint8)  # NumPy copies records field by field, which is slow.
        raw[1:] = raw[:-1].copy()
        now, earliest = self._scouts[0], self._scouts[-1]
        generation.advance(now, centre, _SCOUT_STEPS)
        if not now["done"].any():
            return
        ended = earliest[now["done"] & ~now["truncated"]]
        self._endings[(self._endings_seen + np.arange(len(ended))) % _ENDINGS_KEPT] = ended
        self._endings_seen += len(ended)
        finished = np.flatnonzero(now["done"])
        seeds = self._training.seeds(len(finished))
        self._scouts[:, finished] = arena.start_states(self._training.game, seeds)
