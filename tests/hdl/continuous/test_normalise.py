import numpy as np
import pytest
from blocks import run_block
from scalynet.hdl.continuous.normalise import Normaliser
from scalynet.model.continuous.normalise import normalise
from scalynet.model.formats.image import normaliser_cycles
from scalynet.sim.probe import RESET, SEND, WAIT, steps
from scalynet.sim.stages import values_of

pytestmark = pytest.mark.usefixtures("forgetful_rams")


def sent(vectors):
    payloads = vectors.view(np.uint8).astype(int)
    payloads[:, -1] |= 1 << 8
    return steps(SEND, payloads)


def check(vectors, room, name, stalls=30):
    """After one reset in each pass, and one inside a vector."""
    block, width = Normaliser(room), vectors.shape[1]
    loud = sent(np.full((1, width), 100, np.int8))
    cuts = [np.r_[loud, steps(WAIT, n * width), steps(RESET)] for n in (50, 170)]
    program = np.r_[*cuts, loud[:-1], steps(RESET), sent(vectors)]
    drain = 2 * normaliser_cycles(width)
    seen = run_block(block, [program], stalls, None, {"i": block.i}, drain, name)[-1]
    assert values_of(seen["o"]).tolist() == normalise(vectors).ravel().tolist()
    assert seen["o"].data[:, 1].tolist() == ([0] * (width - 1) + [1]) * len(vectors)
    return (seen["o"].cycles - seen["i"].cycles)[width - 1 :: width]


@pytest.mark.parametrize(("width", "room"), [(1, 1), (5, 16), (8, 8)])
def test_random_and_full_scale_vectors(width, room):
    rng = np.random.default_rng(width)
    random = rng.integers(-128, 128, (12, width)) >> rng.integers(0, 7, (12, 1))
    flat = np.repeat([[0], [-1], [1], [127], [-128]], width, axis=1)
    check(np.r_[random, flat].astype(np.int8), room, "icarus")


def test_every_vector_of_two_elements():
    check(np.arange(1 << 16, dtype=np.uint16).view(np.int8).reshape(-1, 2), 2, "native", 0)


def test_the_widest_vector_at_full_scale_takes_the_cycles_that_are_promised():
    vectors = np.repeat(np.int8([[-128], [127]]), 256, axis=1)
    cycles = check(vectors, 256, "native", stalls=0)
    assert 0.99 * normaliser_cycles(256) < cycles.max() <= normaliser_cycles(256)
