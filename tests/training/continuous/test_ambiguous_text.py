"""Each reading of ambiguous text is a class, in the model, its file and the gateware."""

import json
import subprocess

import numpy as np
import pytest
from scalynet.audio.recording import read
from scalynet.boards.actions import rules
from scalynet.boards.board import find
from scalynet.model import load, save
from scalynet.model.formats.container import Effect, Rule
from scalynet.sim.check import simulate
from scalynet.training.continuous.bundle import bundled
from scalynet.training.continuous.phrases import typed
from scalynet.training.continuous.recipe import train
from scalynet.training.corpus import Take

PHRASES = ["UPS status", "Henry VIII", "call 555-1234"]


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "ambiguous.scaly"
    save(train(say=PHRASES, bundles=bundled()[:1]), path)
    return path


@pytest.fixture
def synthesise_speech(tmp_path):
    def synthesise(text, voice="en-us"):
        path = tmp_path / "speech.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", path, text], check=True)
        samples = np.pad(read(path) / 3, 16000)
        return (samples + np.random.default_rng(0).normal(0, 15, len(samples))).astype(np.int16)

    return synthesise


def test_further_readings_follow_the_usual_ones(model_path, cli):
    model = load(model_path)
    assert model.labels == (*PHRASES, "UPS status", "Henry VIII")
    assert model.words == tuple(PHRASES)
    assert model.notes["alike"] == model.notes["need_a_pause_after"] == []
    zone_counts = json.loads(cli("info", model_path, "--json")[1])["zones"]
    assert sum(zone_counts.values()) == model.spotter.words.zones


@pytest.mark.parametrize(
    ("speech", "expected"),
    [
        ("you pee ess status", [("UPS status", 0)]),
        ("[['Vps]] status", [("UPS status", 3)]),
        ("Henry the eighth", [("Henry VIII", 1)]),
        ("Henry eight", [("Henry VIII", 4)]),
        ("call five five five one two three four", [("call 555-1234", 2)]),
        ("good morning everybody", []),
    ],
)
@pytest.mark.slow
def test_each_reading_is_detected_once(model_path, synthesise_speech, speech, expected):
    detections = load(model_path).recognize(synthesise_speech(speech))
    assert [(word.label, word.index) for word in detections] == expected


@pytest.mark.parametrize(
    ("text", "speech"),
    [("mic on", "mike on"), ("AUX in", "ox in"), ("SOS", "ess oh ess"), ("ETA", "ee tee ay")],
)
@pytest.mark.slow
def test_an_abbreviation_is_detected_as_people_say_it(synthesise_speech, text, speech):
    model = train(say=[text], bundles=bundled()[:1])
    assert [word.label for word in model.recognize(synthesise_speech(speech))] == [text]


@pytest.mark.slow
def test_the_gateware_detects_both_readings(model_path, synthesise_speech):
    recordings = [synthesise_speech(x) for x in ("you pee ess status", "[['Vps]] status")]
    summary = simulate(load(model_path), recordings, workers=1)
    assert summary.words >= 2 and not summary.mismatches


def test_actions_and_wake_phrases_apply_to_every_reading(model_path):
    found = rules(load(model_path), find("icebreaker"), ["UPS status=P1B1:on"], ["Henry VIII"])
    assert found == [
        Rule(1, Effect.WAKE),
        Rule(4, Effect.WAKE),
        Rule(0, Effect.ON, 0, True),
        Rule(3, Effect.ON, 0, True),
    ]


@pytest.mark.slow
def test_takes_of_one_reading_leave_the_other_detectable(synthesise_speech):
    takes = [Take(synthesise_speech("[['Vps]] status", x), "UPS status") for x in ("en-us", "en")]
    model = train(takes, say=["UPS status"], bundles=bundled()[:1], effort=0.3)
    for speech in ("you pee ess status", "[['Vps]] status"):
        assert [x.label for x in model.recognize(synthesise_speech(speech))] == ["UPS status"]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["Henry VIII", "Henry 8"], "'Henry 8' sounds the same as 'Henry VIII'"),
        (["UPS on", "UPS on"], "given twice"),
        (["the UPS US IT WHO"], "can be read in 16 ways"),
    ],
)
def test_colliding_or_excessive_readings_are_rejected(texts, cause):
    with pytest.raises(ValueError, match=cause):
        typed(bundled()[0], texts, print)
