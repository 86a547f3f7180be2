"""Packed weights in the engine, under cocotb in Icarus."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from scalynet.model.bank import Bank
from scalynet.model.engine import ALL_SLOTS
from scalynet.model.formats.image import fitting_engine
from scalynet.sim.check import CoreCheck, word_steps
from scalynet.sim.continuous import step_stages
from scalynet.sim.probe import RESET, SEND, WAIT, steps
from scalynet.sim.stages import back_stages
from shapes import bursts, lively, random_word, seeded_model

pytestmark = pytest.mark.usefixtures("forgetful_rams")

LANES = (8, 3, 24, 1, 5, 16, 4)
# Between them, these need every set of slot widths that includes a packed one.
WEIGHT_BITS = ((2, 3, 8), (4,), (7, 2), (2,), (3, 5), (4, 2), (6, 4, 2))
SEEDS = [*range(7), *(pytest.param(n, marks=pytest.mark.extended) for n in range(7, 21))]


@pytest.mark.parametrize("seed", SEEDS)
def test_continuous_models_of_random_shapes_and_widths(seed):
    rng = np.random.default_rng(seed)
    shapes = rng.integers((3, 1, 1), (16, 5, 4), (3, 3)).tolist()
    layers = [(*shape, bits) for shape, bits in zip(shapes, cycle(WEIGHT_BITS[seed % 7]))]
    model = lively(layers, rng.integers(1, 6, 3).tolist(), seed)
    lanes = LANES[(seed + seed // 7) % 7]
    check = CoreCheck(model, "icarus", lanes=lanes, audio=False, loadable=seed % 2 == 0)
    frames = Bank(model.bank).feed(bursts(seed, 16, 4))[:30]
    wait = steps(WAIT, 30 + 7 * seed)  # so that the reset falls within a packed row
    program = np.r_[steps(SEND, frames[:3]), wait, steps(RESET), steps(SEND, frames)]
    outcome = check.run(program, step_stages(model, frames), stalls=30, seed=seed)
    assert outcome.first_mismatch is None
    assert outcome.network_cycles > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_isolated_models_of_random_shapes_and_widths(seed):
    model, rng = seeded_model(seed, WEIGHT_BITS[seed % 7]), np.random.default_rng(seed)
    engine = fitting_engine(model, LANES[(seed + seed // 7) % 7])
    if seed % 3 == 2:
        engine = replace(engine, slot_mask=ALL_SLOTS)
    check = CoreCheck(model, "icarus", engine=engine, audio=False, loadable=seed % 2 == 1)
    words = [random_word(rng, length, model.network.spec.features) for length in (9, 4, 12)]
    program = np.concatenate([word_steps(word) for word in words])
    outcome = check.run(program, back_stages(model, words))
    assert (outcome.first_mismatch, len(outcome.results)) == (None, len(words))
    assert outcome.network_cycles == check.image.network_cycles
