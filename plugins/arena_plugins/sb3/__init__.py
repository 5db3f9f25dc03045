"""A Stable-Baselines3 model as an agent. A league imports this just to read its options."""

import multiprocessing
import sys

import numpy as np

import arena


class Sb3Agent(arena.Agent):
    """`normalize` is the file that `VecNormalize.save` wrote, if the model was trained in one."""

    def __init__(
        self, game: arena.Game, model: arena.DataFile, normalize: arena.DataFile | None = None
    ) -> None:
        from arena_plugins.sb3.policy import SavedPolicy  # It brings torch.

        super().__init__(game)
        if multiprocessing.parent_process() is None:
            warning = "runs the pickled code in it; use only models that you trust."
            print(f"Loading {model.path.name!r} {warning}", file=sys.stderr)
        self._policy = SavedPolicy(game, model.path, normalize.path if normalize else None)

    def act(self, batch: arena.Batch) -> arena.Array:
        outputs = self._policy.outputs(batch.observations)
        if not self.game.discrete:
            return outputs
        return np.where(batch.legal, np.nan_to_num(outputs), -np.inf).argmax(axis=1)
