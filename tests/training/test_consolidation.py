from types import SimpleNamespace

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete

import arena
from arena.store.tensors import load_tensors
from arena_plugins.value.dqn.consolidation import ElasticWeights, SynapticIntelligence
from toy_games import toy

SMALL = "hidden=32,batch_size=32,reuse=4,warm_up=100,memory=2000,device=cpu"


def line(*weights):
    layer = torch.nn.Linear(len(weights), 1, bias=False)
    layer.load_state_dict({"weight": torch.tensor([weights])})
    return layer


def test_fisher_information_is_the_mean_square_of_each_values_slope():
    layer, inputs = line(1.0, 1.0, 1.0), torch.tensor([[1.0, 3, 0], [-1, 1, 0]])
    method = ElasticWeights(layer, 1, np.random.default_rng(0))
    for _ in range(1500):
        method.penalised(torch.zeros(()), layer(inputs))
    assert method.model_weights()["importance"] == pytest.approx([1, 5, 0], rel=0.2)


def test_synaptic_importance_is_the_fall_in_loss_over_the_squared_distance():
    layer = line(2.0, -1.0, 0.0)
    method = SynapticIntelligence(layer, 1, np.random.default_rng(0))
    optimiser = torch.optim.SGD(layer.parameters(), 0.01)
    for _ in range(300):
        optimiser.zero_grad()
        loss = (layer.weight.square() * torch.tensor([1.0, 3, 9])).sum()
        method.penalised(loss, layer.weight).backward()
        optimiser.step()
    assert method.model_weights()["importance"] == pytest.approx([1, 3, 0], rel=0.05)


def test_the_penalty_pulls_towards_the_old_weights_and_importances_add_up():
    layer = line(1.0, 1.0)
    method = SynapticIntelligence(layer, 10, np.random.default_rng(0))
    layer.weight.detach().fill_(2)
    weights = {"importance": np.array([3, 0], np.float32)}
    method.protect(SimpleNamespace(options={"consolidation": "si"}, weights=weights))
    layer.weight.detach().fill_(4)
    assert method.penalised(0 * layer.weight.sum(), layer.weight).item() == 10 * 3 * 2**2
    assert method.model_weights()["importance"].tolist() == [3, 0]


def signs(flipped: bool = False):
    """Name the sign shown, or its opposite if the second of two lamps is lit."""

    def step(state, action):
        state["score"][0], state["done"] = action == state["sign"] ^ flipped, True

    def observe(state, out):
        out[state["sign"]] = out[2 + flipped] = 1

    return arena.Rules(
        players=1,
        actions=Discrete(2),
        observation=Box(0, 1, (4,)),
        start=lambda state: state.update(sign=arena.random_int(state, 2)),
        step=step,
        observe=observe,
    )


@pytest.mark.parametrize(("method", "keeps"), [("none", False), ("ewc", True), ("si", True)])
def test_the_first_task_survives_the_second_and_a_resume(method, keeps):
    first, second = f"{__file__}:signs", f"{__file__}:signs,flipped=true"
    old = arena.train(first, f"ddqn:{SMALL},learning_rate=0.03,consolidation={method}", steps=1024)
    new = arena.train(second, "ddqn", start_from=old, steps=1)
    new = arena.train(second, new, resume=True, steps=1536)
    kept, learned = (
        arena.match(game, new, games=20, jobs=1).standings[0].mean_score for game in (first, second)
    )
    assert (kept == 1, learned) == (keeps, 1)


@pytest.mark.parametrize(
    "learner",
    [
        "drqn:lstm=4,consolidation=ewc",
        "cnn-player:encoder=autoencoder,vision_updates=1,consolidation=si",
    ],
)
def test_every_kind_of_network_gathers_importance(learner):
    trained = arena.train(toy("spot"), f"{learner},{SMALL}", steps=500)
    checkpoint = load_tensors(trained.path.with_suffix(".checkpoint"))[0]
    assert checkpoint.get("ewc.fisher", checkpoint.get("si.credit")).any()
    assert arena.match(toy("spot"), trained, games=2, jobs=1).standings[0].forfeits == 0
