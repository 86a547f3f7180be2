"""pocketsphinx, microWakeWord and Porcupine on the benchmark's streams.

Each runs once. If it gives a score with every detection, any threshold can be applied later.
"""

import ctypes
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module, metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import numpy as np
from scipy.signal import find_peaks

from ...audio.recording import SAMPLE_RATE
from ...common.cache import cached
from .frame_cache import CachedStream
from .scoring import Detection
from .streams import Script, Stream


class Peer(ABC):
    """`settings` must hold all that its detections depend on, as it is part of the cache's key."""

    package: ClassVar[str]
    settings: ClassVar[Mapping[str, Any]]
    learned: ClassVar[str]
    threshold: float | None = None  # its makers' own, if they give one: a score must be above it
    has_scores: ClassVar[bool] = True  # if False, only its own threshold can be measured

    def __init__(self, phrases: Sequence[str]) -> None:
        import_module(self.package.replace("-", "_"))  # one that is missing is met before any work
        self.phrases, self.name = tuple(phrases), f"{self.package} {metadata.version(self.package)}"

    def hears(self, script: Script) -> bool:
        return script.phrase in (None, *self.phrases)

    @abstractmethod
    def detect(self, stream: Stream | CachedStream) -> Iterator[Detection]:
        """From reset."""

    def remembered(self, stream: Stream | CachedStream) -> list[Detection]:
        def make(folder: Path) -> None:
            (folder / "found.json").write_text(json.dumps([*self.detect(stream)]), encoding="utf-8")

        inputs = [self.name, repr(self.settings), *self.phrases, *stream.digests]
        folder = cached("peers", inputs, make)
        return [*map(tuple, json.loads((folder / "found.json").read_text(encoding="utf-8")))]


class Sphinx(Peer):
    """Its keyword search. A threshold only filters what that finds, and does not steer it."""

    package, learned = "pocketsphinx", "typed"
    settings: ClassVar = {"threshold": "1e-50", "words": {"snowboy": "S N OW B OY"}}

    def hears(self, script: Script) -> bool:
        """It is slow, so it gets one share of the takes."""
        return script.in_first_share

    def _decoder(self) -> Any:
        from pocketsphinx import Decoder

        decoder = Decoder(lm=None, samprate=SAMPLE_RATE, loglevel="FATAL")
        for word, sounds in self.settings["words"].items():
            decoder.add_word(word, sounds)
        with TemporaryDirectory() as folder:
            lines = (f"{phrase}/{self.settings['threshold']}/\n" for phrase in self.phrases)
            (path := Path(folder, "phrases")).write_text("".join(lines), encoding="utf-8")
            decoder.add_kws("phrases", str(path))
        decoder.activate_search("phrases")
        return decoder

    def detect(self, stream: Stream | CachedStream) -> Iterator[Detection]:
        """Each piece is an utterance, so it is normalised by its own mean spectrum."""
        decoder = self._decoder()
        for piece, start in zip(stream.pieces, stream.script.edges.tolist(), strict=False):
            decoder.start_utt()
            decoder.process_raw(piece.tobytes(), full_utt=True)
            decoder.end_utt()
            for found in decoder.seg() or ():
                yield found.word, start + found.end_frame / decoder.config["frate"], found.prob


class MicroWakeWord(Peer):
    """Its own model of one phrase. A detection is a peak of its probability."""

    package, learned, phrase = "pymicro-wakeword", "its own model", "alexa"
    settings: ClassVar = {"least": 0.05, "frames apart": 100}

    def __init__(self, phrases: Sequence[str]) -> None:
        if self.phrase not in phrases:
            raise ValueError(f"microWakeWord has a model only of {self.phrase}, which is not here")
        super().__init__([self.phrase])
        self.threshold = self._model.probability_cutoff

    @cached_property
    def _model(self) -> Any:
        import pymicro_wakeword as micro

        return micro.MicroWakeWord.from_builtin(micro.Model(self.phrase))

    def detect(self, stream: Stream | CachedStream) -> Iterator[Detection]:
        from pymicro_wakeword import MicroWakeWordFeatures

        self._model.reset()
        front = MicroWakeWordFeatures()
        frames = (x for piece in stream.pieces for x in front.process_streaming(piece.tobytes()))
        trace = np.array([self._model.process_streaming_prob(frame) for frame in frames])
        peaks, _ = find_peaks(trace, self.settings["least"], distance=self.settings["frames apart"])
        for frame in peaks.tolist():
            yield self.phrase, frame / 100, float(trace[frame])


class Porcupine(Peer):
    """Its own model of each phrase, at its default sensitivity. Every detection scores 1."""

    package, learned = "pvporcupine", "its own models"
    settings: ClassVar = {"sensitivity": 0.5}
    threshold, has_scores = 0, False

    def detect(self, stream: Stream | CachedStream) -> Iterator[Detection]:
        """`process` copies each frame sample by sample, so its C function is called directly."""
        sensitivities = [self.settings["sensitivity"]] * len(self.phrases)
        engine = import_module(self.package).create(
            keywords=self.phrases, sensitivities=sensitivities
        )
        samples, length, index = np.concatenate(stream.pieces), engine.frame_length, ctypes.c_int()
        frames = (ctypes.c_short * length * (len(samples) // length)).from_buffer(samples)
        try:
            for count, frame in enumerate(frames, 1):
                status = engine.process_func(engine._handle, frame, ctypes.byref(index))
                if status is not engine.PicovoiceStatuses.SUCCESS:
                    raise RuntimeError(f"Porcupine failed on frame {count} with {status.name}")
                if index.value >= 0:
                    yield self.phrases[index.value], count * length / SAMPLE_RATE, 1.0
        finally:
            engine.delete()
