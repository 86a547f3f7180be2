import json

import numpy as np
import pytest
from scalynet.studies.robustness import compare_channels
from scalynet.studies.support.channels import CHANNELS
from scalynet.training.corpus import Take
from tone_model import say, tone_model


def test_each_channel_keeps_the_sound_and_changes_what_it_names():
    low, high = say([0]), say([3])
    assert CHANNELS["-30 dB gain"](low).std() == pytest.approx(low.std() / 31.6, rel=0.01)
    assert CHANNELS["10% DC offset"](low).mean() == pytest.approx(3277, abs=2)
    assert CHANNELS["8 kHz"](high).std() < high.std() / 10
    for name in ("MP3", "M4A", "8 kHz", "44.1 kHz stereo 24-bit", "48 kHz float"):
        assert np.linalg.norm(CHANNELS[name](low)) == pytest.approx(np.linalg.norm(low), rel=0.1)


def test_a_word_that_a_channel_removes_is_counted_as_lost():
    takes = [Take(say([0]), "A"), Take(say([3]), "D")]
    rows = {row["measure"]: row for row in compare_channels(tone_model(tuple("ABCD")), takes)}
    assert (rows["8 kHz"]["points_lost"], rows["8 kHz"]["same_answer"]) == (50, 0.5)
    assert (rows["MP3"]["points_lost"], rows["MP3"]["same_answer"]) == (0, 1)


def test_missing_corpora_are_named(cli, tmp_path):
    (tmp_path / "commands").mkdir()
    status, _, err = cli("study", "robustness", "--data", tmp_path, "-o", tmp_path / "out")
    assert status == 2
    assert "lacks the folders digits, an4, vowels, noise" in err


@pytest.mark.real_data
def test_a_quick_study_measures_every_part(cli, data, tmp_path):
    _, out, _ = cli("study", "robustness", "--data", data, "--quick", "-o", tmp_path, "--json")
    rows = {row["measure"]: row["accuracy"] for row in json.loads(out)}
    assert rows["twelve vowels"] > 0.8
    assert rows["five examples: ten digits, no margin"] > 0.85
    assert rows["pink noise at 10 dB, no margin"] > 0.75
    assert rows["M4A"] > 0.8
    assert (tmp_path / "robustness.png").exists()
