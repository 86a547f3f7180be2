import numpy as np
import pytest
from scalynet.model.shape import ACTIVATIONS, LayerSpec, NetworkSpec
from scalynet.training.isolated.fit import untrained
from scalynet.training.isolated.quantise import quantise


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_integer_scores_stay_within_a_twentieth_of_the_float_scores_range(activation, tied):
    layer = LayerSpec(zone=3, overlap=1, padding=1, width=12, tied=tied, activation=activation)
    spec = NetworkSpec(frames=11, features=6, hidden=(layer, layer), classes=5)
    rng = np.random.default_rng(0)
    sample, others = rng.integers(0, 73, (2, 256, 11, 6), np.int8)
    network = untrained(spec, sample, rng)
    integer, step = quantise(network, sample)
    wanted = network.scores(others)
    wanted = wanted - wanted.mean(axis=1, keepdims=True)
    errors = integer.scores(others) * step - wanted
    assert np.quantile(np.abs(errors), 0.99) < np.ptp(wanted) / 20
    assert errors.std() < wanted.std() / 15


def test_a_node_that_never_fires_costs_the_others_no_precision():
    spec = NetworkSpec(frames=11, features=6, hidden=(LayerSpec(width=12),), classes=5)
    rng = np.random.default_rng(0)
    sample = rng.integers(0, 73, (256, 11, 6), np.int8)
    network = untrained(spec, sample, rng)
    before = quantise(network, sample)[0].layers[0]
    weights, biases = network.layers[0]
    weights[..., 0], biases[..., 0] = 1e-9, -2
    integer, _ = quantise(network, sample)
    assert np.array_equal(integer.layers[0].weights[:, 1:], before.weights[:, 1:])
    assert not integer.outputs(sample)[0][..., 0].any()
