"""Fits what `training.continuous.thresholds` needs: the Markov chain, and its lines."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ....common.progress import Report, quiet
from ..babble import others
from ..bundle import Bundle, Floats
from ..paths import peaks, track
from ..phonemes import FIRST_VOWEL, PAUSE
from ..table import unit
from ..thresholds import STEPS_AN_HOUR, chatter, features
from ..zones import Pauses, fit, from_text

SOUNDS = 2048
PHRASES = {False: 80, True: 40}  # made up, by whether they are said alone
COMMON = 800  # words, of which those said alone are: commands are mostly common words
RAREST = 0.2  # false accepts an hour, at which the thinning is measured


def _nearest(vectors: Floats, sounds: Floats) -> NDArray[np.int64]:
    blocks = np.array_split(vectors, len(vectors) // 512 + 1)
    return np.concatenate([(block @ sounds.T).argmax(axis=1) for block in blocks])


def _chain(speech: Floats, rng: np.random.Generator) -> tuple[Floats, NDArray[np.uint16]]:
    """The states come from k-means."""
    sounds = speech[rng.choice(len(speech), SOUNDS)]
    for _ in range(8):
        sample, sounds = speech[rng.choice(len(speech), 60 * SOUNDS)], unit(sounds)
        np.add.at(sounds, _nearest(sample, sounds), sample)
    states = _nearest(speech, unit(sounds))
    moves, counts = np.unique(states[:-1] * SOUNDS + states[1:], return_counts=True)
    table = np.array([moves // SOUNDS, moves % SOUNDS, np.minimum(counts, 65535)])
    return unit(sounds), table.astype(np.uint16)


def _phrase(bundle: Bundle, rng: np.random.Generator, alone: bool) -> list[int]:
    """One syllable, or else words that are seldom said together."""
    while True:
        words, count = bundle.words[30:], rng.choice([2, 2, 2, 3, 4])
        rows = rng.choice(words[:COMMON], 1) if alone else rng.choice(words, count)
        phonemes, longest = rows[rows != PAUSE], rng.choice([9, 12, 30])
        if np.sum(phonemes >= FIRST_VOWEL) == 1 if alone else 6 <= len(phonemes) <= longest:
            return phonemes.tolist()


def calibrate(bundle: Bundle, speech: Floats, report: Report = quiet) -> Bundle:
    """`speech` is hours of real vectors."""
    rng, hours = np.random.default_rng(9), len(speech) / STEPS_AN_HOUR
    sounds, moves = _chain(speech, rng)
    bundle = replace(bundle, sounds=sounds, moves=moves)
    stream, lines, errors = chatter(bundle), [], []
    for alone, count in PHRASES.items():
        rows, tops, sizes, streams = [], [], [], others(bundle, alone, 0)
        for done in range(count):
            start = from_text(bundle, [_phrase(bundle, rng, alone)], Pauses(alone, alone))
            zones = fit(start, [], streams, rng)
            scores, (level, terms) = track(zones, speech), features(zones, stream)
            tops.append(scores[peaks(scores, int(hours) + 1)] - level)
            rows.append(terms)
            sizes.append(len(zones))
            report("Calibrating" + " short words" * alone, done + 1, count)
        line = np.linalg.lstsq(rows, np.array(tops)[:, -1], rcond=None)[0]
        above = np.array(tops) - (rows @ line)[:, None]
        # The line's own errors are in this, so the rate holds on average over phrases.
        pooled = np.sort(above * np.sqrt(sizes)[:, None], axis=None)
        lines.append([*line, pooled[-1 - int(RAREST * hours * count)] / -np.log(RAREST)])
        errors.append(round(float(above[:, -1].std()), 4))
    notes = {**bundle.notes, "calibration_hours": round(hours, 1), "calibration_errors": errors}
    return replace(bundle, calibration=np.array(lines, np.float32), notes=notes)
