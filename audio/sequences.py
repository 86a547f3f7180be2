"""Feature sequences: a row for each frame and a column for each feature, as CSV or NumPy files."""

import json
import os
import stat
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from ..common.columns import Columns
from ..common.progress import Report, quiet
from .files import reject_model_file, require_sequences
from .header import Header, is_default_numbering
from .loading import fault_of, raise_together
from .numbers import parse_numbers

MAX_BYTES = 16 << 20
LARGEST = 1e100  # so that no difference of values, or product with a gain, overflows

Values = NDArray[np.float64]


def _array(path: Path) -> Values:
    try:  # a map of the file can hold no pickle, and no more than the file does
        array = np.lib.format.open_memmap(path, "r")
    except (OverflowError, SyntaxError, TokenError, TypeError, ValueError) as error:
        raise ValueError("not a NumPy array of plain numbers, or damaged or cut short") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the array must hold real numbers, not {array.dtype!s:.60}")
    if array.ndim != 2:
        raise ValueError(f"the array must be shaped (frames, features), not {array.shape}")
    if not array.size:
        raise ValueError("no rows of numbers")
    if len(faults := np.argwhere(~np.isfinite(array))):
        row, column = faults[0]
        raise ValueError(f"[{row}, {column}] is {array[row, column]}, not a finite number")
    return np.array(array, np.float64, order="C")


def _read(path: Path, features: int | None) -> tuple[Values, Header]:
    status = os.stat(path)
    reject_model_file(path)
    try:
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("not a plain file")
        if status.st_size > MAX_BYTES:
            raise ValueError(f"larger than the limit of {MAX_BYTES >> 20} MiB for a sequence")
        if path.suffix.lower() == ".npy":
            values, header = _array(path), Header()
        else:  # digits are the same in every code page, so only a title can suffer
            data = path.read_bytes()
            text = data.decode(json.detect_encoding(data), "replace")
            values, header = parse_numbers(text, features)
        if np.abs(values).max() > LARGEST:
            raise ValueError(f"a value is beyond the limit of {LARGEST:g}")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return values, header


def _reorder_columns(path: str | Path, values: Values, header: Header, expected: Columns) -> Values:
    try:
        order = header.get_column_order(expected.names)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    return values[:, order] if order else values


def _commonest(found: Sequence[Columns]) -> Columns:
    count = Counter(own.count for own in found).most_common(1)[0][0]
    headed = Counter(own for own in found if own.count == count and own.names)
    return max(
        headed,
        key=lambda own: (not is_default_numbering(own.names), headed[own]),
        default=Columns(count),
    )


def read_sequences(
    paths: Sequence[str | Path], columns: Columns | None = None, report: Report = quiet
) -> tuple[list[Values], Columns]:
    """Each file as (frames, features), and the columns that they share.

    Those are a model's `columns`, or else the commonest. One ValueError names the faulty files.
    """
    require_sequences(map(Path, paths))
    read: dict[int, tuple[Values, Header]] = {}

    def attempt(features: int | None) -> list[str]:
        faults = []
        for index, path in enumerate(map(Path, paths)):
            if index not in read:
                try:
                    read[index] = _read(path, features)
                except (OSError, ValueError) as error:
                    faults.append(fault_of(path, error))
                report("Reading sequences", index + 1, len(paths))
        return faults

    whose = "the model takes" if columns else "other sequences have"
    faults = attempt(columns.count if columns else None)
    if not columns and read:
        columns = _commonest([Columns(x.shape[1], header.names) for x, header in read.values()])
        faults = attempt(columns.count)  # the others show how to read a doubtful file
    raise_together(faults, "sequences")
    if not columns:
        raise ValueError("there is no sequence to read")
    if odd := [i for i, (values, _) in read.items() if values.shape[1] != columns.count]:
        more = f" (and {len(odd) - 1:,} more files differ)" * (len(odd) > 1)
        actual = Columns(read[odd[0]][0].shape[1])
        raise ValueError(f"{paths[odd[0]]}: {actual}, but {whose} {columns.count}{more}")
    return [_reorder_columns(path, *read[i], columns) for i, path in enumerate(paths)], columns


def read_sequence(path: str | Path, columns: Columns | None = None) -> Values:
    """One file, as (frames, features)."""
    return read_sequences([path], columns)[0][0]
