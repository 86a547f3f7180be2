from dataclasses import replace

import numpy as np
import pytest
from blocks import run_block
from scalynet.hdl.trace import Trace
from scalynet.model.bank import Bank, mel_bank
from scalynet.model.engine import EngineSpec
from scalynet.model.trace import TraceSpec, align
from scalynet.sim.check import word_steps
from shapes import random_word, square

pytestmark = pytest.mark.usefixtures("forgetful_rams")


def check(spec, engine, program, words, stalls=0):
    block, constants = Trace(spec, engine), {"frames": engine.frames}
    data = run_block(block, [program], stalls, constants, drain=3000)[0]["o"].data
    beats = data.reshape(len(words), engine.frames, engine.beats, -1)
    values = beats[..., : engine.beat].reshape(len(words), engine.frames, -1)
    expected = [align(spec, word, engine.frames) for word in words]
    np.testing.assert_array_equal(values[..., : engine.features].view(np.int8), expected)
    flags = np.zeros(beats.shape[:3])
    flags[:, :, -1], flags[:, -1, -1] = 1, 3
    np.testing.assert_array_equal(beats[..., -1], flags)


def test_silence_and_full_scale_squares():
    signals = [np.zeros(1600, np.int16), square(3200, 2), square(3200, 100)]
    words = [Bank(mel_bank()).feed(samples) for samples in signals]
    check(TraceSpec(), EngineSpec(frames=35), np.concatenate([*map(word_steps, words)]), words)


@pytest.mark.parametrize(("lanes", "frames"), [(8, 1), (8, 127), (9, 7), (16, 16)])
def test_words_of_every_length_and_extreme(lanes, frames):
    spec, rng = replace(TraceSpec(), capacity=16, slack=9), np.random.default_rng(lanes)
    words = [random_word(rng, length, 11) for length in (1, 2, 7, 12, 15, 16, 17, 40)]
    flashing = np.arange(16)[:, None].repeat(11, axis=1) % 2 * 255
    words += [flashing.astype(np.uint8), np.full((16, 11), 255, np.uint8)]
    engine = EngineSpec(lanes=lanes, features=11, frames=frames)
    check(spec, engine, np.concatenate([*map(word_steps, words)]), words, stalls=30)


@pytest.mark.parametrize(("lanes", "features"), [(8, 1), (8, 2), (16, 1), (9, 11)])
def test_a_depth_of_0_leaves_the_level_alone(lanes, features):
    spec, rng = TraceSpec(cap=511, depth=0, capacity=16), np.random.default_rng(features)
    words = [rng.integers(0, 256, (length, features), np.uint8) for length in (1, 2, 7, 16)]
    words += [np.full((3, features), level, np.uint8) for level in (0, 255)]
    engine = EngineSpec(lanes=lanes, features=features, frames=5)
    check(spec, engine, np.concatenate([*map(word_steps, words)]), words, stalls=30)


def test_the_last_pick_may_overwrite_the_last_step():
    """`capacity` + `frames` is a power of two, so the two share the same note."""
    spec, rng = replace(TraceSpec(), capacity=20, slack=9), np.random.default_rng(0)
    late_jump = np.zeros((20, 4), np.uint8)
    late_jump[-1] = 255
    words = [late_jump, *(random_word(rng, length, 4) for length in (20, 19, 25, 20))]
    program = np.concatenate([*map(word_steps, words)])
    check(spec, EngineSpec(features=4, frames=12), program, words)


def test_first_drops_a_part_word_and_is_optional():
    rng = np.random.default_rng(0)
    dropped, *words = (random_word(rng, 6, 4) for _ in range(3))
    unmarked = word_steps(words[1]) & ~np.uint32(1 << 9)
    program = np.r_[word_steps(dropped, ends=False)[:-2], word_steps(words[0]), unmarked]
    check(TraceSpec(), EngineSpec(features=4, frames=5), program, words)
