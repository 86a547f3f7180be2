"""Each stage against a slower statement of what it means."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scalynet.model.continuous.decide import NEAR, NEAR_WAIT, Decider
from scalynet.model.continuous.encoder import Encoding
from scalynet.model.continuous.match import HASTE, cleared, match
from scalynet.model.continuous.normalise import normalise
from scalynet.model.continuous.recogniser import random_continuous
from scalynet.model.continuous.stack import Stacker
from scalynet.model.continuous.words import MAX_ZONES
from shapes import bursts

MODEL = random_continuous([(9, 1, 1), (7, 3, 2), (8, 2, 3), (6, 1, 1)], [3, 6, 1], seed=1)


def test_a_row_is_three_frames_and_their_running_mean():
    frames = np.array([[200, 0], [100, 255], [50, 64], [9, 9]], np.uint8)
    assert (Stacker(2).feed(frames).astype(int) + 128).tolist() == [
        [200, 0, 100, 255, 50, 64, 5, 4]
    ]
    assert Stacker(1).feed(np.full((3000, 1), 255, np.uint8))[-1].tolist() == [127] * 4


def test_the_encoder_is_its_formula():
    encoder = MODEL.spotter.encoder
    x = np.random.default_rng(0).integers(-128, 128, (20, 96), np.int8)
    for taps, got in zip(encoder.layers, Encoding(encoder).outputs(x), strict=True):
        sums = np.tile(taps.layer.biases[0].astype(int) * 32, (len(x), 1))
        for step, tap in itertools.product(range(len(x)), range(taps.taps)):
            if (source := step - (taps.taps - 1 - tap) * taps.gap) >= 0:
                sums[step] += taps.layer.weights[0, :, tap].astype(int) @ x[source]
        x = np.clip(sums >> taps.layer.shift, -128 if taps is encoder.layers[-1] else 0, 127)
        assert got.tolist() == x.tolist()


@given(st.lists(st.integers(-128, 127), min_size=1, max_size=64))
def test_the_normaliser_is_its_formula(vector):
    length = math.isqrt(sum(x * x for x in vector)) + 1
    wanted = [abs(x) * 128 // length * (1 if x > 0 else -1) for x in vector]
    assert normalise(np.array([vector], np.int8))[0].tolist() == wanted


def matched(zones):
    sums, scores = cleared(zones.shape[1]), np.empty((len(zones), 1), np.int8)
    for step, row in enumerate(zones):
        match(row, np.array([len(row)]), sums, scores[step])
    return scores[:, 0], sums


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_matcher_finds_the_best_of_all_paths(count):
    zones = np.random.default_rng(count).integers(-128, 128, (14, count), np.int8)
    for end, score in enumerate(matched(zones)[0]):
        totals = [-9999]
        for moves in itertools.product(range(3), repeat=count - 1):
            steps = end - np.cumsum([0, *moves])[::-1]
            if steps[0] >= 0 and (0, 0) not in itertools.pairwise(moves):
                totals.append(zones[steps, range(count)].sum(dtype=int) - HASTE * moves.count(0))
        assert score == max(max(totals) >> 3, -128)


@pytest.mark.parametrize("extreme", [-128, 127])
def test_no_sum_overflows(extreme):
    scores, sums = matched(np.full((400, MAX_ZONES), extreme, np.int8))
    assert sums[:, -1].tolist() == [extreme * MAX_ZONES] * 2
    assert scores.tolist() == [-128] * (MAX_ZONES // 2 - 1) + [extreme] * (401 - MAX_ZONES // 2)


def decided(*columns):
    """Phrases of one zone, whose scores are an eighth of these."""
    zones = np.array(columns, np.int8).T.copy()
    peaks = Decider(np.ones(len(columns), np.int64), 2).feed(zones)
    return [(peak.step, peak.reported, peak.scores.tolist()) for peak in peaks]


def test_a_peak_is_reported_once_it_has_stood():
    assert decided([8, 16, 0, 0, 0], [0, 8, 8, 16, 0]) == [(1, 3, [2, 1])]
    assert decided([8, 16, 0, 0, 0, 0], [0, 8, 8, 24, 0, 0]) == [(3, 5, [0, 3])]


def test_a_near_miss_waits_longer_and_a_far_one_is_not_reported():
    for score, count in ((NEAR, 0), (NEAR + 1, 1)):
        zones = np.full((40, 4), -128, np.int8)
        zones[range(2, 6), range(4)] = 2 * score
        peaks = Decider(np.array([4]), 2).feed(zones)
        assert [(x.step, x.reported) for x in peaks] == [(5, 5 + NEAR_WAIT)] * count


def summary(words):
    return [(x.label, x.margin, x.accepted, x.start, x.end, x.scores.tolist()) for x in words]


@given(st.lists(st.integers(0, 30_000), max_size=6))
def test_words_do_not_depend_on_how_the_stream_is_cut(cuts):
    samples = bursts(0, 160, 2)
    whole = summary(MODEL.listen([samples]))
    assert summary(MODEL.listen(np.split(samples, sorted(cuts)))) == whole != []


def test_sensitivity_moves_every_threshold():
    biases = [MODEL.at_sensitivity(x).spotter.words.phrases[1].bias for x in (0, 0.5, 0.75, 1)]
    assert biases == [-250, -50, 50, 150]
    for wrong in (-0.1, 1.1, math.nan):
        with pytest.raises(ValueError, match="from 0 to 1"):
            MODEL.at_sensitivity(wrong)


def test_push_to_talk_names_the_other_mode():
    with pytest.raises(ValueError, match="--mode isolated"):
        list(MODEL.listen([], manual=True))
