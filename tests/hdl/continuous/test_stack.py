import numpy as np
import pytest
from blocks import run_block
from scalynet.hdl.continuous.stack import Stacker
from scalynet.model.continuous import stack
from scalynet.sim.probe import SEND, steps
from scalynet.sim.stages import values_of
from shapes import random_word

pytestmark = pytest.mark.usefixtures("forgetful_rams")


def check(frames, name="icarus"):
    """After a reset that falls inside a frame of a step."""
    bands = frames.shape[1]
    programs = [steps(SEND, np.full(4 * bands + 1, 255)), steps(SEND, frames)]
    given = run_block(Stacker(bands), programs, stalls=30, name=name)[1]["o"]
    rows = stack.Stacker(bands).feed(frames)
    assert values_of(given).tolist() == rows.ravel().tolist()
    assert given.data[:, 1].tolist() == ([0] * (rows.shape[1] - 1) + [1]) * len(rows)
    return rows


@pytest.mark.parametrize("bands", [4, 7])
def test_random_frames(bands):
    check(random_word(np.random.default_rng(bands), 45, bands))


def test_the_means_reach_both_ends_of_their_range():
    frames = np.repeat(np.uint8([[255, 0, 255], [0, 255, 255]]), 750, axis=0)
    means = check(frames)[:, -3:]
    assert (means[249].tolist(), means[-1].tolist()) == ([127, -128, 127], [-128, 127, 127])
