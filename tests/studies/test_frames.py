import json

import pytest
from scalynet.studies import frames
from scalynet.studies.support import counts


def test_memory_grows_with_the_frames_for_scaly_and_with_their_square_for_its_rival():
    small, large = (
        [counts.calculate_parallel(spec, [n - 1]) for spec in frames.pair(n, 24, 8, 12)]
        for n in (35, 70)
    )
    assert [one.multipliers for one in large] == [69 + 12] * 2
    growth = [b.memory_bits / a.memory_bits for a, b in zip(small, large, strict=True)]
    assert growth == pytest.approx([2, 4], rel=0.03)


@pytest.mark.slow
def test_the_quick_study(cli, tmp_path):
    status, out, _ = cli("study", "frames", "--quick", "--json", "-o", tmp_path)
    scaly, rival = json.loads(out)[-2:]
    assert status == 0 and (scaly["design"], rival["design"]) == ("scaly", "fully connected")
    assert scaly["measured"] and scaly["dsp"] == rival["dsp"] == 4 + 2
    assert all(rival[key] > scaly[key] for key in ("memory_bits", "cycles", "connections"))
    assert (tmp_path / "frames.png").read_bytes().startswith(b"\x89PNG")
