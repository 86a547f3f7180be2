import numpy as np
import pytest
from scalynet.model.continuous.match import cleared, match
from scalynet.training.continuous.paths import BLOCK, aligned, scale, track


@pytest.mark.parametrize("zone_count", [1, 2, 23, 120])
@pytest.mark.parametrize("step_count", [1, 37, 2 * BLOCK + 1])
def test_track_equals_the_integer_matcher(zone_count, step_count):
    """With one-hot zones, each vector holds the zones' scores. Some of them saturate."""
    scores = np.random.default_rng(0).integers(-150, 150, (step_count, zone_count))
    sums, expected = cleared(zone_count), []
    for row in scores.clip(-128, 127).astype(np.int8):
        match(row, np.array([zone_count]), sums, np.empty(1, np.int8))
        expected.append(int(sums[0, -1]))
    gain = scale(zone_count)
    actual = track(np.eye(zone_count, dtype=np.float32), (scores / gain).astype(np.float32))
    assert np.rint(actual * gain * zone_count).tolist() == expected


def test_aligned_recovers_the_zones_from_clips_of_different_tempo():
    basis = np.eye(6, dtype=np.float32)
    clips = basis[np.array([[5, 0, 1, 2, 3, 5, 5, 5, 5], [5, 5, 0, 4, 1, 4, 2, 4, 3]])]
    assert np.array_equal(aligned(basis[:4], clips), [basis[:4], basis[:4]])
