import json

from audio_files import make_tree
from scalynet.audio.recording import read, write


def test_counts(cli, tmp_path):
    make_tree(tmp_path, "train/[b]_ann_1.wav train/[b]_bob_1.wav test/=no_cy_1.wav")
    summary = json.loads(cli("data", tmp_path, "--json")[1])
    assert (summary["clips"], summary["labels"]) == (3, ["=no", "[b]"])
    assert (summary["speakers"], summary["splits"]) == (
        ["ann", "bob", "cy"],
        {"train": 2, "test": 1},
    )
    assert "Speakers: ann, bob, cy." in cli("data", tmp_path)[1]
    rows = [line.split() for line in cli("data", tmp_path)[1].splitlines()]
    assert ["[b]", "2", "2", "2", "0"] in rows


def test_an_ambiguous_layout_needs_a_pattern(cli, tmp_path):
    status, _, error = cli("data", make_tree(tmp_path, "02/7_02_4.wav 03/8_03_4.wav"))
    assert (status, error.count("--pattern"), error.count("\n")) == (2, 2, 1)
    output = cli("data", tmp_path, "--pattern", "{speaker}/{label}_*", "--json")[1]
    assert json.loads(output)["labels"] == ["7", "8"]


def test_a_broken_recording_is_found_unless_checking_is_off(cli, tmp_path):
    (make_tree(tmp_path, "go/a.wav") / "go/b.wav").touch()
    status, _, error = cli("data", tmp_path)
    assert status == 2 and "b.wav: the file is empty" in error
    assert cli("data", tmp_path, "--no-check")[0] == 0


def test_a_copy_in_another_format_is_found(cli, tmp_path):
    make_tree(tmp_path, "train/go/a.wav train/go/b.wav")
    write(tmp_path / "test/go/a.flac", read(tmp_path / "train/go/a.wav"))
    summary = json.loads(cli("data", tmp_path, "--json")[1])
    assert len(summary["duplicates"]) == 1
    assert any("in two splits" in note for note in summary["notes"])
