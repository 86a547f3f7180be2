import json

import numpy as np
import pytest
from scalynet.audio.recording import write
from scalynet.model import save
from tone_model import say, tone_model
from tone_phrases import tone_phrases


@pytest.fixture
def run(cli, tmp_path):
    """Write each clip's tones, and evaluate the tone model on them."""

    def run(clips, *options, margin=5, as_json=True):
        save(tone_model(margin=margin), tmp_path / "m")
        for number, (name, tones) in enumerate(clips.items()):
            write(tmp_path / "data" / f"{name}.wav", say(tones) + np.int16(number))
        options = (*options, "--json") if as_json else options
        status, out, err = cli("eval", tmp_path / "m", tmp_path / "data", *options)
        return status, json.loads(out) if as_json and not status else out + err

    return run


def test_the_first_word_is_the_answer_then_unknown_then_silence(run):
    clips = {"A/x": [3, 0, 1], "A/y": [1, 0], "B/x": [1], "_unknown_/x": [3], "_silence_/x": []}
    _, result = run(clips)
    assert result["labels"] == ["A", "B", "C", "_unknown_", "_silence_"]
    assert np.argwhere(result["confusion"]).tolist() == [[0, 0], [0, 1], [1, 1], [3, 3], [4, 4]]
    assert (result["accuracy"], result["clips"]) == (0.8, 5)
    assert (result["accepted"], result["wrongly_accepted"], result["rejected"]) == (2 / 3, 0.2, 1)


def test_accuracy_ignores_the_margin(run):
    _, result = run({"A/x": [0], "B/x": [1]}, margin=255)
    assert (result["accuracy"], result["accepted"]) == (1, 0)


def test_the_test_split_is_the_default(run):
    clips = {"train/A/x": [1], "train/B/x": [0], "test/A/x": [0], "test/B/x": [1]}
    assert run(clips)[1]["accuracy"] == 1
    assert run(clips, "--split", "train")[1]["accuracy"] == 0


def test_labels_that_the_model_lacks_are_listed_until_they_are_settled(run):
    clips = {"one/x": [0], "two/x": [3]}
    status, message = run(clips)
    assert status == 2
    assert "lacks the labels one, two" in message
    assert run(clips, "--map", "one=A", "--others", "unknown")[1]["accuracy"] == 1


def test_a_stream_counts_caught_wrong_and_false_words(run, tmp_path):
    clips = {"A/x": [0], "A/y": [1], "B/x": [1], "B/y": [3], "_unknown_/x": [2]}
    _, result = run(clips, "--stream", "--snr", 30, "--plot", tmp_path / "curve.png")
    assert (result["caught"], result["wrong"], result["false_accepts"]) == (0.5, 0.25, 1)
    assert result["false_accepts_per_hour"] == pytest.approx(3600 / 10)
    assert (result["curve"][-1]["caught"], result["curve"][-1]["false_accepts"]) == (0, 0)
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert run(clips, "--stream", "--snr", -40)[1]["caught"] < 0.5


def test_false_accepts_are_counted_on_every_negative(run, tmp_path):
    write(first := tmp_path / "first.wav", say([0, 3, 1, 3]))
    write(second := tmp_path / "second.wav", say([2, 3]))
    _, result = run({"A/x": [0], "B/x": [1]}, "--stream", "--negatives", first, second)
    assert (result["false_accepts"], result["false_accepts_per_hour"]) == (3, 1800)


def test_other_words_and_silence_are_counted_apart(run):
    clips = {"A/x": [0], "_unknown_/x": [1], "_unknown_/y": [3], "_silence_/x": []}
    text = run(clips, as_json=False)[1]
    assert "Other words wrongly accepted: 1 of 2." in text
    assert "Silence wrongly accepted: 0 of 1." in text


def test_a_plot_replaces_only_an_earlier_plot(run, tmp_path):
    (path := tmp_path / "photo.png").write_bytes(b"\x89PNG mine")
    clips, options = {"A/x": [0], "B/x": [1]}, ("--stream", "--plot", path)
    assert (run(clips, *options)[0], path.read_bytes()) == (2, b"\x89PNG mine")
    assert run(clips, *options, "--force")[0] == run(clips, *options)[0] == 0


def test_the_tables_say_the_same_as_the_json(run):
    clips = {"A/x": [0], "B/x": [0]}
    assert "Accuracy: 1 of 2 clips," in (text := run(clips, as_json=False)[1])
    assert "1 of 2 words accepted rightly, and 1 accepted as another word" in text
    assert "No other words were tested" in text
    assert "50.0%" in run(clips, "--stream", as_json=False)[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--snr", 10), "need --stream"),
        (("--stream", "--snr", "nan"), "SNR must be"),
        (("--stream", "--negatives", "absent.wav"), "absent.wav"),
        (("--stream", "--plot", "curve.xyz"), "curve.xyz"),
    ],
)
def test_bad_options_are_refused(run, options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, message = run({"A/x": [0], "B/x": [1]}, *options)
    assert status == 2
    assert cause in message


def test_two_words_in_one_file_need_their_times(cli, tmp_path):
    save(tone_model(), tmp_path / "m")
    write(tmp_path / "a.wav", say([0, 1]))
    (tmp_path / "set.csv").write_text("path,label,von,bis\na.wav,A,0,1\na.wav,B,1,2\n")
    status, _, error = cli("eval", tmp_path / "m", tmp_path / "set.csv")
    assert status == 2 and "columns start and end" in error


def test_a_rejected_clip_is_right_if_the_model_has_no_class_for_it(cli, tmp_path):
    save(tone_phrases(), tmp_path / "m")
    for name, tones in {"cat/x": [3], "cat/y": [3, 3], "dog/x": [0], "_silence_/x": []}.items():
        write(tmp_path / "data" / f"{name}.wav", say(tones))
    command = "eval", tmp_path / "m", tmp_path / "data", "--map", "cat=_unknown_,dog=_unknown_"
    result = json.loads(cli(*command, "--json")[1])
    assert result["accuracy"] == result["rejected"] == 0.75
    assert result["confusion"][-2:] == [[1, 0, 0, 2, 0], [0, 0, 0, 0, 1]]
    assert "Accuracy: 3 of 4 clips. Other words and silence count as right" in cli(*command)[1]


@pytest.mark.parametrize(("margin", "accuracy"), [(5, 0.5), (255, 1)])
def test_other_words_are_right_if_rejected_at_the_margin(run, margin, accuracy):
    _, result = run({"cat/x": [0], "dog/x": [3]}, "--others", "unknown", margin=margin)
    assert result["accuracy"] == result["rejected"] == accuracy
