import numpy as np
import pytest
from scalynet.studies.phrases.hearing import Hearing, shifted, with_phrases
from scalynet.studies.phrases.streams import SPEECH, Script, Stream
from tone_model import say
from tone_phrases import tone_phrases

MODEL = tone_phrases()
TONES = say([0, 1, 2, 0, 1, 0] * 6)
# The tones sink into the noise, so each has a score of its own.
SOUND = TONES * np.geomspace(1, 0.003, len(TONES))
SOUND = (SOUND + np.random.default_rng(0).normal(0, 20, len(SOUND))).astype(np.int16)


@pytest.fixture(scope="module")
def hearing():
    """The stream claims to last an hour."""
    hearing = Hearing(MODEL.bank)
    script = Script(SPEECH, None, 0, np.array([0, 3600]), np.zeros(0))
    hearing.add(Stream(script, np.array_split(SOUND, 7)))
    return hearing


def test_it_hears_what_the_model_does(hearing):
    ((_, found),) = hearing.hear(MODEL)
    words = MODEL.recognize(SOUND)
    assert len(words) > 10 and [(x[0], x[2]) for x in found] == [(x.label, x.margin) for x in words]
    waits = [time - word.end for (_, time, _), word in zip(found, words, strict=True)]
    assert waits == pytest.approx([MODEL.wait * MODEL.step_seconds] * len(words))


@pytest.mark.parametrize("bias", [-280, -600])
def test_each_threshold_is_the_lowest_that_keeps_to_the_rate(hearing, bias):
    rates = [0, 2, 5]
    for rate, tuned in zip(rates, hearing.each_at(tone_phrases(bias=bias), rates), strict=True):
        for label, phrase in zip(tuned.labels, tuned.spotter.words.phrases, strict=True):
            alone = with_phrases(tuned, {label: phrase})
            assert len(alone.recognize(SOUND)) <= rate < len(shifted(alone, 1).recognize(SOUND))
