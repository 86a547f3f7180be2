"""Abbreviations, capitals, numerals, codes and template syntax."""

from itertools import product

import pytest
from scalynet.training.continuous.phonemes import PHONEMES
from scalynet.training.continuous.pronounce import pronounce
from scalynet.training.continuous.pronounce.abbreviations import ABBREVIATIONS


def list_readings(text):
    """Every reading's phonemes without stress, the usual reading first."""
    choices = [(word.variants[0], *word.alternatives) for word in pronounce(text)]
    return [
        " ".join(PHONEMES[phoneme].rstrip("0") for word in words for phoneme in word)
        for words in product(*choices)
    ]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("mic on", "mike on"),
        ("mics", "mikes"),
        ("aux in", "ox in|/AO G Z/ in"),
        ("AUX in", "ox in|/AO G Z/ in|a.u.x. in"),
        ("SOS", "s.o.s."),
        ("ETA", "e.t.a."),
        ("GPS", "g.p.s."),
        ("gdp", "g.d.p."),
        ("EV", "e.v."),
        ("ev charger", "e.v. charger"),
        ("TVs", "/T IY V IY Z/"),
        ("hvac", "/EY CH V AE K/|h.v.a.c."),
        ("Dr. Smith", "doctor smith|drive smith"),
        ("coffee w/o milk", "coffee without milk"),
        ("AT&T", "a.t. and t."),
        # Capitals that may be a word or letters.
        ("UPS", "u.p.s.|ups"),
        ("UPS ON", "u.p.s. on|ups on"),
        ("push ups", "push /AH P S/"),
        ("call IT", "call i.t.|call it"),
        ("my SAT score", "my s.a.t. score|my sat score"),
        ("ABS OFF", "/AE B Z/ off|a.b.s. off"),
        ("abs", "a.b.s.|/AE B Z/"),
        ("UCLA", "/AH K L AH/|u.c.l.a."),
        ("lights OFF", "lights off"),
        ("STOP", "stop"),
        ("TURN IT OFF", "turn it off"),
        # Letters with digits.
        ("CO2", "c.o. two"),
        ("co2 level", "c.o. two level"),
        ("fan2", "fan two"),
        ("2fa", "two f.a."),
        ("A320", "a. three two zero|a. three two oh|a. three twenty"),
        ("5G", "five g."),
        ("12V", "twelve volts|twelve v."),
        ("30s", "thirties|thirty seconds"),
        ("5 lbs", "five pounds"),
        ("60 km/h", "sixty kilometers per hour"),
        # Roman numerals.
        ("Henry VIII", "henry /DH IY/ eighth|henry eight"),
        ("henry viii", "henry /DH IY/ eighth|henry eight"),
        ("Louis ⅩⅣ", "louis the fourteenth|louis fourteen"),
        ("Elizabeth I", "elizabeth the first|elizabeth one"),
        ("Charles V", "charles v.|charles the fifth|charles five"),
        ("World War II", "world war two"),
        ("chapter ix", "chapter nine"),
        ("Super Bowl LVIII", "super bowl fifty eight"),
        ("IV drip", "i.v. drip|four drip"),
        ("Can I", "can eye"),
        ("Alexa I am home", "alexa eye am home"),
        ("size XL", "size x.l."),
        ("play my MIX", "play my /M IH K S/"),
        # Telephone numbers, codes and ranges.
        ("555-1234", "five five five one two three four"),
        ("555 1204", "five five five one two zero four|five five five one two oh four"),
        ("(212) 555-1234", "two one two five five five one two three four"),
        ("212.555.1234", "two one two five five five one two three four"),
        ("+44 21 794 958", "plus four four two one seven nine four nine five eight"),
        ("dial *69", "dial star sixty nine"),
        ("007", "zero zero seven|oh oh seven"),
        ("pin 1234", "pin one two three four|pin twelve thirty four"),
        ("room 101", "room one zero one|room one oh one"),
        ("level 255", "level two hundred fifty five|level two fifty five"),
        ("level 200", "level two hundred"),
        ("250 degrees", "two hundred fifty degrees"),
        ("1984", "nineteen eighty four|one thousand nine hundred eighty four"),
        ("1-10", "one to ten|one ten"),
        ("5-10 min", "five to ten minutes"),
    ],
)
def test_text_has_exactly_these_readings(typed, expected):
    assert list_readings(typed) == [list_readings(x)[0] for x in expected.split("|")]


def test_no_abbreviation_is_guessed():
    for abbreviation in ABBREVIATIONS:
        assert [word.guessed for word in pronounce(abbreviation)] == [False], abbreviation


@pytest.mark.parametrize(
    ("typed", "syntax"),
    [
        ("set timer to {1..10} minutes", "{1..10}"),
        ("turn (on|off) the [kitchen] light", "(on|off)"),
        ("the [kitchen] light", "[kitchen]"),
        ("turn on {name}", "{name}"),
        ("<turn> on", "<turn>"),
        ("lights on (please)", "(please)"),
        ("(now;lights on)", "(now;lights on)"),
        ("light[s] on", "[s]"),
        ("lights on|off", "|"),
        ("lights （on｜off）", "(on|off)"),
        ("lights [on", "["),
        ("volume 1..10", "1..10"),
        ("go to $room", "$room"),
        ("go to %s", "%s"),
        ("play *", "*"),
        ("hey /S IH R IY/ [now]", "[now]"),
    ],
)
def test_template_syntax_is_rejected_and_named(typed, syntax):
    with pytest.raises(ValueError, match="templates are not supported") as error:
        pronounce(typed)
    assert f"syntax {syntax!r}" in str(error.value)
