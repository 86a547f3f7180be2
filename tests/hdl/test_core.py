from dataclasses import replace

import numpy as np
import pytest
from block_ram import use_forgetful_rams
from long_run import noisy_speech
from paced import paced
from scalynet.audio.recording import read
from scalynet.model import load
from scalynet.model.recogniser import random_model
from scalynet.model.shape import LayerSpec, NetworkSpec
from scalynet.sim.check import CoreCheck, sample_steps
from scalynet.sim.probe import RESET, steps
from scalynet.sim.stages import back_stages, front_stages
from shapes import bursts, random_word, small_front_end, square

SPEC = NetworkSpec(frames=6, features=4, hidden=(LayerSpec(width=9, zone=2, overlap=1),), classes=4)
SMALL = random_model(SPEC, 0, small_front_end())


@pytest.mark.parametrize("manual", [False, True])
def test_audio_to_results_with_stalls_and_a_reset_in_mid_word(manual, forgetful_rams):
    check = CoreCheck(SMALL, "icarus", manual=manual, loadable=manual)
    samples = np.r_[bursts(0, 16, 1) // 8, bursts(0, 16, 1), SMALL.front_end.tail(0)]
    front, words = front_stages(SMALL, samples, len(samples) if manual else None)
    cut_short = sample_steps(np.r_[np.zeros(40, np.int16), square(150, 9)], 999)
    program = np.r_[cut_short, steps(RESET), sample_steps(samples, len(samples))]
    outcome = check.run(program, front | back_stages(SMALL, words), stalls=20)
    assert outcome.first_mismatch is None
    assert len(outcome.results) >= 2


@pytest.mark.parametrize(("lanes", "capacity"), [(8, 24), (9, 17)])
def test_a_long_press_gives_the_words_in_it(lanes, capacity, forgetful_rams):
    model = replace(SMALL, front_end=small_front_end(capacity=capacity))
    hush, rng = np.random.default_rng(0).normal(0, 20, (3, 40 * 16)), np.random.default_rng(1)
    check = CoreCheck(model, "native", lanes=lanes, manual=True)
    recalled = 0
    for wait in range(0, 30):
        tone = 9000 * np.sin(np.arange(rng.integers(2, 20) * 16) * rng.uniform(0.1, 2.5))
        samples = np.r_[hush[0, : wait * 16], tone, hush[1], tone, hush[2]].astype(np.int16)
        outcome = check.audio(samples, stalls=20, seed=wait)
        assert outcome.first_mismatch is None
        recalled += outcome.result_cycles > check.image.result_cycles
    assert recalled >= 10


@pytest.mark.parametrize(("asleep", "audio"), [(36, True), (36, False), (500, True), (500, False)])
def test_block_ram_that_reads_zero_after_power_on(asleep, audio, monkeypatch):
    use_forgetful_rams(monkeypatch, asleep)
    check = CoreCheck(SMALL, "icarus", audio=audio)
    word = random_word(np.random.default_rng(0), 9, 4)
    outcome = check.audio(bursts(0, 16, 1)) if audio else check.frames([word])
    assert outcome.first_mismatch is None
    assert len(outcome.results) >= 1


def test_the_pacing_check_sees_a_clock_that_is_too_slow():
    assert paced(SMALL, bursts(1, 16, 6), period=8)[1] > 0


def test_no_sample_is_dropped_at_the_lowest_clock():
    model = load("commands")
    # Unbroken loud bursts open a word in the frame after one is cut off at its longest. They
    # keep growing, so that no word stays in the shadow of the last.
    growing = square(80000, 7) * (np.arange(80000) % 1600 < 500) * np.geomspace(0.01, 1, 80000)
    samples = np.r_[bursts(1, 160, 3) // 100, growing]
    outcome, dropped = paced(model, samples.astype(np.int16))
    assert (outcome.first_mismatch, dropped) == (None, 0)
    assert len(outcome.results) >= 3


@pytest.mark.real_data
def test_unbroken_noisy_speech(data):
    outcome, dropped = paced(load("commands"), noisy_speech(data, 15))
    assert (outcome.first_mismatch, dropped) == (None, 0)
    assert len(outcome.results) >= 5


@pytest.mark.extended
@pytest.mark.real_data
def test_two_real_words_under_cocotb(data):
    names = ("2_theo_5", "6_nicolas_5")
    first, second = (read(next((data / "digits" / "train").glob(f"{name}.*"))) for name in names)
    model = load("digits")
    gap = np.zeros((model.front_end.endpoint.wait + 4) * model.front_end.bank.hop, np.int16)
    outcome = CoreCheck(model, "icarus").audio(np.r_[first, gap, second])
    assert outcome.first_mismatch is None
    assert [model.labels[label] for label, _, _ in outcome.results] == ["2", "6"]
