"""Unbroken noisy speech through the core, at its lowest clock.

`python tests/long_run.py DATA [SECONDS]` plays ten minutes to `commands`. DATA is the folder of
corpora. `python tests/long_run.py DATA SECONDS TAKES` plays them to `lamp`, with a recording from
the folder TAKES after every fifth sentence.
"""

import sys
from itertools import cycle
from pathlib import Path

import numpy as np
from paced import paced
from scalynet.audio.recording import read
from scalynet.model import load
from scalynet.model.bank import SAMPLE_RATE

SNR_DB = 10


def noisy_speech(data, seconds, takes=()):
    """Sentences end to end, with `takes` among them at the same peak, over each noise in turn."""
    length, sentences, takes = seconds * SAMPLE_RATE, [], cycle(takes)
    for number, path in enumerate(cycle(sorted((data / "an4").glob("*/*.*"))), 1):
        if sum(map(len, sentences)) >= length:
            break
        sentences.append(read(path).astype(float))
        if number % 5 == 0 and (take := next(takes, None)):
            phrase = read(take).astype(float)
            sentences.append(phrase * np.ptp(sentences[-1]) / np.ptp(phrase))
    speech = np.concatenate(sentences)[:length]
    noises = [read(path).astype(float) for path in sorted((data / "noise").iterdir())]
    noise = np.resize(np.concatenate([x / x.std() for x in noises]), len(speech))
    mixed = speech + noise * speech.std() * 10 ** (-SNR_DB / 20)
    return mixed.clip(-32768, 32767).astype(np.int16)


def main(data, seconds=600, takes=None):
    samples = noisy_speech(Path(data), int(seconds), sorted(Path(takes).iterdir()) if takes else ())
    outcome, dropped = paced(load("lamp" if takes else "commands"), samples)
    print(
        f"{len(samples) / SAMPLE_RATE:.0f} s: {len(outcome.results)} words, "
        f"{outcome.results[:, 2].sum()} accepted, "
        f"{outcome.mismatches} mismatches in {outcome.values:,} values, {dropped} samples dropped"
    )
    return outcome.mismatches + dropped > 0 or not len(outcome.results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
