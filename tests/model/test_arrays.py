"""The model's stages validate the arrays that they are given."""

import re

import numpy as np
import pytest
from scalynet.model.continuous.recogniser import random_continuous
from scalynet.model.endpoint import Segment
from scalynet.model.recogniser import random_model
from scalynet.model.shape import NetworkSpec

ISOLATED = random_model(NetworkSpec(frames=5, features=8, hidden=(), classes=3))
ROWS, ENCODING, NORMALISER, WORDS, DECIDER, _ = random_continuous([(6, 1, 1)], [3, 4]).stages()


def classify_frames(frames):
    return ISOLATED.classify(Segment(0, frames))


@pytest.mark.parametrize(
    ("function", "shape", "expected"),
    [
        (ISOLATED.network.scores, (2, 5, 8), "aligned must be int8 of shape (words, 5, 8)"),
        (ISOLATED.network.outputs, (2, 5, 8), "aligned must be int8 of shape (words, 5, 8)"),
        (classify_frames, (3, 8), "frames must be uint8 of shape (frames, 8)"),
        (ROWS.stacker.feed, (3, 24), "frames must be uint8 of shape (frames, 24)"),
        (ENCODING.feed, (2, 96), "rows must be int8 of shape (steps, 96)"),
        (NORMALISER.feed, (2, 6), "vectors must be int8 of shape (steps, width)"),
        (WORDS.feed, (2, 6), "vectors must be int8 of shape (steps, 6)"),
        (DECIDER.feed, (2, 7), "zones must be int8 of shape (steps, 7)"),
    ],
)
def test_the_error_names_the_expected_type_and_shape(function, shape, expected):
    valid = np.ones(shape, np.int64)
    function(valid)
    cases = {"float32": valid.astype(np.float32), "values from 300": valid * 300}
    cases[f"shape {valid[0].shape}"] = valid[0]
    if "width" not in expected:
        cases[f"shape {valid.swapaxes(-1, -2).shape}"] = valid.swapaxes(-1, -2)
    for cause, array in cases.items():
        with pytest.raises(ValueError, match=f"{re.escape(expected)}, not .*{re.escape(cause)}"):
            function(array)
