"""Scoring and aligning vectors against a phrase's zones, with the sums of the model's matcher.

Here a phrase's zones are rows of floats, and its score is their mean along the best path.
"""

import numpy as np
from numpy.typing import NDArray

from ...common.jit import jit
from ...model.continuous.match import CLEARED, HASTE, SCORE_SHIFT
from .bundle import Floats

LEAD = 0.45  # over its threshold, the most that a phrase's score has to show
APART = 40  # steps between peaks that count as different
BLOCK = 1024  # steps that are scored at once, so that the scores stay in the CPU cache
HISTORY = 2  # steps: the longest move from one zone to the next


def scale(zones: int) -> float:
    """Steps of a zone's score for a cosine of 1: as many as let a byte hold the phrase's lead."""
    return min(max((127 << SCORE_SHIFT) / (LEAD * zones), 25), 100)


@jit
def _accumulate_sums(scores: NDArray[np.float32], sums: NDArray[np.int16]) -> None:
    """`model.continuous.match` with its loops exchanged, so that the loop over steps vectorises.

    `scores` is (zones, steps). Each row of `sums` starts with the HISTORY preceding values of that
    zone's `best`, and receives its value at each step after them.
    """
    step_count = scores.shape[1]
    recent, moved = np.zeros(step_count, np.int16), np.zeros(step_count, np.int16)
    for zone in range(len(scores)):
        row, best = scores[zone], sums[zone]
        for step in range(step_count):
            rounded = np.int32(np.int32(row[step] + np.float32(256.5)) - np.int32(256))
            score = np.int16(min(max(rounded, np.int32(-128)), np.int32(127)))
            best[step + HISTORY] = score + max(recent[step], np.int16(moved[step] - HASTE))
            moved[step] = score + recent[step]
        for step in range(step_count):
            recent[step] = max(best[step], best[step + 1])


def _scale_zones(zones: Floats) -> Floats:
    return (zones * np.float32(scale(len(zones)))).astype(np.float32)


def track(zones: Floats, vectors: Floats) -> Floats:
    """The phrase's score at each step."""
    weights, totals = _scale_zones(zones), np.empty(len(vectors), np.float32)
    sums = np.full((len(zones), HISTORY + min(BLOCK, len(vectors))), CLEARED, np.int16)
    for start in range(0, len(vectors), BLOCK):
        block = vectors[start : start + BLOCK]
        _accumulate_sums(weights @ block.T, sums)
        totals[start : start + BLOCK] = sums[-1, HISTORY : HISTORY + len(block)]
        sums[:, :HISTORY] = sums[:, -HISTORY:]
    return totals / (np.float32(scale(len(zones))) * len(zones))


def peaks(scores: Floats, count: int) -> NDArray[np.int64]:
    """The steps of the highest peaks, best first."""
    blocks = np.pad(scores, (0, -len(scores) % APART), constant_values=-9).reshape(-1, APART)
    steps = blocks.argmax(axis=1) + APART * np.arange(len(blocks))
    crowded, rising = np.diff(steps) < APART // 2, np.diff(scores[steps]) > 0
    steps = steps[~(np.r_[crowded & rising, False] | np.r_[False, crowded & ~rising])]
    return steps[np.argsort(-scores[steps], kind="stable")[:count]]


@jit
def _trace_paths(scores: NDArray[np.float32]) -> NDArray[np.int64]:
    """From (clips, zones, steps), the step of each zone on each clip's best path."""
    clip_count, zone_count, step_count = scores.shape
    paths = np.empty((clip_count, zone_count), np.int64)
    sums = np.full((zone_count, HISTORY + step_count), CLEARED, np.int16)
    best = sums[:, HISTORY:]
    for i in range(clip_count):
        _accumulate_sums(scores[i], sums)
        step, stayed = best[-1].argmax(), False
        for zone in range(zone_count - 1, 0, -1):
            paths[i, zone] = step
            back = 2 if step > 1 and best[zone - 1, step - 2] > best[zone - 1, step - 1] else 1
            moved = best[zone - 1, step - back] + scores[i, zone, step]
            stayed = not stayed and best[zone, step] > moved + 0.6
            step = step if stayed else max(step - back, 0)
        paths[i, 0] = step
    return paths


def aligned(zones: Floats, clips: Floats) -> Floats:
    """From (clips, steps, width), the vector that each zone takes, as (clips, zones, width)."""
    paths = _trace_paths(_scale_zones(zones) @ clips.transpose(0, 2, 1))
    return clips[np.arange(len(clips))[:, None], paths]


def stretches(zones: Floats, vectors: Floats, count: int) -> Floats:
    """Those of a stream that score highest, best first, as (count, steps, width)."""
    ends = peaks(track(zones, vectors), count)
    return vectors[np.maximum(ends[:, None] - np.arange(2 * len(zones))[::-1], 0)]


def scores_of(zones: Floats, paths: Floats) -> Floats:
    """The mean score of each path that `aligned` gave."""
    return paths.reshape(len(paths), -1) @ zones.ravel() / np.float32(len(zones))


def nearest(zones: Floats, vectors: Floats, count: int) -> Floats:
    """`aligned`, for the stretches of a stream that score highest."""
    return aligned(zones, stretches(zones, vectors, count))
