"""Typed phrases on distorted recordings: fast speech, heavy clipping and a low sample rate."""

from collections.abc import Callable, Iterator

import av
import numpy as np
from av.filter import Graph
from scipy.signal import resample_poly

from ...audio.recording import SAMPLE_RATE, read
from ...model import ContinuousModel
from ...training.augment.distort import to_samples
from ...training.corpus import Take
from ...training.score import score
from ..support.rows import Row
from .material import Material
from .streams import AFTER, BEFORE, Sound, generator, spoken

TAKES_PER_PHRASE = 25
PEAK_AMPLITUDE, NOISE_RMS = 8000, 15  # of an undistorted utterance and of its background
FULL_SCALE = 32768
TEMPO = 1.5
CLIPPING_DB = 20  # by which the utterance's peak exceeds FULL_SCALE


def increase_tempo(sound: Sound) -> Sound:
    """TEMPO times as fast at the same pitch, by FFmpeg's filter, which training does not use."""
    graph = Graph()
    source = graph.add_abuffer(format="flt", sample_rate=SAMPLE_RATE, layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(TEMPO)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    graph.push(frame)
    graph.push(None)
    blocks = []
    while True:
        try:
            blocks.append(graph.pull().to_ndarray()[0])
        except EOFError:
            return np.concatenate(blocks, dtype=np.float32)


def clip_peaks(sound: Sound) -> Sound:
    gain = 10 ** (CLIPPING_DB / 20) * FULL_SCALE / PEAK_AMPLITUDE
    return np.clip(sound * np.float32(gain), -FULL_SCALE, FULL_SCALE - 1)


def halve_bandwidth(sound: Sound) -> Sound:
    """Resampled to half of SAMPLE_RATE, and back."""
    return np.asarray(resample_poly(resample_poly(sound, 1, 2), 2, 1), np.float32)


DISTORTIONS: dict[str, Callable[[Sound], Sound]] = {
    "none": np.copy,
    f"{TEMPO} times as fast": increase_tempo,
    f"clipped by {CLIPPING_DB} dB": clip_peaks,
    "8 kHz": halve_bandwidth,
}


def _load_utterances(material: Material) -> Iterator[tuple[str, Sound]]:
    """Each utterance's label and audio: trimmed, scaled to PEAK_AMPLITUDE, and padded in noise."""
    rng = generator("distortions")
    for phrase, paths in material.tested.items():
        for path in paths[:TAKES_PER_PHRASE]:
            sound = read(path).astype(np.float32)
            start, end = spoken(sound)
            sound = sound[start:end] * (PEAK_AMPLITUDE / max(np.abs(sound[start:end]).max(), 1))
            sound = np.pad(sound, (2 * BEFORE, 2 * AFTER))
            yield phrase, (sound + rng.normal(0, NOISE_RMS, len(sound))).astype(np.float32)


def measure_distortions(model: ContinuousModel, material: Material) -> Iterator[Row]:
    """A row for each of DISTORTIONS. An utterance counts if its first detection is its phrase."""
    utterances = list(_load_utterances(material))
    for name, distort in DISTORTIONS.items():
        takes = [Take(to_samples(distort(sound)), label) for label, sound in utterances]
        counts = score(model, takes, material.report).counts()
        yield {
            "distortion": name,
            "takes": counts["words"],
            "detected": counts["words_accepted"],
            "false_an_hour": None,  # a column by which an earlier phrases.csv is recognised
        }
