"""The engine, from frames onward, under cocotb in Icarus."""

from dataclasses import replace

import numpy as np
import pytest
from amaranth import Module, Signal, signed
from amaranth.sim import Simulator
from scalynet.hdl.network import ACTIVATION_CYCLES, activate
from scalynet.model.bank import Bank
from scalynet.model.engine import MODES
from scalynet.model.network import TABLES, Layer, Network
from scalynet.model.recogniser import random_model
from scalynet.model.shape import LayerSpec, NetworkSpec
from scalynet.sim.check import CoreCheck, word_steps
from scalynet.sim.probe import RESET, WAIT, steps
from scalynet.sim.stages import back_stages
from shapes import random_word, seeded_model, small_front_end, square

pytestmark = pytest.mark.usefixtures("forgetful_rams")

LANES = (1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 24, 33)


def agree(outcome, words):
    assert (outcome.first_mismatch, len(outcome.results)) == (None, words)
    return outcome


@pytest.mark.parametrize(
    "seed", [*range(12), *(pytest.param(n, marks=pytest.mark.extended) for n in range(12, 36))]
)
def test_random_shapes_lanes_and_stalls(seed):
    model, rng = seeded_model(seed), np.random.default_rng(seed)
    check = CoreCheck(model, "icarus", lanes=LANES[seed % 12], audio=False, loadable=seed % 5 < 2)
    longest, features = model.front_end.trace.capacity, model.network.spec.features
    dropped, *words = (random_word(rng, n, features) for n in (9, 1, 6, longest + 3, 11))
    # One reset falls while a word is classified, and one while a word is taken.
    running = steps(WAIT, check.image.result_cycles - check.image.network_cycles // 2 - 2 * longest)
    cut_short = [np.r_[word_steps(dropped), running], word_steps(dropped)[:-5]]
    program = [np.r_[cut_short[(seed + n) % 2], steps(RESET)] for n in range(2)]
    program += [word_steps(word) & ~np.uint32(1 << 9) for word in words]  # with no `first`
    outcome = check.run(np.concatenate(program), back_stages(model, words), stalls=35, seed=seed)
    agree(outcome, len(words))


@pytest.mark.parametrize(("seed", "lanes"), [(3, 8), (4, 24)])
def test_the_cycle_counts_are_exact(seed, lanes):
    model = seeded_model(seed)
    check = CoreCheck(model, "icarus", lanes=lanes, audio=False)
    word = np.zeros((model.front_end.trace.capacity, model.network.spec.features), np.uint8)
    word[-1] = 255  # so that the walk reaches the last frame
    outcome = agree(check.frames([word]), 1)
    assert outcome.network_cycles == check.image.network_cycles
    # The endpointer takes a cycle more for each feature than this driver does.
    assert outcome.result_cycles == check.image.result_cycles - word.shape[1]


@pytest.mark.parametrize("weight", [-127, 127])
def test_the_largest_sums_and_ties(weight):
    spec = NetworkSpec(frames=32, features=8, hidden=(), classes=3)
    front = small_front_end(8, depth=127)
    weights = np.full(spec.layers[0].weight_shape, weight, np.int8)
    biases = np.array([[-32768, 32767, 32767]], np.int16) // (1 if weight > 0 else 2)
    model = replace(
        random_model(spec, 0, front), network=Network(spec, (Layer(weights, biases, 15),))
    )
    signals = [square(320, 2), square(320, 100), np.zeros(160, np.int16)]
    words = [Bank(front.bank).feed(samples) for samples in signals]
    agree(CoreCheck(model, "icarus", audio=False).frames(words), 3)


def test_the_most_classes_and_a_ring_that_wraps():
    hidden = (LayerSpec(width=8, zone=1, tied=True),) * 5 + (LayerSpec(width=4),)
    spec = NetworkSpec(frames=4, features=8, hidden=hidden, classes=256)
    check = CoreCheck(random_model(spec, 1, small_front_end(8)), "icarus", audio=False)
    assert check.core.spec.rows == 8
    agree(check.frames([random_word(np.random.default_rng(n), 9, 8) for n in range(3)]), 3)


def test_acceptance_at_the_margin():
    spec = NetworkSpec(frames=1, features=4, hidden=(), classes=3)
    loudest_band = Layer(np.eye(3, 4, dtype=np.int8)[None, :, None], np.zeros((1, 3), np.int16), 0)
    model = replace(
        random_model(spec, 0, small_front_end()), network=Network(spec, (loudest_band,))
    )
    words = [random_word(np.random.default_rng(n), 3, 4) for n in range(40)]
    label, margin, _ = back_stages(model, words)["results"].T
    model = replace(model, margin=int(np.sort(margin[label == 1])[1]))
    results = agree(CoreCheck(model, "icarus", audio=False).frames(words), 40).results
    assert {tuple(row) for row in results[:, ::2]} >= {(1, 0), (1, 1), (2, 0)}


def test_every_activation_and_shift():
    m = Module()
    total, shift, mode = Signal(signed(24)), Signal(4), Signal(2)
    output = activate(m, total, shift, mode, sigmoids=True)
    cases = [(x << 3, 3, name) for name in MODES for x in range(-130, 130)]
    edges = [sign * (1 << n) + step for n in range(23) for sign in (1, -1) for step in (-1, 0)]
    cases += [(edge, amount, "linear") for edge in edges for amount in range(16)]

    async def bench(ctx):
        for value, amount, name in cases:
            for signal, setting in ((total, value), (shift, amount), (mode, MODES.index(name))):
                ctx.set(signal, setting)
            await ctx.tick().repeat(ACTIVATION_CYCLES)
            assert ctx.get(output) == TABLES[name][min(max(value >> amount, -128), 127) + 128]

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
