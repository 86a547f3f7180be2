"""Inputs for an exported test bench, and what the model makes of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...model.bank import SAMPLE_RATE
from ...model.continuous.recogniser import ContinuousModel
from ...model.formats.result import flag_overflows, pack_results
from ...model.formats.storage import AnyModel
from ...model.microphone import FAST_CLOCK, I2S_BITS, KEPT_BITS, capture
from ...model.recogniser import IsolatedModel, Model
from ...model.sequences import SequenceModel
from ..check import model_stages, word_steps
from ..sigma_delta import modulate
from ..stages import Stages, back_stages
from .lure import Samples, lure


@dataclass(frozen=True)
class Vectors:
    # Samples, a microphone's words or bits, or features with `last` in bit 8 and `first` in bit 9.
    inputs: list[int]
    scores: list[int]
    results: list[int]  # as m_axis_tdata
    runs: int  # of the engine: words, or steps


def _glide(model: Model) -> Samples:
    """Faint noise, and in it a short buzz of rising pitch: one word, in few cycles."""
    front = model.front_end
    before, during, after = (n * front.bank.hop for n in (6, 16, front.endpoint.wait + 8))
    after += SAMPLE_RATE // 50  # the filters ring for as long, however short a frame is
    phase = np.cumsum(np.linspace(120, 900, during)) / SAMPLE_RATE % 1
    buzz = np.pad(12000 * (phase - 0.5) * np.bartlett(during), (before, after))
    return (buzz + np.random.default_rng(0).integers(-30, 31, len(buzz))).astype(np.int16)


def _waves(model: SequenceModel, frame_count: int) -> NDArray[np.uint8]:
    """Each feature swings through the whole range of a byte, at a pace of its own."""
    paces = np.linspace(0.2, 0.5, model.columns.count)
    phases = np.arange(frame_count)[:, None] * paces
    return np.rint(127.5 + 127.5 * np.sin(phases)).astype(np.uint8)


def _sent(mic: str, samples: Samples) -> NDArray[np.integer]:
    """What a microphone could send for them, as `capture` takes it."""
    if mic == "pdm":
        smooth = np.pad(samples, (1, 0)) / (1 << (KEPT_BITS - 1))
        return modulate(smooth, FAST_CLOCK // SAMPLE_RATE)
    return samples.astype(np.int64).repeat(2 if mic == "sph0645" else 1) << I2S_BITS - KEPT_BITS


def _inputs(mic: str | None, samples: Samples) -> list[int]:
    if not mic:
        return samples.view(np.uint16).tolist()
    if mic == "pdm":
        return [int.from_bytes(row) for row in np.packbits(_sent(mic, samples)).reshape(-1, 16)]
    return (_sent(mic, samples) % (1 << I2S_BITS)).tolist()


def _frames(model: AnyModel, stages: Stages) -> tuple[list[int], Stages]:
    features = stages["features"]
    if isinstance(model, ContinuousModel):
        return features.ravel().tolist(), stages
    return _words(model, [features, features[12:13], features[::-1]])


def _make_sequence_vectors(model: SequenceModel) -> tuple[list[int], Stages]:
    """The second sequence exceeds the buffer's capacity by one frame, and the first fills it."""
    capacity = model.trace.capacity
    frames = _waves(model, capacity + 1)
    sequences = [frames[:capacity], frames, frames[-1:], frames[capacity // 2 :: -1]]
    inputs, stages = _words(model, sequences)
    overflowed = [len(sequence) > capacity for sequence in sequences]
    return inputs, stages | {"results": flag_overflows(stages["results"], overflowed)}


def _words(model: IsolatedModel, words: list[NDArray[np.uint8]]) -> tuple[list[int], Stages]:
    return np.concatenate([word_steps(word) for word in words]).tolist(), back_stages(model, words)


def bench_vectors(model: AnyModel, audio: bool, mic: str | None = None) -> Vectors:
    def heard(samples: Samples) -> Samples:
        return capture(mic, _sent(mic, samples)) if mic else samples

    continuous = isinstance(model, ContinuousModel)
    if isinstance(model, SequenceModel):
        inputs, stages = _make_sequence_vectors(model)
    else:
        samples = lure(model, heard) if continuous else _glide(model)
        stages = model_stages(model, heard(samples))
        inputs, stages = (_inputs(mic, samples), stages) if audio else _frames(model, stages)
    if not len(stages["results"]):
        raise ValueError("this model finds no word in the test bench's sound")
    scores, results = stages["scores"].astype(np.uint8).ravel(), pack_results(stages["results"])
    runs = len(stages["rows" if continuous else "results"])
    return Vectors(inputs, scores.tolist(), results.tolist(), runs)
