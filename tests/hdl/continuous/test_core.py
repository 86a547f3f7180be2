"""Continuous models through the whole core, and cores with both modes."""

from dataclasses import replace

import numpy as np
import pytest
from amaranth import Cat
from paced import paced
from scalynet.audio.recording import read
from scalynet.hdl.core import Core
from scalynet.hdl.lib.parts import fires
from scalynet.hdl.lib.streams import flow
from scalynet.model import load
from scalynet.model.bank import Bank
from scalynet.model.engine import merge_engines
from scalynet.model.formats.image import compile_image, fitting_engine
from scalynet.model.recogniser import random_model
from scalynet.model.shape import LayerSpec, NetworkSpec
from scalynet.sim import check
from scalynet.sim.inputs import DEMO_SENTENCE
from scalynet.sim.probe import RESET, WAIT, Probe, steps
from scalynet.sim.simulators import Run, simulator
from scalynet.sim.stages import compare
from shapes import bursts, lively, small_front_end, square

SPEC = NetworkSpec(frames=6, features=4, hidden=(LayerSpec(width=9, zone=2, overlap=1),), classes=4)
WORDS = random_model(SPEC, 0, small_front_end())
PHRASES = lively([(9, 2, 1), (11, 3, 2), (6, 1, 1)], [5, 3, 4], seed=2)


class Reloading(Probe):
    """RESET unloads the model. "shown" has the core's other outputs, as each feature is taken."""

    def __init__(self, core):
        super().__init__(core, check.taps(core) | {"shown": flow(10).create()})

    def elaborate(self, platform):
        m, core, shown = super().elaborate(platform), self.block, self.streams["shown"]
        m.d.comb += [core.unload.eq(core.restart), shown.valid.eq(fires(core.bank.o))]
        m.d.comb += shown.payload.eq(Cat(core.level, core.listening, core.continuous))
        return m


def test_full_scale_audio_with_stalls_and_a_reset_in_mid_phrase(forgetful_rams):
    samples = np.r_[square(200, 9), bursts(2, 16, 1), np.zeros(400, np.int16)]
    program = np.r_[check.sample_steps(samples[:333]), steps(RESET), check.sample_steps(samples)]
    expected = check.model_stages(PHRASES, samples)
    outcome = check.CoreCheck(PHRASES, "icarus").run(program, expected, stalls=20)
    assert outcome.first_mismatch is None
    assert len(outcome.results) >= 1


@pytest.mark.parametrize(
    ("lanes", "name"),
    [(8, "native"), (24, "native"), pytest.param(8, "icarus", marks=pytest.mark.slow)],
)
def test_one_core_runs_each_kind_of_model_in_turn(lanes, name, forgetful_rams):
    engine = merge_engines(fitting_engine(model, lanes) for model in (WORDS, PHRASES))
    core = Core(WORDS.front_end, engine)
    assert (core.shared is not None) == (lanes == 8)
    check_models_in_turn(core, (PHRASES, WORDS, PHRASES), name)


@pytest.mark.parametrize(
    ("lanes", "name"),
    [(8, "native"), (2, "native"), pytest.param(4, "icarus", marks=pytest.mark.slow)],
)
def test_a_ring_shared_with_the_word_buffer_runs_each_kind_of_model(lanes, name, forgetful_rams):
    """The isolated model wraps in the ring's lower half, and the continuous one needs both."""
    words = random_model(
        replace(SPEC, hidden=(LayerSpec(width=8, zone=1),) * 4), 0, WORDS.front_end
    )
    phrases = lively([(8, 2, 1), (8, 3, 4, 4), (6, 3, 4, 2)], [5, 3, 4], seed=2)
    needs = [fitting_engine(model, lanes) for model in (words, phrases)]
    assert needs[1].rows == 2 * needs[0].rows
    core = Core(words.front_end, replace(merge_engines(needs), shared_ring=True))
    check_models_in_turn(core, (phrases, words, phrases), name)


def check_models_in_turn(core, models, name):
    probe, engine = Reloading(core), core.spec
    samples = np.r_[bursts(2, 16, 4), np.zeros(900, np.int16)]
    program = [
        np.r_[
            steps(RESET),
            check.load_steps(compile_image(model, engine)),
            check.sample_steps(samples),
            steps(WAIT, 5000),
        ]
        for model in models
    ]
    events = simulator(probe, name)(Run(np.concatenate(program), 1_000_000, stalls=20))
    for model, seen in zip(models, probe.recordings(events), strict=True):
        expected = check.model_stages(model, samples)
        assert compare(expected, check.gateware_stages(model, engine, seen))[2] is None
        assert len(expected["results"]) >= 2
        level, flags = seen["shown"].data[:: SPEC.features].T
        assert (
            level[1:].tolist() == Bank(model.front_end.bank).feed(samples).max(axis=1)[:-1].tolist()
        )
        assert set(flags) == ({2, 3} if model.mode == "continuous" else {0, 1})


def test_no_sample_is_dropped_at_the_lowest_clock():
    samples = np.r_[read(DEMO_SENTENCE), square(8000, 7)]
    outcome, dropped = paced(load("lamp"), samples)
    assert (outcome.first_mismatch, dropped) == (None, 0)
    assert len(outcome.results) >= 1


def test_the_pacing_check_sees_a_clock_that_is_too_slow():
    assert paced(PHRASES, bursts(1, 16, 6))[1] == 0 < paced(PHRASES, bursts(1, 16, 6), period=14)[1]
