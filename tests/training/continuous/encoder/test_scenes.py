from itertools import groupby

import numpy as np
import pytest
from scalynet.training.continuous.encoder.dataset import load_dataset
from scalynet.training.continuous.encoder.labels import label_frames
from scalynet.training.continuous.encoder.speech import SpeechSampler, SpeechSettings
from scalynet.training.continuous.phonemes import PARTS, PAUSE
from scalynet.training.continuous.table import labels_of
from tone_corpus import DICTIONARY, HERTZ, write_dataset


def test_scene_labels_equal_the_labels_of_typed_phrases():
    phonemes = np.array([PAUSE, *DICTIONARY["keys"], PAUSE, *DICTIONARY["see"], PAUSE])
    alignment = [
        (PARTS * x + part * bool(x), int(not part and not repeat))
        for x in phonemes
        for part in range(PARTS)
        for repeat in range(6)
    ]
    alignment = np.array(alignment, np.uint8)
    samples = [label_frames(np.random.default_rng(seed), alignment) for seed in range(9)]
    actual = np.median(samples, axis=0).astype(int).tolist()  # the median undoes context dropout
    expected = labels_of(phonemes).reshape(-1, 5).tolist()
    assert [label for label, _ in groupby(actual)][:-2] == expected[1:-2]


@pytest.mark.parametrize("stretch_probability", [0, 1])
def test_alignment_follows_the_waveform_at_any_pitch_and_pace(tmp_path, stretch_probability):
    settings = SpeechSettings(stretch_probability=stretch_probability, fast_probability=0.5)
    sampler = SpeechSampler(load_dataset(write_dataset(tmp_path)), settings)
    track, alignment = sampler.draw_track(np.random.default_rng(0), 3000)
    spectra = np.abs(np.fft.rfft(track.reshape(-1, 160) * np.hanning(160), 1600))
    is_middle = alignment[:, 0] % PARTS == 1
    expected = np.array([HERTZ[state // PARTS] for state in alignment[is_middle, 0]])
    ratios = 10 * spectra[is_middle].argmax(axis=1) / expected
    assert is_middle.sum() > 400
    assert np.mean((ratios > 0.7) & (ratios < 1.4)) > 0.97
