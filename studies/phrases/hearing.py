"""Our models on the benchmark's streams, on the integer path.

The filter bank runs once, and each encoder once. Only the later stages run for each threshold.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model import ContinuousModel
from ...model.bank import BankSpec
from ...model.continuous.decide import MAX_WAIT
from ...model.continuous.encoder import Vectors
from ...model.continuous.words import Phrase
from ...model.network import BIAS_SHIFT
from .frame_cache import compute_rows
from .scoring import Detection, Heard, hours
from .streams import SPEECH, Script, Stream

STRIDE = 4  # steps of a zone's score by which a threshold is lowered, until it is too low
BLOCK_STEPS = 1024  # fed to a stage at once, so that its temporary arrays fit the CPU cache
LEAST_BIAS, MOST_BIAS = -(1 << 15), (1 << 15) - 1


def _split_blocks(vectors: Vectors) -> list[Vectors]:
    return np.split(vectors, range(BLOCK_STEPS, len(vectors), BLOCK_STEPS))


def detections(model: ContinuousModel, vectors: Vectors) -> list[Detection]:
    """The accepted phrases, from reset."""
    *_, words, decider, namer = model.stages()
    peaks = [peak for block in _split_blocks(vectors) for peak in decider.feed(words.feed(block))]
    pairs = zip(peaks, namer.feed(peaks), strict=True)
    step = model.step_seconds
    return [(x.label, (peak.reported + 1) * step, x.margin) for peak, x in pairs if x.accepted]


def with_phrases(model: ContinuousModel, phrases: dict[str, Phrase]) -> ContinuousModel:
    words = replace(model.spotter.words, phrases=tuple(phrases.values()))
    return replace(model, spotters=(replace(model.spotter, words=words),), labels=tuple(phrases))


def _phrases(model: ContinuousModel) -> dict[str, Phrase]:
    return dict(zip(model.labels, model.spotter.words.phrases, strict=True))


def shifted(model: ContinuousModel, offset: int) -> ContinuousModel:
    """With `offset` added to each bias, which lowers each threshold."""
    phrases = {
        label: replace(phrase, bias=min(max(phrase.bias + offset, LEAST_BIAS), MOST_BIAS))
        for label, phrase in _phrases(model).items()
    }
    return with_phrases(model, phrases)


def _around(model: ContinuousModel, vectors: Vectors, found: Sequence[Detection]) -> list[Vectors]:
    """The stretches in which a higher threshold may still accept something.

    Its path would have been accepted at this threshold too, or been cleared by one that was.
    """
    reach = 2 * int(model.spotter.words.lengths.max()) + MAX_WAIT
    near = np.zeros(len(vectors), bool)
    for _, time, _ in found:
        step = round(time / model.step_seconds)
        near[max(step - reach, 0) : step + reach] = True
    edges = np.flatnonzero(np.diff(near, prepend=False, append=False))
    return [vectors[start:end] for start, end in edges.reshape(-1, 2)]


class Hearing:
    """Keeps the encoder's input for each stream that is added."""

    def __init__(self, bank: BankSpec) -> None:
        self.bank = bank
        self.scripts: list[Script] = []
        self._rows: list[Vectors] = []
        self._vectors: dict[bytes, list[Vectors]] = {}

    def add(self, stream: Stream) -> None:
        self.add_rows(stream.script, compute_rows(self.bank, stream.pieces))

    def add_rows(self, script: Script, rows: Vectors) -> None:
        self._rows.append(rows)
        self.scripts.append(script)

    def _encoded(self, model: ContinuousModel) -> list[tuple[Script, Vectors]]:
        if model.bank != self.bank:
            raise ValueError("the model has another filter bank than the benchmark's")
        layers = [x.layer for x in model.spotter.encoder.layers]
        known = self._vectors.setdefault(
            b"".join(x.weights.tobytes() + x.biases.tobytes() for x in layers), []
        )
        for rows in self._rows[len(known) :]:
            _, encoding, normaliser, *_ = model.stages()
            blocks = [normaliser.feed(encoding.feed(block)) for block in _split_blocks(rows)]
            known.append(np.concatenate(blocks))
        return list(zip(self.scripts, known, strict=True))

    def hear(self, model: ContinuousModel, only: str | None = None) -> Heard:
        """Every stream, or those of `only` that condition."""
        streams = (x for x in self._encoded(model) if only in (None, x[0].condition))
        return [(script, detections(model, vectors)) for script, vectors in streams]

    def together_at(self, model: ContinuousModel, rates: Sequence[float]) -> list[ContinuousModel]:
        """With all thresholds moved alike, as low as each of these false accepts an hour allows."""
        speech = [x for script, x in self._encoded(model) if script.condition == SPEECH]
        # A rate that was computed from a count must give that count again, despite rounding.
        allowed = [int(rate * hours(self.scripts) + 1e-9) for rate in rates]
        stride = max(STRIDE << model.spotter.words.shift >> BIAS_SHIFT, 1)
        keenest = 0
        while True:
            found = [detections(shifted(model, keenest), vectors) for vectors in speech]
            if sum(map(len, found)) > max(allowed) or keenest > MOST_BIAS - LEAST_BIAS:
                break
            keenest += stride
        suspects = [x for pair in zip(speech, found, strict=True) for x in _around(model, *pair)]

        def count(offset: int) -> int:
            moved = shifted(model, offset)
            return sum(len(detections(moved, vectors)) for vectors in suspects)

        offsets = range(LEAST_BIAS - MOST_BIAS, keenest + 1)
        return [shifted(model, offsets[bisect_right(offsets, x, key=count) - 1]) for x in allowed]

    def each_at(self, model: ContinuousModel, rates: Sequence[float]) -> list[ContinuousModel]:
        """With each phrase's threshold set on its own for each of these false accepts an hour."""
        alone = [with_phrases(model, {label: x}) for label, x in _phrases(model).items()]
        return [
            with_phrases(model, {x.labels[0]: x.spotter.words.phrases[0] for x in tuned})
            for tuned in zip(*(self.together_at(x, rates) for x in alone), strict=True)
        ]
