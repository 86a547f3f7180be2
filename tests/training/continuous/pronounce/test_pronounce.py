import hashlib
import lzma
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scalynet.training.continuous.phonemes import PHONEMES, numbered
from scalynet.training.continuous.pronounce import Spoken, describe, dictionary, pronounce
from scalynet.training.continuous.pronounce.lexicon import DICTIONARY_PATH, entries, look_up


def names(sounds):
    return " ".join(PHONEMES[sound] for sound in sounds)


def heard(text):
    return " ".join(names(word.variants[0]) for word in pronounce(text))


def test_a_word_has_each_pronunciation_of_the_dictionary():
    on = (tuple(numbered(["AA1", "N"])), tuple(numbered(["AO1", "N"])))
    assert pronounce("On") == [Spoken("On", on, guessed=False)]


def test_the_bundled_dictionary_is_the_published_file_and_every_line_is_read():
    content = lzma.decompress(DICTIONARY_PATH.read_bytes())
    assert hashlib.sha256(content).hexdigest().startswith("81917843c7f44ce2")
    expected = {}
    for line in content.decode().splitlines():
        word, *phonemes = line.partition("#")[0].split()
        expected.setdefault(word.partition("(")[0], []).append(phonemes)
    assert entries() == expected
    assert dictionary() == {word: numbered(variants[0]) for word, variants in expected.items()}
    for word in [*list(expected)[::500], "a", "aalborg", "zywicki"]:
        assert look_up(word) == [tuple(numbered(variant)) for variant in expected[word]]


@pytest.mark.parametrize(
    "typed",
    [
        *["LIGHTS ON", " Lights,\ton!\n", "lights_on", "lights-on", "lights—on", "lightsOn"],
        *["“lights” 'on'", "\ufefflig\u00adhts\u00a0on", "ｌｉｇｈｔｓ on", "💡 lights on ❤️"],
        *["lights ON", "lights™ on.", "lights/on", "lights...on"],
    ],
)
def test_a_phrase_sounds_the_same_however_it_is_typed(typed):
    assert [(x.variants, x.guessed) for x in pronounce(typed)] == [
        (x.variants, False) for x in pronounce("lights on")
    ]


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("don’t", "don't"),
        ("café nai\u0308ve", "cafe naive"),
        ("TURN IT OFF", "turn it off"),
        ("rock 'n' roll", "rock and roll"),
        ("on/off/auto", "on off auto"),
        ("R&B + 50%", "r and b plus fifty percent"),
        ("0 101", "zero one hundred one"),
        ("1,200", "one thousand two hundred"),
        ("10 000", "ten thousand"),
        ("1,2,3", "one two three"),
        ("-3.14", "minus three point one four"),
        (".5", "zero point five"),
        ("zone-2", "zone two"),
        ("21st 2ND", "twenty first second"),
        ("007", "zero zero seven"),
        ("90210", "nine zero two one zero"),
        ("1984", "nineteen eighty four"),
        ("80's", "eighties"),
        ("7:05", "seven oh five"),
        ("7:00", "seven o'clock"),
        ("7.30pm", "seven thirty p m"),
        ("7:00 A.M.", "seven a.m."),
        ("5 amps", "five amps"),
        ("$1 €5.50", "one dollar five euros fifty"),
        ("20℃", "twenty degrees celsius"),
        ("1 min 5secs", "one minute five seconds"),
        ("2 minions", "two minions"),
        ("2 mın", "two mın"),
        ("1½", "one and a half"),
        ("3/4", "three quarters"),
        ("#٣", "number three"),
        ("R2D2", "r two d two"),
        ("TV LED FPGA hdmi", "t v l e d f p g a. h d m i"),
        ("US news", "u s news"),
        ("U.K.", "u k"),
    ],
)
def test_text_is_read_as_people_read_it(typed, plain):
    assert heard(typed) == heard(plain)


@pytest.mark.parametrize(
    ("typed", "sounds", "guessed"),
    [
        ("close", "K L OW Z", False),
        ("plan a", "P L AE N EY", False),
        ("A-4", "EY F AO R", False),
        ("wi-fi", "W AY F AY", False),
        ("sprocket's", "S P R AA K AH0 T S", False),
        ("FPGAs", "EH F P IY JH IY EY Z", True),
        ("alexas", "AH0 L EH K S AH0 Z", True),
        ("snowboy", "S N OW B OY", True),
        ("zorblax's", "Z AO R B L AE K S IH0 Z", True),
        ("rescan", "R IY S K AE N", True),
        ("свет", "S V EH T", True),
        ("开灯", "K AY D EH NG", True),
        ("さけ", "S AA K EH", True),
        ("نعم", "N AH0 M", True),
        ("/sh ih0 V AO1 N/", "SH IH0 V AO N", False),
    ],
)
def test_the_sounds_of_a_word(typed, sounds, guessed):
    assert heard(typed) == sounds
    assert pronounce(typed)[-1].guessed == guessed


def test_a_compound_may_be_its_parts():
    assert heard("lights on") in map(names, pronounce("lightson")[0].variants)
    assert [(x.text, x.guessed) for x in pronounce("ScalyNet")] == [("Scaly", True), ("Net", False)]


def test_the_description_keeps_the_text_and_gives_sounds_that_can_be_typed():
    line = describe(pronounce("свет on /OW0/"))
    assert line == "свет /S V EH T/ (guessed), on /AA N/ or /AO N/, /OW0/"
    assert heard(describe(pronounce("seven")).removeprefix("seven")) == heard("seven")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "is empty"),
        (" \n", "is empty"),
        ("?!\n...", "cannot be pronounced"),
        ("💡❤️ℹ️", "cannot be pronounced"),
        ("//", "cannot be pronounced"),
        ("hey /HH XX/", "'XX' is not an ARPAbet sound"),
        ("/T1/", "'T1' is not an ARPAbet sound"),
        ("lights on " * 11, "too long to say in 3 s: it has 66 sounds"),
        ("9" * 300, "too long"),
        pytest.param("word\n" * 10**5, "it has 500000 characters", id="book"),
    ],
)
def test_bad_text_gives_one_line_with_the_cause(typed, cause):
    with pytest.raises(ValueError, match=cause) as error:
        pronounce(typed)
    assert str(error.value).isprintable()


PIECES = [*"aAsSxZé'-./:,$°# 019ья+*&IV", "'s", "th", "pm", "km", "LED", "on", "the "]


@given(st.text(max_size=8) | st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_pronounced_or_refused_with_a_cause(text):
    try:
        words = pronounce(text)
    except ValueError as error:
        assert any(
            cause in str(error)
            for cause in ("empty", "pronounced", "ARPAbet", "too long", "template")
        )
    else:
        assert all(word.variants for word in words)
        assert all(v and min(v) >= 2 for word in words for v in word.variants)
        assert describe(words).isprintable()


def test_libraries_are_imported_only_when_a_phrase_needs_them():
    program = """
import sys
from scalynet.training.continuous.pronounce import pronounce
for text in "lights on", "2 zorblax é":
    pronounce(text)
    print(*sorted({"anyascii", "jax", "numpy", "scipy", "unicode_rbnf"} & set(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.splitlines() == ["", "anyascii numpy unicode_rbnf"]
