from dataclasses import replace

import numpy as np
import pytest
from scalynet.hdl.parallel import ZoneParallel
from scalynet.model.network import Layer, Network
from scalynet.model.parallel import network_cycles
from scalynet.model.recogniser import random_model
from scalynet.model.shape import LayerSpec, NetworkSpec
from scalynet.sim.parallel import ParallelCheck
from shapes import random_word, seeded_model, small_front_end

pytestmark = pytest.mark.usefixtures("forgetful_rams")


def words(model, count=4):
    rng, features = np.random.default_rng(1), model.network.spec.features
    return [random_word(rng, int(rng.integers(1, 16)), features) for _ in range(count)]


def agrees(model, macs=None, simulator="icarus", count=3):
    design = ZoneParallel(model, macs)
    check = ParallelCheck(design, simulator)
    steady, stalled = (check.frames(words(model, count), stalls) for stalls in (0, 40))
    for outcome in (steady, stalled):
        assert (outcome.first_mismatch, len(outcome.results)) == (None, count)
    assert steady.network_cycles == network_cycles(model.network.spec, design.stages)
    assert stalled.network_cycles > steady.network_cycles


def small(*hidden, frames=4, features=4):
    spec = NetworkSpec(frames=frames, features=features, hidden=hidden, classes=3)
    return random_model(spec, 0, small_front_end(features, depth=127))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.extended) for n in range(1, 5))]
)
def test_seeded_shapes_equal_the_model(seed):
    agrees(seeded_model(seed))


def test_fully_connected_layers_share_their_nodes_among_macs():
    last = LayerSpec(width=2, zone=2, overlap=1, padding=1, activation="linear")
    agrees(small(LayerSpec(width=6, activation="tanh"), LayerSpec(width=4), last), [3, 4, 2])


@pytest.mark.slow
def test_the_thesis_shape_in_the_compiled_simulator():
    layer = LayerSpec(width=3, zone=2, overlap=1, activation="sigmoid")
    agrees(small(layer, frames=6, features=24), simulator="cxxrtl", count=40)


@pytest.mark.parametrize("sign", [1, pytest.param(-1, marks=pytest.mark.slow)])
def test_the_largest_sum_does_not_wrap(sign):
    model = small(frames=7, features=10)  # its sums pass 2**21 only if the bias is counted
    shape = model.network.spec.layers[0].weight_shape
    layer = Layer(
        np.full(shape, sign * 127, np.int8), np.full(shape[:2], sign * 32767, np.int16), 15
    )
    model = replace(model, network=Network(model.network.spec, (layer,)))
    word = np.full((3, 10), 200, np.uint8)
    assert abs(int(model.network.scores(np.full((1, 7, 10), 127, np.int8))[0, 0])) > 64
    assert ParallelCheck(ZoneParallel(model), "icarus").frames([word]).first_mismatch is None


def test_a_wrong_weight_is_found():
    model = small(LayerSpec(width=2, zone=2, overlap=1, activation="linear"))
    check = ParallelCheck(ZoneParallel(model), "icarus")
    model.network.layers[0].weights[1] *= -1  # after the gateware was made
    assert check.frames(words(model)).first_mismatch.stage == "layer 1"
