"""pocketsphinx with a grammar of one word, on the same clips as our models."""

from collections.abc import Callable, Sequence
from importlib import metadata

import numpy as np
from numpy.typing import NDArray

from ...audio.dataset import read_dataset
from ...audio.recording import SAMPLE_RATE
from ...model import load
from ...training.corpus import load_takes
from ...training.score import score
from ..support.channels import between_pauses
from .rows import REAL_TIME, Bench, Row, row, time_call

CORPORA = {"letters": "an4/letters.csv", "commands": "commands/test"}
MOST_CLIPS = 500
# It names more of the training speakers' letters rightly with faint noise around them.
PAUSE, PAUSE_RMS = SAMPLE_RATE // 10, 10
# In its dictionary "a" is also the article, and "a." the letter alone.
_ENTRIES = {"A": "a."}


def recogniser(words: Sequence[str]) -> Callable[[NDArray[np.int16]], str | None]:
    """Names one of the words, with the US English model that comes with pocketsphinx."""
    from pocketsphinx import Decoder

    labels = {_ENTRIES.get(word, word.lower()): word for word in words}
    # Its lattice search, the default, names far fewer of the training speakers' letters rightly.
    decoder = Decoder(lm=None, bestpath=False, samprate=SAMPLE_RATE, loglevel="FATAL")
    decoder.add_jsgf_string("one", f"#JSGF V1.0; grammar one; public <w> = {' | '.join(labels)};")
    decoder.activate_search("one")

    def name(samples: NDArray[np.int16]) -> str | None:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        best = decoder.hyp()
        return labels.get(best.hypstr) if best else None

    return name


def _compare(bench: Bench, name: str) -> list[Row]:
    """Only clips of the words are used, since a grammar has no class for other words."""
    model = load(name)
    clips = read_dataset(bench.corpus(CORPORA[name])).for_evaluation()
    clips = [clip for clip in clips if clip.label in model.words]
    kept = min(len(clips), 20 if bench.quick else MOST_CLIPS)
    takes = load_takes([clips[i * len(clips) // kept] for i in range(kept)], bench.report)
    padded = [
        between_pauses(x.samples, PAUSE_RMS, PAUSE) if x.bounded else x.samples for x in takes
    ]
    peer = recogniser(model.words)
    score(model, takes[:1])  # so that neither side's time includes loading

    def theirs() -> float:
        return sum(peer(x) == take.label for x, take in zip(padded, takes, strict=True)) / kept

    sides = {
        f"pocketsphinx {metadata.version('pocketsphinx')}": (theirs, padded),
        "scalynet": (lambda: score(model, takes).accuracy, [take.samples for take in takes]),
    }
    rows = []
    for side, (call, sounds) in sides.items():
        (accuracy, cost), seconds = time_call(call), sum(map(len, sounds)) / SAMPLE_RATE
        note = f"{kept} test clips of the words, of {len(clips):,}"
        rows.append(row(f"{name}, {side}", 100 * accuracy, "% right", note=note))
        rows.append(row(f"{name}, {side}", seconds / cost.cpu, REAL_TIME, cost=cost))
    return rows


def measure(bench: Bench) -> list[Row]:
    return [found for name in CORPORA for found in _compare(bench, name)]
