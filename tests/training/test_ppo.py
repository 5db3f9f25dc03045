import subprocess
import sys

import numpy as np
import pytest
import torch

import arena
import toy_games
from arena.store.models import load_model
from arena.store.tensors import load_tensors
from arena_plugins.networks.compiled import forward_rows
from arena_plugins.policy.actors import ActorOptions, Inputs, flat_weights, new_network
from arena_plugins.policy.ppo.agent import draw_actions
from arena_plugins.policy.ppo.trainer import PpoOptions, PpoTrainer, ReturnScale
from party_games import party
from toy_games import toy

SMALL = {"hidden": "16", "games": 32, "rollout": 128, "learning_rate": 0.02}
PPO = "ppo:" + ",".join(f"{name}={value}" for name, value in SMALL.items())


def train(game, learner=PPO, **more):
    return arena.train(game, learner, jobs=1, **more)


def trainer_for(rules, rollouts, **options):
    training = arena.Training(arena.Game(rules), 0, 1, None)
    trainer = PpoTrainer(training, PpoOptions(**SMALL | options))
    for _ in range(rollouts):
        trainer.learn()
    return trainer


def played(game, trained, games=2):
    arena.match(game, trained, games=games, jobs=1)
    return [line["actions"] for line in arena.export()]


@pytest.fixture(autouse=True)
def quick_validation(monkeypatch):
    monkeypatch.setattr(PpoTrainer, "validation_games", 24)
    monkeypatch.setattr(PpoTrainer, "validation_gap", 1024)


@pytest.mark.parametrize(("really_ends", "value"), [(False, 2), (True, 1.25)])
def test_a_time_limit_bootstraps_and_a_real_ending_does_not(really_ends, value):
    trainer = trainer_for(toy_games.endless(really_ends), 20, gamma=0.5, gae_lambda=1.0)
    assert trainer._values(np.ones((1, 1))).item() == pytest.approx(value, rel=0.03)


def test_self_play_solves_nim_within_its_masks():
    trained = train(toy("nim", "stones=7"), f"{PPO},gamma=1", steps=4000)
    arena.match(toy("nim", "stones=7"), trained, "random", games=40, jobs=1)
    first = [line for line in arena.export() if line["players"][0] == trained.model]
    assert {line["scores"][0] for line in first} == {1}


@pytest.mark.parametrize(("same_mover", "prize"), [(False, 2), (True, 6)])
def test_advantages_change_sign_only_when_the_mover_changes(same_mover, prize):
    game = toy("stake", f"same_mover={same_mover}")
    actions, _ = played(game, train(game, steps=4000))
    assert np.ravel(actions) == pytest.approx([prize, 3], abs=0.4)


@pytest.mark.parametrize("options", ["players=3", "team=true"])
def test_it_learns_from_one_seat_of_many(options):
    game = party("bids", f"ticks=2,{options}")
    actions = np.concatenate(played(game, train(game, steps=2000)))
    assert np.mean(actions == 2) > 0.9


def test_it_learns_from_pictures():
    trained = train(toy("spot"), "ppo:rollout=256,batch_size=64", steps=3000, target=1)
    assert trained.info.options["channels"] == "16x32"
    assert trained.info.score == 1


def test_flat_weights_give_what_torch_does():
    game = arena.Game(toy_games.beacon())
    inputs = Inputs(game, ActorOptions(channels="3x4", hidden="5", device="cpu"))
    network = new_network(inputs.policy.network, 2)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)
    planes = inputs(np.random.default_rng(0).integers(256, size=(4, 270)))
    flat = forward_rows(flat_weights(network), inputs.policy.layout, planes.flatten(1).numpy())
    assert flat == pytest.approx(network(planes).detach().numpy(), abs=1e-3)


def test_draws_follow_the_softmax_of_the_legal_actions():
    logits = np.log(np.tile(np.float32([1, 50, 3, 6]), (20_000, 1)))
    legal = np.tile([True, False, True, True], (20_000, 1))
    shares = np.bincount(draw_actions(logits, legal, np.arange(20_000))) / 20_000
    assert shares == pytest.approx([0.1, 0, 0.3, 0.6], abs=0.01)


def test_a_model_mixes_its_actions_where_a_rival_could_exploit_it():
    game = party("bids", "players=2,ticks=1")
    mixed, pure = (train(game, PPO + more, steps=1) for more in (",entropy=9", ",stochastic=false"))
    assert len(np.unique(played(game, mixed, 40))) == 3
    assert len(np.unique(played(game, pure, 40))) == 1


def test_clipping_holds_the_policy_near_the_one_that_played():
    tight, loose = (
        trainer_for(toy_games.lure(), 1, clip=clip, epochs=30, learning_rate=0.002).metrics()
        for clip in (0.02, 1.0)
    )
    assert tight["clipped"] > 0.5
    assert tight["kl"] < loose["kl"] / 4


def test_rescaling_the_returns_keeps_the_critics_values():
    scale, head, values = ReturnScale(), torch.nn.Linear(1, 1), []
    scale.sums[:] = 1, 2, 8
    for returns in np.array([[1.0, 3], [-500, 90]]):
        scale.standardise(returns, head)
        mean, spread = scale.mean_and_spread()
        values.append(mean + spread * head(torch.ones(1)).item())
    assert values[1] == pytest.approx(values[0], rel=1e-3)


def test_training_repeats_resumes_and_reports():
    game = toy("stake")
    first, twin, other = (train(game, steps=256, seed=seed) for seed in (1, 1, 2))
    hashes = [load_model(each.path)._content_hash for each in (first, twin, other)]
    assert hashes[0] == hashes[1] != hashes[2]
    resumed = train(game, first, resume=True, steps=128)
    arrays, _ = load_tensors(resumed.path.with_suffix(".checkpoint"))
    assert (arrays["sums"][0, 0], arrays["adam.0.step"]) == (384, 12)
    assert arrays["returns"][0] == pytest.approx(1 + 0.9 + 0.81)
    assert {"value_loss", "entropy", "kl"} <= resumed.info.curve[-1].metrics.keys()


def test_a_model_plays_without_torch():
    game = toy("spot")
    trained = train(game, "ppo:rollout=64,stochastic=true", steps=1)
    code = f"import arena, sys; arena.match({game!r}, {trained.model!r}, games=2, jobs=1)"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_a_league_that_names_no_agents_leaves_it_out():
    agents = [each.agent for each in arena.league(toy("aim"), games=2, jobs=1).standings]
    assert "random" in agents
    assert "ppo" not in agents


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("aim", "stochastic=true", "needs discrete actions"),
        ("aim", "channels=8", "needs a board or a picture"),
        ("aim", "centre_on=0", "needs a map"),
        ("spot", "hidden=9999x9999", "weights; the limit"),
    ],
)
def test_what_cannot_work_is_explained(game, options, message):
    with pytest.raises(arena.InputError, match=message):
        train(toy(game), f"ppo:{options}", steps=1)
