"""Continuous models, tried on the synthetic voice of the demo clips."""

import numpy as np
import pytest
from scalynet.audio.recording import read
from scalynet.model import load
from scalynet.model.formats.storage import decode, encode
from scalynet.sim.inputs import DEMO
from scalynet.training.continuous.bundle import bundled
from scalynet.training.continuous.recipe import train
from scalynet.training.corpus import Take

SMALL = bundled()[1:]
RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def words():
    """The demo's words, cut close."""
    samples = read(DEMO)
    found = load("commands").recognize(samples)
    return {x.label: samples[round(x.start * 16000) : round(x.end * 16000)] for x in found}


def spoken(*parts, gain=1.0):
    """Sounds, and pauses in seconds, in faint hiss."""
    parts = [np.zeros(round(x * 16000)) if np.isscalar(x) else x for x in (0.6, *parts, 0.6)]
    sound = np.concatenate(parts) * gain
    return (sound + RNG.normal(0, 4, len(sound))).astype(np.int16)


def takes_of(label, *parts):
    return [Take(spoken(*parts, gain=gain), label) for gain in (1, 0.5, 0.3)]


def heard(model, samples):
    return [word.label for word in model.recognize(samples)]


def test_typed_words_are_heard_on_their_own_and_only_so(words):
    first, second, *others = words
    model = train(say=[first, second])
    assert model.notes["alone"] == [first, second] and model.notes["validation"] is None
    assert [x.encoder.width for x in model.spotters] == [48, 32]
    stream = spoken(words[second], 1, words[others[0]], 1, words[first])
    assert heard(model, stream) == heard(decode(encode(model)), stream) == [second, first]
    trimmed = model.recognize(words[second][800:])
    assert [(x.label, x.start < 0.3) for x in trimmed] == [(second, True)]
    close = {label: x[1600:-1600] for label, x in words.items()}
    assert heard(model, spoken(close[others[0]], close[first], close[others[1]])) == []


def test_phrases_with_a_pause_are_learned_whole(words):
    a, b, c, _ = words.values()
    model = train([*takes_of("один", a, 0.25, b), *takes_of("=два", a, 0.25, c)], bundles=SMALL)
    assert model.notes["validation"]["accuracy"] == 1
    stream = spoken(a, 0.3, c, 1.5, a, 1.5, b, 1.5, a, 0.2, b)
    found = model.recognize(stream)
    assert [word.label for word in found] == ["=два", "один"]
    assert found[0].start == pytest.approx(0.7, abs=0.25)
    assert found[1].end == pytest.approx(len(stream) / 16000 - 0.7, abs=0.25)


def test_a_take_that_is_not_one_phrase_is_named_and_never_learned_in_part(words):
    a, b, *_ = words.values()
    good, said = takes_of("a", a, b), []
    bad = [
        Take(spoken(a, b, 4, a, b), "a", source="twice.wav"),
        Take(np.zeros(9000, np.int16), "a", source="silent.wav"),
        Take(spoken(*[a, b] * 4), "a", source="long.wav"),
    ]
    train(good + bad, bundles=SMALL, notify=said.append, effort=0.3)
    assert said == [
        "Left out twice.wav: there is more speech after a long pause.",
        "Left out silent.wav: no speech was found.",
        "Left out long.wav: the speech lasts much longer than 3 s.",
    ]
    with pytest.raises(ValueError, match=r"(?s)most takes of 'a'.*twice.wav.*long.wav"):
        train(good[:1] + bad, bundles=SMALL)


def test_phrases_that_start_others_or_sound_alike_are_noted():
    notes = train(say=["turn on", "turn on the fan", "bat", "pat", "computer"]).notes
    assert notes["need_a_pause_after"] == ["turn on"]
    assert notes["alike"] == [["bat", "pat"]]
    assert notes["alone"] == ["bat", "pat"]


def test_other_speech_is_fitted_against(words):
    a, b, c, _ = words.values()
    near = spoken(a, b, c[: len(c) // 3])

    def lead(**options):
        model = train(takes_of("abc", a, b, c), bundles=SMALL, **options)
        assert heard(model, spoken(a, b, c)) == ["abc"]
        return max((word.margin for word in model.listen([near])), default=-99)

    assert lead(negatives=[np.tile(near, 3)]) < lead() - 10


def test_the_seed_decides_the_model():
    a, b, c = (encode(train(say=["computer"], bundles=SMALL, seed=seed)) for seed in (1, 1, 2))
    assert a == b != c


def test_lamp_is_what_the_recipe_gives():
    """Sums of floats differ a little from machine to machine."""
    lamp = load("lamp")
    for made, kept in zip(train(say=lamp.labels).spotters, lamp.spotters, strict=True):
        for new, old in zip(made.encoder.layers, kept.encoder.layers, strict=True):
            assert np.array_equal(new.layer.weights, old.layer.weights)
        for new, old in zip(made.words.phrases, kept.words.phrases, strict=True):
            assert np.abs(new.weights.astype(int) - old.weights).mean() < 1
            assert new.bias == pytest.approx(old.bias, abs=8)


def test_beeps_and_hiss_are_no_phrase():
    t = np.arange(4800) / 16000
    beeps = [x for hertz in (262, 440, 880, 2000) for x in (6000 * np.sin(6.28 * hertz * t), 0.8)]
    hiss = RNG.normal(0, 1500, 16000) * np.hanning(16000)
    assert heard(load("lamp"), spoken(*beeps, hiss)) == []


@pytest.mark.real_data
@pytest.mark.parametrize("typed", [True, False])
def test_real_phrases_are_caught_and_talk_is_not(data, typed):
    phrases = ["computer", "view glass"]

    def takes(split):
        folder = data / "sample" / "phrases" / split
        return [
            Take(read(x), label) for label in phrases for x in sorted((folder / label).iterdir())
        ]

    model = train(say=phrases) if typed else train(takes("train"))
    caught = [heard(model, take.samples) == [take.label] for take in takes("test")]
    assert np.mean(caught) >= 0.85
    assert len(heard(model, read(data / "sample" / "talk.opus"))) <= 1  # in 20 minutes
