"""Every way to run a network follows from one description, so all must agree."""

import numpy as np
import pytest
import torch
from scipy.signal import correlate

from arena_plugins.networks.compiled import forward_columns, forward_rows, lay_out
from arena_plugins.networks.layers import Convolution, Network
from arena_plugins.networks.mlp import backward, forward
from arena_plugins.networks.residual import multiply_arrays
from arena_plugins.networks.torch_modules import TorchNetwork, flat_layer, multiply_tensors
from arena_plugins.networks.torch_runtime import descend, seeded

GRIDS = [(5, 1, 1), (1, 1, 6), (2, 2, 3), (2, 6, 7), (3, 21, 13), (1, 64, 70)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def in_columns(weights, layout, inputs):
    activations = np.zeros((layout.activations, len(inputs)), np.float32)
    activations[: layout.inputs] = inputs.T
    forward_columns(weights[:, None].repeat(len(inputs), 1), layout, activations)
    return activations[layout.first_output :].T


@pytest.mark.parametrize("inputs", GRIDS, ids=str)
@pytest.mark.parametrize(
    ("channels", "hidden", "style"),
    [
        ("0", "0", "board"),
        ("0", "40x7", "board"),
        ("4x3", "9", "board"),
        ("4x3x5", "9", "picture"),
        ("4x3", "0", "unpadded"),
    ],
)
def test_torch_numpy_and_the_compiled_passes_agree(rng, inputs, channels, hidden, style):
    network = Network.plan(inputs, channels, hidden, 3, style)
    with seeded(rng):
        module = TorchNetwork(network).requires_grad_(False)
    layers = [*module.convolutions, *module.dense, module.head]
    weights = np.concatenate([flat_layer(layer).numpy() for layer in layers], axis=None)
    assert len(weights) == network.weight_count
    planes = rng.standard_normal((5, *inputs), np.float32) * 10
    expected, rows = module(torch.from_numpy(planes)).numpy(), planes.reshape(5, -1)
    assert np.ptp(expected, axis=0).min() > 1e-3  # No layer is dead.

    layout = lay_out(Network.from_arrays(network.arrays()))
    outputs = forward_rows(weights, layout, rows)
    assert outputs == pytest.approx(expected, abs=1e-4)
    assert (in_columns(weights, layout, rows) == outputs).all()
    if not network.convolutions:
        assert forward(weights, network, rows)[-1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("grid", [(1, 4), (3, 3), (6, 7)], ids=str)
def test_a_residual_networks_convolution_is_the_same_padded_one(rng, grid):
    boards = rng.standard_normal((3, *grid, 2), np.float32)
    weight = rng.standard_normal((3, 3, 2, 4), np.float32)
    module = TorchNetwork(Network.plan((2, *grid), "4", "0", 1, "board")).requires_grad_(False)
    (layer,) = module.convolutions
    layer.weight[:], layer.bias[:] = torch.from_numpy(weight.transpose(3, 2, 0, 1)), 0
    expected = layer(torch.from_numpy(boards.transpose(0, 3, 1, 2))).numpy().transpose(0, 2, 3, 1)
    assert multiply_arrays(boards, weight) == pytest.approx(expected, abs=1e-5)
    learned = multiply_tensors(torch.from_numpy(boards), torch.from_numpy(weight))
    assert learned.numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("inputs", "style", "grids"),
    [
        ((2, 6, 7), "board", [(6, 7), (6, 7)]),
        ((2, 6, 7), "unpadded", [(4, 5), (2, 3)]),
        ((3, 32, 32), "unpadded", [(10, 10), (8, 8)]),
        ((3, 30, 34), "picture", [(7, 8), (4, 4)]),
        ((3, 64, 84), "picture", [(8, 10), (4, 5)]),
    ],
)
def test_layers_have_the_shapes_that_stored_models_have(inputs, style, grids):
    network = Network.plan(inputs, "4x4", "0", 1, style)
    assert [layer.outputs[1:] for layer in network.convolutions] == grids


def test_stored_convolutions_agree_with_scipy(rng):
    stored = np.array([[2, 21, 13, 3, 3, 3], [3, 7, 4, 2, 3, 1]])
    network = Network.from_arrays({"sizes": np.array([20, 20]), "convolutions": stored})
    planned = Network.plan((2, 21, 13), "3x2", "0", 20, "unpadded")
    assert planned.arrays()["convolutions"].tolist() == stored.tolist()
    assert network.convolutions[0] == Convolution(2, 21, 13, filters=3, side=3, stride=3)
    inputs, weights = rng.normal(size=(2, 21, 13)), rng.normal(size=57 + 56)
    with_identity = np.append(weights, np.eye(21, 20)).astype(np.float32)
    (outputs,) = forward_rows(with_identity, lay_out(network), inputs.reshape(1, -1))
    for block, stride in (weights[:57].reshape(19, 3), 3), (weights[57:].reshape(28, 2), 1):
        maps = [
            correlate(inputs, unit[:-1].reshape(-1, 3, 3), "valid") + unit[-1] for unit in block.T
        ]
        inputs = np.maximum(np.concatenate(maps)[:, ::stride, ::stride], 0)
    assert outputs == pytest.approx(inputs.ravel(), abs=1e-4)


def test_the_gradient_agrees_with_finite_differences(rng):
    network = Network([5, 40, 7, 3])
    weights, inputs = network.initial_weights(rng).astype(float) + 0.01, rng.normal(size=(1, 5))
    outputs = forward(weights, network, inputs)
    nudge = rng.normal(size=len(weights)) * 1e-7
    change = forward(weights + nudge, network, inputs)[-1].sum() - outputs[-1].sum()
    gradient = backward(weights, network, outputs, np.ones((1, 3)))
    assert gradient @ nudge == pytest.approx(change, rel=1e-3)


def test_gradients_are_clipped_on_a_device_without_foreach_kernels(monkeypatch):
    """As an Apple GPU is."""
    for name in "_has_foreach_support", "_device_has_foreach_support":
        monkeypatch.setattr(torch.nn.utils.clip_grad, name, lambda *_: False)
    weight = torch.zeros(1, requires_grad=True)
    assert descend(torch.optim.SGD([weight]), 50 * weight.sum(), rate=0.5, longest=4) == 50
    assert weight.item() == pytest.approx(-2)
