"""What is known of each phrase before any encoder hears it: its text, its takes, its faults."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod

import numpy as np

from ...audio.text import printable, tidy
from ...common.labels import RESERVED, check_label
from ...common.progress import Report
from ...model.bank import Bank
from ...model.continuous.words import MAX_ZONES
from ..corpus import Take, unfit_takes
from .bundle import Bundle
from .hearing import Frames, Spoken, backwards, find_speech, in_many_rooms
from .phonemes import FIRST_VOWEL
from .pronounce import Spoken as Pronunciation
from .pronounce import describe, pronounce
from .zones import Pauses, typed_steps

# By its syllables, the steps below which a phrase turns up inside ordinary sentences.
SHORT = {1: 32, 2: 15, 3: 10}
SHORTEST = 3  # steps of speech, below which a take holds none
LONGEST = MAX_ZONES  # 3.6 s, which leaves room for a slow take of a 3 s phrase
COPIES, ALL_COPIES = 16, 30_000  # of each take, and at most of them all
MAX_READINGS = 4  # accent variants that are averaged into one class
MAX_PHRASE_CLASSES = 8  # readings of ambiguous text, each of which is a class

Reading = tuple[int, ...]  # phonemes


@dataclass(eq=False)
class Source:
    """One class: its readings if it was typed, and its takes, each with its copies in many rooms.

    `readings` differ only as accents do. Ambiguous text has several sources with one `label`.
    """

    label: str
    readings: list[Reading] = field(default_factory=list)
    takes: list[Spoken] = field(default_factory=list)
    copies: list[Frames] = field(default_factory=list)
    pauses: Pauses = field(default_factory=Pauses)

    @property
    def phonemes(self) -> tuple[int, ...]:
        return self.readings[0]


def _list_readings(text: str, words: Sequence[Pronunciation]) -> list[list[Reading]]:
    """Each way to read `words`, the usual one first, as a list of its accent variants."""
    choices = [(word.variants[0], *word.alternatives) for word in words]
    if (count := prod(map(len, choices))) > MAX_PHRASE_CLASSES:
        raise ValueError(
            f"{text!r} can be read in {count} ways, and the limit is {MAX_PHRASE_CLASSES}: "
            "type its numbers and abbreviations in words"
        )
    groups = []
    for chosen in product(*choices):
        accented = [
            (*chosen[:index], variant, *chosen[index + 1 :])
            for index, word in enumerate(words)
            for variant in word.variants[1:]
            if chosen[index] == word.variants[0] and variant not in word.alternatives
        ]
        groups.append([sum(reading, ()) for reading in [chosen, *accented][:MAX_READINGS]])
    return groups


def typed(bundle: Bundle, texts: Sequence[str], notify: Callable[[str], None]) -> list[Source]:
    """A source for each way to read each of `texts`, the usual one first."""
    sources: dict[Reading, Source] = {}
    for text in map(tidy, texts):
        words = pronounce(text)
        check_label(text)
        if text.lower() in RESERVED:
            raise ValueError(f"{text!r} is reserved, and cannot be a phrase")
        if any(source.label == text for source in sources.values()):
            raise ValueError(f"{text!r} is given twice")
        for readings in _list_readings(text, words):
            if (steps := typed_steps(bundle, readings[0]).sum()) > LONGEST * 1.1:
                seconds = steps * 0.03
                raise ValueError(f"{text!r:.60} is too long: about {seconds:.1f} s, and 3 s fit")
            if (first := sources.setdefault(readings[0], Source(text, readings))).label != text:
                raise ValueError(f"{text!r} sounds the same as {first.label!r}")
        notify(printable(f"{text}: {describe(words)}"))
    return list(sources.values())


def add_readings(sources: Sequence[Source], typed_sources: Sequence[Source]) -> list[Source]:
    """Give each of `sources` its usual reading, and append a source for each other reading.

    Takes of ambiguous text stay a class of their own, since they may be of any of its readings.
    """
    extra_sources = []
    for source in sources:
        groups = [x.readings for x in typed_sources if x.label == source.label]
        if len(groups) == 1 or (groups and not source.takes):
            source.readings = groups.pop(0)
        extra_sources += [Source(source.label, readings) for readings in groups]
    return [*sources, *extra_sources]


def _fault(take: Spoken) -> str | None:
    if take.steps < SHORTEST:
        return "no speech was found"
    if take.steps > LONGEST:
        return "the speech lasts much longer than 3 s"
    return None if take.whole else "there is more speech after a long pause"


def usable(
    bundle: Bundle,
    takes: Sequence[Take],
    words: Sequence[str],
    notify: Callable[[str], None],
    report: Report,
) -> list[tuple[Take, Spoken]]:
    """The takes whose speech is one whole phrase. Other takes of `words` are named and left out.

    If most of a phrase's takes are so, the phrase itself does not fit, and a ValueError names them.
    """

    def frames(done: int, take: Take) -> Frames:
        report("Finding the speech", done, len(takes))
        return Bank(bundle.bank).feed(take.samples)

    found = find_speech(bundle, (frames(*pair) for pair in enumerate(takes, 1)))
    faults, totals = defaultdict(list), Counter(take.label for take in takes)
    for number, (take, spoken) in enumerate(zip(takes, found, strict=True)):
        if take.label in words and (cause := _fault(spoken)):
            name = take.source or f"take {number} of {take.label}"
            faults[take.label].append(printable(f"{name}: {cause}"))
    if unfit := [label for label, lines in faults.items() if 2 * len(lines) > totals[label]]:
        lines = [line for label in unfit for line in faults[label]]
        advice = "Record one phrase of up to 3 s in each file:"
        cause = f"most takes of {', '.join(map(repr, unfit))} cannot be learned. {advice}"
        raise unfit_takes(cause, lines)
    for line in (line for lines in faults.values() for line in lines):
        notify(f"Left out {line}.")
    return [pair for pair in zip(takes, found, strict=True) if not _fault(pair[1])]


def is_short(bundle: Bundle, source: Source) -> bool:
    if source.readings:
        steps = typed_steps(bundle, source.phonemes).sum()
        syllables = sum(phoneme >= FIRST_VOWEL for phoneme in source.phonemes)
    else:
        steps, syllables = np.median([(x.steps, x.syllables) for x in source.takes], axis=0)
    return bool(steps < SHORT[min(max(round(syllables), 1), 3)])


def make_copies(
    sources: Sequence[Source], noises: Sequence[Frames], seed: int, effort: float, report: Report
) -> None:
    """Fill in each source's `copies`. Only a phrase that needs no pauses has talk joined on."""
    total, done = sum(len(source.takes) for source in sources), 0
    count = int(np.clip(effort * ALL_COPIES / max(total, 1), 2, max(effort * COPIES, 2)))
    for number, source in enumerate(sources):
        rng, source.copies = np.random.default_rng([seed, 10, number]), []
        joined = source.takes and not source.pauses.before
        talk = backwards(source.takes[:20]) if joined else None
        for take in source.takes:
            source.copies.append(in_many_rooms(take, count, rng, talk, noises))
            report("Augmenting", done := done + 1, total)
