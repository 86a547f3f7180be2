import json
import sys

import numpy as np
import pytest
from scalynet.audio.recording import read, write
from scalynet.model import load
from scalynet.sim.inputs import DEMO
from scalynet.training.continuous.bundle import BUNDLED
from scalynet.training.continuous.pronounce import numerals

SMALL = ("--encoder", BUNDLED / "small.npz", "--effort", 0.5)


@pytest.fixture
def takes(tmp_path, monkeypatch):
    """Three takes of each of the demo's first two words."""
    monkeypatch.chdir(tmp_path)
    samples = read(DEMO)
    for word in load("commands").recognize(samples)[:2]:
        cut = samples[round(word.start * 16000) : round(word.end * 16000)]
        for take in range(3):
            write(f"takes/{word.label}/{take}.wav", np.pad(cut // (take + 1), 8000))
    return sorted(path.name for path in (tmp_path / "takes").iterdir())


def test_takes_and_text_make_one_continuous_model(cli, takes):
    typed = ("--say", "  Привет,  R2D2 ", "--say", takes[0])
    status, out, err = cli("train", "takes", *typed, "-o", "m.scaly", *SMALL, "--json")
    result = json.loads(out)
    assert (status, result["mode"]) == (0, "continuous")
    assert result["labels"] == [*takes, "Привет, R2D2"] and result["validation_accuracy"] == 1
    for text in ("Continuous mode", "(guessed)", "false accepts", f"{takes[1]!r} is short"):
        assert text in err
    info = json.loads(cli("info", "m.scaly", "--json")[1])
    assert info["weights"] == sum(layer["weights"] for layer in info["layers"]) == result["weights"]
    assert set(json.loads(cli("info", "commands", "--json")[1])) <= set(info)
    assert json.loads(cli("eval", "m.scaly", "takes", "--json")[1])["accepted"] == 1
    streamed = json.loads(cli("eval", "m.scaly", "takes", "--stream", "--json")[1])
    assert streamed["accuracy"] == 1 and streamed["curve"][0]["margin"] < 0


def test_the_mode_is_continuous_unless_the_other_is_implied(cli, takes, monkeypatch):
    def stop(mode):
        def train(*_, **__):
            raise ValueError(mode)

        return train

    monkeypatch.setattr("scalynet.training.recipe.train", stop("isolated"))
    monkeypatch.setattr("scalynet.training.continuous.recipe.train", stop("continuous"))
    with open("timed.csv", "w") as file:
        file.write(f"path,label,start,end\ntakes/{takes[0]}/0.wav,a,0.5,0.9\n")
    for mode, *arguments in [
        ("continuous", "takes"),
        ("isolated", "takes", "--mode", "ISOLATED"),
        ("isolated", "takes", "--preset", "fast"),
        ("isolated", "timed.csv"),
        ("continuous", "timed.csv", "--mode", "continuous"),
        ("continuous", "timed.csv", "--say", "computer"),
    ]:
        assert cli("train", *arguments, "-o", "m.scaly")[2] == f"scalynet: {mode}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--say"),
        (("--say", " "), "empty"),
        (("--say", "?!"), "cannot be pronounced"),
        (("--say", "turn (on|off) the [kitchen] light"), "template syntax '(on|off)'"),
        (("--say", "lights on", "--say", "lights  on"), "given twice"),
        (("--say", "Lights On", "--say", "lights on"), "sounds the same as 'Lights On'"),
        (("--say", "_unknown_"), "reserved"),
        (("--say", "choice joyous south shower " * 3), "too long"),
        (("--say", "computer", "--mode", "isolated"), "need the continuous mode"),
        (("--say", "computer", "--preset", "fast"), "need the continuous mode"),
        (("--say", "computer", "--encoder", DEMO), "not an encoder"),
    ],
)
def test_bad_phrases_get_one_line(cli, tmp_path, arguments, cause):
    status, _, err = cli("train", *arguments, "-o", tmp_path / "m.scaly")
    assert (status, err.count("\n")) == (2, 1) and cause in err
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "unicode_rbnf", None)
    numerals._load_engine.cache_clear()
    status, _, err = cli("train", "--say", "room 417", "-o", tmp_path / "m.scaly")
    assert status == 2 and 'pip install ".[train]"' in err


def test_sensitivity_moves_either_mode(cli, tmp_path):
    def margins(model, sensitivity):
        out = cli("recognize", model, DEMO, "--all", "--sensitivity", sensitivity, "--json")[1]
        return [(word["margin"], word["accepted"]) for word in json.loads(out)]

    word = load("commands").recognize(read(DEMO))[0].label
    cli("train", "--say", word, "-o", model := tmp_path / "m.scaly", *SMALL)
    assert max(margins(model, 0.8))[0] > max(margins(model, 0.5))[0] + 10
    own = load("commands").margin
    assert [load("commands").at_sensitivity(x).margin for x in (1, 0.5)] == [0, own]
    strict = load("commands").at_sensitivity(0).margin
    assert strict >= own + 32
    assert all(accepted == (margin >= strict) for margin, accepted in margins("commands", 0))
    assert "from 0 to 1" in cli("recognize", "lamp", DEMO, "--sensitivity", 2)[2]


def test_a_lexicon_needs_the_other_mode(cli, tmp_path):
    (names := tmp_path / "names.txt").write_text("Smith\n")
    status, _, err = cli("recognize", "lamp", DEMO, "--lexicon", names)
    assert status == 2 and "--mode isolated" in err


def test_the_encoder_command_names_a_missing_corpus_and_keeps_a_file(cli, tmp_path):
    status, _, err = cli("encoder", tmp_path, tmp_path, "-o", tmp_path / "e.npz")
    assert status == 2 and "speech/train" in err.replace("\\", "/")
    np.savez(tmp_path / "mine.npz", np.arange(3))
    assert "--force" in cli("encoder", tmp_path, tmp_path, "-o", tmp_path / "mine.npz")[2]
