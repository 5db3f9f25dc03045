"""Each torch learner asks only for what an Apple or an NVIDIA GPU can do."""

import pytest
import torch
from torch.utils import _foreach_utils
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import arena
from party_games import party
from toy_games import toy

EARLY = "games=8,warm_up=64,batch_size=16,memory=2000,reuse=1"
LEARNERS = [
    ("tictactoe", f"ddqn:{EARLY}"),
    (toy("beacon"), f"cnn-player:{EARLY}"),
    (toy("recall"), f"drqn:{EARLY},sequence=2,burn_in=2"),
    (toy("beacon", "continuous=true"), "ppo:games=8,rollout=128"),
    (party("bids"), f"maddpg:{EARLY}"),
    ("tictactoe", "alphazero:width=8,blocks=1,simulations=4,games=8,batch_size=16"),
    (toy("beacon"), "world-model:latent=3,channels=4x8,vision_updates=2,dynamics_updates=2"),
]
GPUS = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names, self.types = set(), set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        returned = operation(*args, **(kwargs or {}))
        self.names.add(operation.name())
        self.types |= {each.dtype for each in tree_leaves(returned) if torch.is_tensor(each)}
        return returned


@pytest.mark.parametrize(("game", "learner"), LEARNERS)
def test_training_keeps_within_what_mps_supports(monkeypatch, game, learner):
    """MPS has no float64, and torch refuses `foreach=True` for its tensors."""
    for module in (_foreach_utils, torch.nn.utils.clip_grad):
        monkeypatch.setattr(module, "_device_has_foreach_support", lambda device: False)
        monkeypatch.setattr(module, "_has_foreach_support", lambda tensors, device: False)
    with Operations() as seen:
        arena.train(game, f"{learner},device=cpu", steps=400, jobs=1)
    assert "aten::_fused_adam_" in seen.names or "aten::_fused_adamw_" in seen.names
    assert torch.float64 not in seen.types


@pytest.mark.skipif(not any(GPUS.values()), reason="needs a GPU")
@pytest.mark.parametrize(("game", "learner"), LEARNERS)
def test_on_a_gpu_it_trains_resumes_and_plays(game, learner):
    learner += f",device={max(GPUS, key=GPUS.get)}"
    arena.train(game, learner, steps=1500, save="mine", jobs=1)
    arena.train(game, "mine", steps=500, resume=True, jobs=1)
    assert arena.match(game, "mine", games=2, jobs=1).standings[0].forfeits == 0
