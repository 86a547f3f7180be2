import numpy as np
import pytest
from scalynet.training.augment import channel
from scalynet.training.augment.time_scale import resample, stretch_time

TONE = np.sin(2 * np.pi * 190 * np.arange(32_000) / 16_000).astype(np.float32)
NOISE = np.random.default_rng(0).standard_normal(32_000, np.float32)
NO_EFFECTS = {"band_limit_probability": 0, "clipping_probability": 0, "gate_probability": 0}


def measure_band_fraction(sound, low_hertz, high_hertz):
    power = np.abs(np.fft.rfft(sound * np.hanning(len(sound)))) ** 2
    hertz = np.fft.rfftfreq(len(sound), 1 / 16_000)
    return power[(hertz >= low_hertz) & (hertz <= high_hertz)].sum() / power.sum()


def apply_effect(name, sound):
    settings = channel.ChannelSettings(**NO_EFFECTS | {name: 1}, overdrive_db=(20, 20))
    return channel.apply_signal_chain(np.random.default_rng(3), sound, settings).astype(float)


def test_resampling_scales_the_pitch():
    assert measure_band_fraction(resample(TONE, 1, 1.2, 16_000), 225, 231) > 0.999


@pytest.mark.parametrize("pace", [0.6, 1, 1.6])
def test_stretching_keeps_the_pitch_and_scales_the_time(pace):
    fading = TONE * np.linspace(1, 0, len(TONE), dtype=np.float32)
    stretched = stretch_time(fading, (np.arange(100) * 160 * pace).astype(np.int64))
    assert measure_band_fraction(stretched, 182, 198) > 0.98
    assert np.abs(stretched[-160:]).max() == pytest.approx(1 - pace / 2, abs=0.02)


def test_noise_gate_closes_after_its_hold_time():
    sound = NOISE * np.repeat(np.float32([0.01, 1, 0.01, 0.01]), 8000)
    gains = channel.apply_noise_gate(sound, -20, 40, 10) / sound
    np.testing.assert_allclose(gains[[7600, 8200, 17_300, 18_000]], [0.01, 1, 1, 0.01], rtol=1e-4)


def test_clipping_flattens_the_peaks():
    clipped = np.abs(apply_effect("clipping_probability", TONE))
    assert np.mean(clipped >= clipped.max() - 1) > 0.9


def test_band_limit_removes_the_highest_frequencies():
    assert measure_band_fraction(apply_effect("band_limit_probability", NOISE), 7300, 8000) < 1e-4
