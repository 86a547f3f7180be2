import json
from pathlib import Path

import numpy as np
import pytest
from audio_files import wav
from mock_microphone import plug_in
from scalynet.audio import microphone
from scalynet.audio.recording import write
from scalynet.model import save
from tone_model import say, tone_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tone_model(), "tones")
    write("in/cab.wav", say([2, 3, 0, 1]))
    write("in/quiet.wav", say([]))
    Path("names.txt").write_text("Abba\nCáb\nBaa\n李\n", "utf-8-sig")


def test_accepted_words_with_their_times_and_the_file_as_typed(cli):
    status, output, _ = cli("recognize", "tones", "./in//cab.wav", "in/quiet.wav", "--json")
    rows = json.loads(output)
    assert status == 0
    assert [(row["file"], row["label"]) for row in rows] == [("./in//cab.wav", x) for x in "CAB"]
    for row, second in zip(rows, (0, 2, 3), strict=True):
        assert second + 0.2 < row["start"] < second + 0.42 < second + 0.68 < row["end"] < second + 1


def test_a_folder_stands_for_its_recordings(cli):
    lines = [line.split() for line in cli("recognize", "tones", "in")[1].splitlines()]
    assert [(line[0], line[-1]) for line in lines] == [("in/cab.wav", x) for x in "CAB"]


def test_all_shows_what_was_rejected(cli):
    rows = json.loads(cli("recognize", "tones", "in/cab.wav", "--all", "--json")[1])
    assert [row["label"] for row in rows if not row["accepted"]] == ["_unknown_"]
    lines = cli("recognize", "tones", "in/cab.wav", "--all")[1].splitlines()
    assert ["rejected" in line for line in lines] == [False, True, False, False]


def test_no_microphone_gets_one_line(cli, monkeypatch):
    plug_in(monkeypatch, None, 16000)
    status, _, error = cli("recognize", "tones", "--live")
    assert (status, error.count("\n")) == (2, 1) and "no microphone" in error


def test_no_words_is_an_empty_list(cli):
    save(tone_model(margin=255), "strict")
    Path("tiny.wav").write_bytes(wav(np.ones(3, np.int16), 48000))
    assert cli("recognize", "strict", "in/cab.wav", "--json")[:2] == (0, "[]\n")
    assert cli("recognize", "tones", "in/quiet.wav", "tiny.wav", "--json")[:2] == (0, "[]\n")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("in/cab.wav absent.wav", "absent.wav: No such file"),
        ("names.txt", "names.txt: not audio"),
        ("in/cab.wav --lexicon in/cab.wav", "cab.wav"),
        ("in/cab.wav --live", "either"),
        ("", "either"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    status, output, error = cli("recognize", "tones", "--json", *arguments.split())
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_a_bad_file_is_named_and_the_others_are_still_read(cli):
    Path("in/b\x1b[31m\n.wav").touch()
    status, output, error = cli("recognize", "tones", "in", "--json")
    assert (status, [row["label"] for row in json.loads(output)]) == (2, ["C", "A", "B"])
    assert error == "scalynet: in/b\\x1b[31m\\n.wav: the file is empty\n"
    assert cli("recognize", "tones", "in")[1].count("cab.wav") == 3


def test_a_lexicon_uses_letters_below_the_margin_too(cli):
    save(tone_model(margin=255), "strict")
    _, output, error = cli("recognize", "strict", "in", "--lexicon", "names.txt", "--json")
    (row,) = json.loads(output)
    assert (row["label"], row["letters"], len(row["matches"])) == ("Cáb", "CAB", 3)
    assert "李" in error
    output = cli("recognize", "strict", "in/cab.wav", "--lexicon", "names.txt", "--top", 1)[1]
    assert [line.split()[-1] for line in output.splitlines()] == ["CAB", "Cáb"]


@pytest.mark.parametrize("options, last", [((), "B"), (("--lexicon", "names.txt"), "Cáb")])
def test_live_prints_a_line_a_word_until_interrupted(cli, monkeypatch, options, last):
    plug_in(monkeypatch, say([2, 0, 1, 3]) / 32768, 16000)
    chunks = microphone.listen()

    def interrupted():
        yield from (next(chunks) for _ in range(170))
        raise KeyboardInterrupt

    monkeypatch.setattr(microphone, "listen", interrupted)
    status, output, _ = cli("recognize", "tones", "--live", "--json", *options)
    labels = [json.loads(line)["label"] for line in output.splitlines()]
    assert (status, len(labels), labels[-1]) == (0, 3, last)
