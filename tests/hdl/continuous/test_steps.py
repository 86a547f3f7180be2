"""The engine's steps, with every block after the filter bank, under cocotb in Icarus."""

from dataclasses import replace

import numpy as np
import pytest
from block_ram import use_forgetful_rams
from scalynet.model.bank import Bank
from scalynet.model.formats.image import fitting_engine
from scalynet.sim.check import CoreCheck
from scalynet.sim.continuous import step_stages
from scalynet.sim.probe import RESET, SEND, WAIT, steps
from shapes import bursts, lively, seeded_continuous

LANES = (8, 3, 24, 1, 5, 16)


def frames_of(model, seed, steps):
    return Bank(model.bank).feed(bursts(seed, 16, 2 + steps // 4))[: 3 * steps]


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.extended) for n in range(4, 12))]
)
def test_random_shapes_lanes_stalls_and_a_reset_in_mid_phrase(seed, forgetful_rams):
    model = seeded_continuous(seed)
    check = CoreCheck(model, "icarus", lanes=LANES[seed % 6], audio=False, loadable=seed % 2 == 1)
    frames = frames_of(model, seed, 30)
    wait = steps(WAIT, 1 + check.image.network_cycles * (seed % 4) // 16)
    program = np.r_[steps(SEND, frames[::-1][:9]), wait, steps(RESET), steps(SEND, frames)]
    outcome = check.run(program, step_stages(model, frames), stalls=30, seed=seed)
    assert outcome.first_mismatch is None
    assert outcome.network_cycles > 0


def test_the_ring_slides_round_many_times(forgetful_rams):
    model = lively([(9, 1, 1), (9, 3, 2), (8, 4, 8), (12, 1, 1)], [5, 1, 3])
    check, frames = CoreCheck(model, audio=False), frames_of(model, 0, 1000)
    outcome = check.frames([frames], stalls=10)
    assert outcome.first_mismatch is None
    assert len(frames) // 3 > 10 * check.core.spec.rows
    assert set(outcome.results[:, 2]) == {0, 1}


def test_the_vector_may_wrap_onto_a_spent_input(forgetful_rams):
    model = lively([(8, 1, 1), (16, 3, 2), (16, 1, 1)], [4, 2], bands=18)
    assert fitting_engine(model).rows == 16  # for 9 + 5 + 2 rows of inputs, and 2 of the vector
    outcome = CoreCheck(model, audio=False).frames([frames_of(model, 0, 40)])
    assert outcome.first_mismatch is None


@pytest.mark.parametrize("asleep", [36, 500])
def test_block_ram_that_reads_zero_after_power_on(asleep, monkeypatch):
    use_forgetful_rams(monkeypatch, asleep)
    model = seeded_continuous(1)
    outcome = CoreCheck(model, "icarus", audio=False).frames([frames_of(model, 1, 4)])
    assert outcome.first_mismatch is None


@pytest.mark.parametrize("lanes", [1, 8, 24])
def test_full_scale_sums_take_the_cycles_that_are_promised(lanes):
    model = lively([(32, 4, 1), (16, 2, 1)], [3, 2])
    encoder = model.spotter.encoder
    layers = [
        replace(x, layer=replace(x.layer, weights=np.full_like(x.layer.weights, weight), shift=0))
        for x, weight in zip(encoder.layers, (-127, -127), strict=True)
    ]
    spotter = replace(model.spotter, encoder=replace(encoder, layers=tuple(layers)))
    model = replace(model, spotters=(spotter,))
    frames = np.repeat(np.uint8([0, 255]), 24)[:, None].repeat(4, axis=1)
    assert (step_stages(model, frames)["layer 2"][4] == -128).all()
    check = CoreCheck(model, lanes=lanes, audio=False)
    outcome = check.frames([frames])
    assert outcome.first_mismatch is None
    assert 0 <= check.image.network_cycles - outcome.network_cycles < 20
