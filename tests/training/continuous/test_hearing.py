import numpy as np
import pytest
from scalynet.model.continuous.encoder import Encoding
from scalynet.model.continuous.recogniser import random_continuous
from scalynet.training.continuous.bundle import bundled
from scalynet.training.continuous.hearing import AFTER, BEFORE, MARGIN, Spoken, clips_of
from scalynet.training.continuous.phrases import Source
from scalynet.training.continuous.spotter import Hearing

BUNDLE = bundled()[-1]
SPEECH_STEPS = 9


def make_copies(seed):
    shape = 2, 3 * (BEFORE + SPEECH_STEPS + AFTER), BUNDLE.bank.bands
    return np.random.default_rng(seed).integers(0, 150, shape, np.uint8)


@pytest.mark.parametrize("start", [0, 3, 7, 8, 19])
def test_encode_windows_equals_encoding_each_window_from_reset(start):
    layers = [(9, 1, 1), (7, 3, 2), (8, 2, 3), (6, 1, 1)]
    encoder = random_continuous(layers, [3], seed=1).spotter.encoder
    windows = np.random.default_rng(0).integers(-128, 128, (3, 20, 96), np.int8)
    expected = [Encoding(encoder).feed(window)[start:] for window in windows]
    assert np.array_equal(Encoding(encoder).encode_windows(windows, start), expected)


def test_a_clip_equals_the_streamed_vectors_around_the_speech():
    copies = make_copies(0)
    streamed = BUNDLE.vectors(np.concatenate([copies[0, : 3 * BEFORE], copies[0]]))
    expected = streamed[2 * BEFORE + BUNDLE.delay - MARGIN :][: SPEECH_STEPS + 2 * MARGIN]
    assert np.array_equal(clips_of(BUNDLE, copies)[0], expected)


def test_excluded_takes_are_neither_positives_nor_negatives():
    copies = [make_copies(seed) for seed in range(3)]
    takes = [Spoken(x[0], x[0, 0], BEFORE, BEFORE + SPEECH_STEPS, 1, True) for x in copies]
    source, other = Source("a", [], takes[:2], copies[:2]), Source("b", [], takes[2:], copies[2:])
    hearing = Hearing(BUNDLE, [source, other], Source("_unknown_"), [], 0)
    subset, expected = hearing.exclude_takes({takes[0]}), clips_of(BUNDLE, copies[1])
    assert np.array_equal(subset.clips[source], [expected]) and len(hearing.clips[source]) == 2
    (negatives,) = subset.rivals(other, np.random.default_rng(0))
    assert np.array_equal(negatives, expected.reshape(negatives.shape))
