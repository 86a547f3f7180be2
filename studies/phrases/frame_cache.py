"""The filter bank's output for the benchmark's audio, cached between runs."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...common.cache import cached
from ...model.bank import SAMPLE_RATE, BankSpec
from ...model.continuous.encoder import Vectors
from ...model.continuous.recogniser import Rows
from ..support.remembering import code
from .material import Samples
from .streams import Script, Stream, StreamFactory

Arrays = dict[str, NDArray[Any]]
SOURCES = ("audio/recording", "studies/phrases/frame_cache", "studies/phrases/streams")


def compute_rows(bank: BankSpec, pieces: Iterable[Samples]) -> Vectors:
    """The encoder's input for a stream, from reset."""
    stage = Rows(bank)
    return np.concatenate([*map(stage.feed, pieces), stage.finish()])


def compute_cache_key(bank: BankSpec, paths: Iterable[Path]) -> str:
    """Changes with `bank`, its output for a test signal, the files in `paths`, and SOURCES."""
    probe = np.random.default_rng(0).integers(-9000, 9000, SAMPLE_RATE, np.int16)
    files = [(str(x.resolve()), x.stat().st_size, x.stat().st_mtime_ns) for x in paths]
    inputs = bank, compute_rows(bank, [probe]).tobytes(), files, code(*SOURCES)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def cache_arrays(inputs: Sequence[str], compute: Callable[[], Arrays]) -> Arrays:
    """The result of `compute`, which runs once for these `inputs`."""

    def write_arrays(directory: Path) -> None:
        np.savez(directory / "arrays.npz", allow_pickle=False, **compute())

    with np.load(cached("frames", inputs, write_arrays) / "arrays.npz") as arrays:
        return dict(arrays)


@dataclass(frozen=True, eq=False)
class CachedStream:
    """A stream whose audio is generated only if `pieces` is read, or if it is not in the cache."""

    factory: StreamFactory
    bank: BankSpec
    cache_key: str

    @cached_property
    def _stream(self) -> Stream:
        return self.factory.create()

    @cached_property
    def _arrays(self) -> Arrays:
        def compute_arrays() -> Arrays:
            script, digests = self._stream.script, np.array(self._stream.digests)
            rows = compute_rows(self.bank, self.pieces)
            return {"rows": rows, "digests": digests, "edges": script.edges, "ends": script.ends}

        return cache_arrays([self.cache_key, repr(self.factory.name)], compute_arrays)

    @property
    def pieces(self) -> Sequence[Samples]:
        return self._stream.pieces

    @property
    def rows(self) -> Vectors:
        return self._arrays["rows"]

    @property
    def digests(self) -> list[str]:
        return self._arrays["digests"].tolist()

    @cached_property
    def script(self) -> Script:
        return Script(*self.factory.name, self._arrays["edges"], self._arrays["ends"])
