import numpy as np
import pytest
from scalynet.studies.phrases import distortions


def make_tone(hertz):
    phases = 2 * np.pi * hertz / 16000 * np.arange(48000)
    return (distortions.PEAK_AMPLITUDE * np.sin(phases)).astype(np.float32)


def test_a_higher_tempo_preserves_the_pitch():
    output = distortions.increase_tempo(make_tone(440))
    assert len(output) == pytest.approx(32000, rel=0.02)
    assert np.abs(np.fft.rfft(output)).argmax() * 16000 / len(output) == pytest.approx(440, abs=2)


def test_clipping_limits_all_samples_above_a_tenth_of_the_peak():
    clipped_fraction = np.mean(np.abs(distortions.clip_peaks(make_tone(441))) >= 32767)
    assert clipped_fraction == pytest.approx(1 - 2 / np.pi * np.arcsin(0.1), abs=0.002)


@pytest.mark.parametrize(("hertz", "expected_gain"), [(3000, 1), (5000, 0)])
def test_halving_the_bandwidth_removes_only_tones_above_4_khz(hertz, expected_gain):
    tone = make_tone(hertz)
    gain = distortions.halve_bandwidth(tone).std() / tone.std()
    assert gain == pytest.approx(expected_gain, abs=0.02)
