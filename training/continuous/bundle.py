"""A trained encoder, with all that is needed to make a word layer for it without a corpus."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from ...model.bank import BankSpec
from ...model.continuous.encoder import Encoder, Encoding
from ...model.continuous.normalise import UNIT, normalise
from ...model.continuous.stack import STEP_FRAMES, Stacker
from ...model.formats.fields import BANK, Arrays, settings_in, table_of
from ...model.formats.version_2 import read_encoder, write_encoder
from ...model.network import is_packed

BUNDLED = Path(__file__).with_name("encoders")
SIZES = ("large", "small")
UNPACKED_VERSION, PACKED_VERSION = 1, 2  # version 2 adds the header key `weight_bits`
FLOATS = ("rows", "output", "voice", "spread", "durations", "shares", "sounds", "calibration")
INTEGERS = ("words", "moves")

Floats = NDArray[np.float32]


@dataclass(frozen=True, kw_only=True, eq=False)
class Bundle:
    """Everything but the encoder stays on the computer.

    Attributes:
        delay: steps from a sound to the vector that describes it.
        rows, output: the sound table.
        voice: in place of `output`, gives the mean of the encoder's vectors for a label.
        spread: turns independent noise into the way that vectors stray from that mean.
        durations: of each part of each phoneme, in frames: inside a phrase, and at its end.
        words, shares: common words' phonemes, filled up with pauses, and how often each is said.
        sounds, moves: a Markov chain of real speech. Its states are these vectors, and `moves` has
            three rows: a state, one that follows it, and how often.
        calibration: turns a phrase's scores on that chain into its threshold.
    """

    bank: BankSpec
    encoder: Encoder
    delay: int
    rows: Floats
    output: Floats
    voice: Floats
    spread: Floats
    durations: Floats
    words: NDArray[np.uint8]
    shares: Floats
    sounds: Floats
    moves: NDArray[np.uint16]
    calibration: Floats
    notes: Mapping[str, Any]

    def vectors(self, frames: NDArray[np.uint8]) -> Floats:
        """What the normaliser gives for these frames from reset, with 1 for its unit."""
        encoding, stacker = Encoding(self.encoder), Stacker(self.bank.bands)
        pieces = np.split(frames, range(4096 * STEP_FRAMES, len(frames), 4096 * STEP_FRAMES))
        vectors = [normalise(encoding.feed(stacker.feed(piece))) for piece in pieces]
        return np.concatenate(vectors) * np.float32(1 / UNIT)

    def to_bytes(self) -> bytes:
        """A NumPy archive, in which the encoder is laid out as in a model file.

        It has the lowest version that holds the encoder.
        """
        layers, weights = write_encoder(self.encoder)
        header = {"version": UNPACKED_VERSION, "bank": table_of(self.bank, BANK), "encoder": layers}
        header |= {"delay": self.delay, "notes": dict(self.notes)}
        if is_packed(self.encoder.weight_bits):
            header |= {"version": PACKED_VERSION, "weight_bits": self.encoder.weight_bits}
        arrays: dict[str, Any] = {name: getattr(self, name).astype("<f2") for name in FLOATS}
        arrays |= {"header": json.dumps(header), "weights": np.frombuffer(weights, np.uint8)}
        data = io.BytesIO()
        np.savez_compressed(data, **arrays, **{name: getattr(self, name) for name in INTEGERS})
        return data.getvalue()


def read_bundle(path: str | Path) -> Bundle:
    with Path(path).open("rb") as file:
        try:
            arrays = np.load(file)
            header = json.loads(str(arrays["header"]))
            if (version := header["version"]) not in (UNPACKED_VERSION, PACKED_VERSION):
                raise ValueError(f"its format is {version}, and the latest is {PACKED_VERSION}")
            weight_bits = header["weight_bits"] if version == PACKED_VERSION else None
            weights = Arrays(arrays["weights"].tobytes(), weight_bits)
            bank = BankSpec(**settings_in(header["bank"], BANK))
            return Bundle(
                bank=bank,
                encoder=read_encoder(header["encoder"], weights, bank.bands),
                delay=header["delay"],
                notes=header["notes"],
                **{name: arrays[name] for name in INTEGERS},
                **{name: arrays[name].astype(np.float32) for name in FLOATS},
            )
        except (BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
            raise ValueError(f"{path}: not an encoder that `scalynet encoder` wrote") from error


def is_bundle(path: Path) -> bool:
    try:
        read_bundle(path)
    except ValueError:
        return False
    return True


@cache
def bundled() -> tuple[Bundle, ...]:
    """The largest first."""
    return tuple(read_bundle(BUNDLED / f"{size}.npz") for size in SIZES)
