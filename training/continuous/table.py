"""The sound table: the vector that the encoder should give for each sound in its context.

A label has five slots: the two phonemes before, the state (PARTS * phoneme + part), and the two
phonemes after. Each slot picks a row for its value and the state's part. The rows are summed, and
go through a ReLU and a linear layer.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .phonemes import PARTS, PAUSE, PHONEMES

Labels = NDArray[np.int32]  # (..., SLOTS)
SLOTS, STATE = 5, 2
QUIET = PARTS * PAUSE + 1  # the state in the middle of a pause
ROWS = SLOTS * PARTS * len(PHONEMES)


def unit(vectors: Any) -> Any:
    """Scaled to a length of 1. Like `look_up`, it takes NumPy's arrays or JAX's."""
    return vectors * ((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-9) ** -0.5


def hidden(rows: Any, labels: Any) -> Any:
    part, total = labels[..., STATE] % PARTS, rows[labels[..., STATE] + STATE * ROWS // SLOTS]
    for slot in (0, 1, 3, 4):
        total = total + rows[labels[..., slot] * PARTS + part + slot * ROWS // SLOTS]
    return total * (total > 0)


def look_up(rows: Any, output: Any, labels: Any) -> Any:
    """Each label's unit vector."""
    return unit(hidden(rows, labels) @ output)


def labels_of(phonemes: NDArray[np.integer], outside: int = PAUSE) -> Labels:
    """The label of each part of each phoneme, as (phonemes, PARTS, SLOTS).

    Nothing is seen past a pause. A pause's first part sees what came before it, its last part sees
    the next phoneme, and its middle sees neither.
    """
    padded = np.pad(phonemes.astype(np.int32), 2, constant_values=outside)
    labels = np.stack([padded[slot:][: len(phonemes)] for slot in range(SLOTS)], axis=1)
    labels[:, [0, 4]] = np.where(labels[:, [1, 3]] == PAUSE, PAUSE, labels[:, [0, 4]])
    labels = labels[:, None].repeat(PARTS, axis=1)
    labels[..., STATE] = labels[..., STATE] * PARTS + np.arange(PARTS)
    seen = np.array([[1, 1, 1, 0, 0], [0, 0, 1, 0, 0], [0, 0, 1, 1, 0]], bool)
    labels[phonemes == PAUSE] = np.where(seen, labels[phonemes == PAUSE], PAUSE)
    return labels
