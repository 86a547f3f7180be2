from dataclasses import replace

import numpy as np
import pytest
from scalynet.audio.dataset import read_dataset
from scalynet.model import load
from scalynet.model.microphone import FAST_CLOCK, capture, cic, halve
from scalynet.sim.board.microphone import waveform
from scalynet.training.corpus import load_takes
from scalynet.training.score import score


def decibels(samples, amplitude):
    return 20 * np.log10(np.std(samples[200:]) * np.sqrt(2) / amplitude)


def sine(hertz, rate, amplitude):
    return np.rint(amplitude * np.sin(2 * np.pi * hertz * np.arange(rate // 10) / rate))


@pytest.mark.parametrize("microphone", ["inmp441", "sph0645", "pdm"])
@pytest.mark.parametrize("hertz", [150, 1000, 3000, 5000, 6500])
def test_the_band_is_flat_to_a_decibel(microphone, hertz):
    heard = capture(microphone, waveform(microphone, sine(hertz, 16000, 10000).astype(np.int16)))
    assert abs(decibels(heard, 10000)) < 1


@pytest.mark.parametrize("hertz", [10500, 12000, 14000, 15500])
def test_what_would_alias_is_cut_by_25_db(hertz):
    assert decibels(halve(sine(hertz, 32000, 50000).astype(np.int64)), 50000) < -25


@pytest.mark.parametrize(("bit", "limit"), [(1, 32767), (0, -32768)])
def test_a_stuck_pdm_line_saturates_and_does_not_wrap(bit, limit):
    bits = np.full(FAST_CLOCK, bit, np.uint8)  # long enough for the 64-bit sums to wrap
    assert set(cic(bits)[4:]) == {(2 * bit - 1) << 17}
    assert set(capture("pdm", bits)[20:]) == {limit}


def test_pdm_starts_without_a_click():
    assert np.abs(capture("pdm", waveform("pdm", np.zeros(100, np.int16)))).max() < 10


def test_i2s_words_are_signed_and_saturate():
    words = np.array([-64, 64, 1 << 21, -(1 << 23), (1 << 23) - 1])
    assert capture("inmp441", words).tolist() == [-1, 1, 32767, -32768, 32767]


@pytest.mark.real_data
def test_pdm_costs_at_most_a_point(data):
    clips = read_dataset(data / "commands" / "test").clips
    takes = load_takes([clips[i] for i in np.linspace(0, len(clips) - 1, 200).astype(int)])
    heard = [replace(t, samples=capture("pdm", waveform("pdm", t.samples))) for t in takes]
    plain, pdm = (score(load("commands"), some).accuracy for some in (takes, heard))
    print(f"PCM {plain:.1%}, PDM {pdm:.1%}")
    assert round(200 * (plain - pdm)) <= 2
