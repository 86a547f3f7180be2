import json
import shutil

import numpy as np
import pytest
from scalynet.audio.recording import read, write
from scalynet.model import load
from scalynet.studies.support import generated

SHAPE = "frames = 12\n[[layer]]\nzone = 4\noverlap = 2\nwidth = 12\n"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    (folder / "shape.toml").write_text(SHAPE)
    return generated.words(folder, takes=2).parent


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "words")


@pytest.fixture
def train(cli, folder):
    def run(*options, effort=0.1, output="m.scaly"):
        small = ("--spec", folder / "shape.toml", "--effort", effort)
        return cli("train", folder / "words.csv", "-o", folder / output, *small, *options)

    return run


def test_a_model_names_voices_that_it_never_heard(train, cli, folder):
    for path in folder.glob("*_voice[67]_*"):  # the test split, which train must not read
        path.rename(path.with_suffix(".away"))
        path.write_text(path.name)
    status, out, _ = train(effort=0.3)
    assert status == 0
    for line in ("48 clips; speakers: 6", "4 words", "none of them heard before: 1", "Confused: "):
        assert line in out
    assert "of 8 held-out clips" in out and "No other words were tested" in out
    assert "%" not in out and "voice0, voice1" in out
    for path in folder.glob("*.away"):
        path.replace(path.with_suffix(".wav"))
    result = json.loads(cli("eval", folder / "m.scaly", folder / "words.csv", "--json")[1])
    assert result["accuracy"] >= 15 / 16
    model = load(folder / "m.scaly")
    assert model.margin > 0
    hiss = np.random.default_rng(0).normal(0, 1, 48_000) * np.repeat([10, 3000, 10], 16_000)
    assert model.recognize(hiss.astype(np.int16)) == []
    for hertz in (330, 880, 1500):
        beep = 3000 * np.sin(np.arange(4800) * hertz * np.pi / 8000)
        assert model.recognize(np.pad(beep, 16_000).astype(np.int16)) == []


def test_the_seed_and_the_rooms_decide_the_model(train, folder):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert train("--seed", seed, effort=0.02, output=name)[0] == 0
    write(folder / "hall.wav", np.pad(np.int16([20_000, *[0] * 900, 9000]), 100))
    assert train("--seed", 1, "--rooms", folder / "hall.wav", effort=0.02, output="d")[0] == 0
    a, b, c, d = ((folder / name).read_bytes() for name in "abcd")
    assert a == b not in (c, d)


def test_other_labels_teach_unknown(train, cli, folder):
    write(hum := folder / "hum.wav", (999 * np.sin(np.arange(9000) / 30)).astype(np.int16))
    others = ("--noise", hum, "--negatives", folder / "uui_voice0_0.wav")
    _, out, _ = train("--map", "iia==да", "--words", "=да,aai", *others, "--json")
    assert json.loads(out)["labels"] == ["=да", "aai", "_unknown_", "_silence_"]
    assert json.loads(out)["validation_accuracy"] >= 0.75
    options = ("--map", "iia==да", "--others", "unknown", "--json")
    result = json.loads(cli("eval", folder / "m.scaly", folder / "words.csv", *options)[1])
    assert result["accuracy"] >= 14 / 16


def test_every_unreadable_recording_is_named_before_training(train, folder):
    bad = ["aai_voice0_0.wav", "uui_voice3_1.wav", "noise.wav", "speech.wav"]
    for name in bad:
        (folder / name).write_text(name)
    status, _, err = train("--noise", folder / bad[2], "--negatives", folder / bad[3])
    assert status == 2
    assert all(name in err for name in bad)
    assert "Augmenting" not in err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--words", "aai,oops"), "lacks the words oops"),
        (("--preset", "fast"), "not both"),
        (("--effort", "nan"), "effort must be"),
        (("--noise", "absent.wav"), "absent.wav"),
        (("--rooms", "absent.wav"), "absent.wav"),
        (("-o", "."), "a folder"),
        (("-o", "aai_voice0_0.wav"), "would be overwritten"),
        (("-o", "aai_voice7_0.wav"), "would be overwritten"),
        (("-o", "aai_voice0_0.wav", "--force"), "would be overwritten"),
        (("-o", "huge.toml"), "--force"),
        (("--spec", "huge.toml"), "huge.toml: the number of MACs"),
    ],
)
def test_bad_options_are_refused_before_any_work(train, folder, monkeypatch, options, cause):
    monkeypatch.chdir(folder)
    (folder / "huge.toml").write_text(
        "frames = 127\n[[layer]]\nzone = 2\noverlap = 1\nwidth = 4000"
    )
    status, _, err = train(*options)
    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err


def test_a_word_whose_recordings_are_silent_is_named(train, folder):
    for number, path in enumerate(folder.glob("aau_*")):
        write(path, np.zeros(8000 + number, np.int16))
    status, _, err = train(effort=0.02)
    assert status == 2
    assert "no speech was found in the recordings of aau" in err


def test_a_split_take_is_named_and_force_replaces_any_file(train, folder):
    write(split := folder / "aai_voice0_0.wav", np.tile(read(split), 2))
    (folder / "notes.txt").write_text("mine")
    status, out, _ = train("--force", effort=0.02, output="notes.txt")
    assert status == 0 and f"Left out {split}: split by a pause" in out
    assert load(folder / "notes.txt").notes["clips_not_whole"] == 1


def test_an_interrupted_run_leaves_the_earlier_model(train, folder, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    (folder / "m.scaly").write_text("scalynet\1\0\0\0earlier")
    before = set(folder.iterdir())
    monkeypatch.setattr("scalynet.training.recipe.fit", interrupt)
    assert train(effort=0.02)[0] == 130
    assert (folder / "m.scaly").read_text() == "scalynet\1\0\0\0earlier"
    assert set(folder.iterdir()) == before


def test_rooms_are_refused_for_a_continuous_model(cli, tmp_path):
    status, _, err = cli("train", "--say", "hello there", "--rooms", tmp_path, "-o", tmp_path / "m")
    assert (status, "--mode isolated" in err) == (2, True)
