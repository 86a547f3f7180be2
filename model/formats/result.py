"""A result as one number: on the core's stream, and as `m_axis_tdata` of the exported core."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine import bits
from ..shape import MAX_CLASSES


def result_fields(classes: int = MAX_CLASSES, has_overflow: bool = False) -> dict[str, int]:
    """Names and widths, from bit 0 up. The exported core has room for the most classes.

    Only a core for feature sequences has the `overflow` field.
    """
    fields = {"label": bits(classes), "margin": 8, "accepted": 1}
    return fields | {"overflow": 1} if has_overflow else fields


def flag_overflows(rows: ArrayLike, overflowed: ArrayLike) -> NDArray[np.int64]:
    """Append the `overflow` column to `rows`, and clear `accepted` wherever it is set."""
    label, margin, accepted = np.asarray(rows, np.int64).T
    overflow = np.asarray(overflowed, np.int64)
    return np.stack([label, margin, accepted & ~overflow, overflow], axis=1)


def _places(
    classes: int, has_overflow: bool = False
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    widths = np.array(list(result_fields(classes, has_overflow).values()))
    return np.cumsum(widths) - widths, widths


def pack_results(rows: ArrayLike, classes: int = MAX_CLASSES) -> NDArray[np.int64]:
    """From rows of label, margin, accepted and optionally overflow.

    A negative margin is in two's complement.
    """
    starts, widths = _places(classes, np.shape(rows)[-1] > len(result_fields()))
    return np.asarray(rows, np.int64) % (1 << widths) @ (1 << starts)


def unpack_results(
    numbers: ArrayLike, classes: int = MAX_CLASSES, signed: bool = False
) -> NDArray[np.int64]:
    """A continuous model's margin is `signed`."""
    starts, widths = _places(classes)
    rows = (np.asarray(numbers, np.int64)[:, None] >> starts) % (1 << widths)
    if signed:
        rows[:, 1] = rows[:, 1].astype(np.int8)
    return rows
