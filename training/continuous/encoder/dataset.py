"""The prepared training data of the encoder, which worker processes map from one directory."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....common.files import write_atomically

Samples = NDArray[np.int16]
# Two bytes for each 10 ms frame: the state (PARTS * phoneme + part), and what starts in the frame.
Alignment = NDArray[np.uint8]
WORD_START, PHONEME_START = 2, 1
LABELS_FILE = "labels.npz"  # written last, so it shows that the dataset is complete


class Corpus(IntEnum):
    LIBRISPEECH = 0
    SPEECHOCEAN = 1
    COMMON_VOICE = 2
    VCTK = 3
    COMMANDS = 4


@dataclass(frozen=True, eq=False)
class Recordings:
    """Recordings end to end. Recording `i` is `samples[offsets[i] : offsets[i + 1]]`."""

    samples: Samples
    offsets: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Samples:
        return self.samples[self.offsets[index] : self.offsets[index + 1]]


@dataclass(frozen=True, eq=False)
class Dataset:
    """`alignment` covers all of `speech`, and `corpora` has each utterance's `Corpus`."""

    speech: Recordings
    alignment: Alignment
    corpora: NDArray[np.uint8]
    noises: Recordings
    rooms: Recordings


def write_recordings(directory: Path, name: str, recordings: Iterable[Samples]) -> Recordings:
    """Write the recordings one at a time, since together they may not fit in memory."""
    offsets = [0]
    with (directory / f"{name}.pcm").open("wb") as file:
        for samples in recordings:
            file.write(samples.astype("<i2").tobytes())
            offsets.append(offsets[-1] + len(samples))
    np.save(directory / f"{name}-offsets.npy", offsets)
    return map_recordings(directory, name)


def map_recordings(directory: Path, name: str) -> Recordings:
    samples = np.asarray(np.memmap(directory / f"{name}.pcm", "<i2", "r"))
    return Recordings(samples, np.load(directory / f"{name}-offsets.npy"))


def write_arrays(path: Path, *arrays: NDArray[Any], **named_arrays: Any) -> None:
    """Write a NumPy archive atomically, so that an interruption leaves no partial file."""
    data = BytesIO()
    np.savez(data, *arrays, **named_arrays)
    write_atomically(path, data.getvalue())


def write_labels(directory: Path, alignment: Alignment, corpora: Iterable[Corpus]) -> None:
    corpus_array = np.fromiter(corpora, np.uint8)
    write_arrays(directory / LABELS_FILE, alignment=alignment, corpora=corpus_array)


@cache
def load_dataset(directory: Path) -> Dataset:
    speech, noises, rooms = (map_recordings(directory, x) for x in ("speech", "noises", "rooms"))
    with np.load(directory / LABELS_FILE) as labels:
        return Dataset(speech, labels["alignment"], labels["corpora"], noises, rooms)
