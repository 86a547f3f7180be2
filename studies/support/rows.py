"""A study's results: rows of named values."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

Row = dict[str, Any]
Rows = Sequence[Mapping[str, Any]]


def spread(name: str, values: Sequence[float]) -> Row:
    """The mean and the sample standard deviation, which one value does not have."""
    numbers = [float(value) for value in values]
    deviation = statistics.stdev(numbers) if len(numbers) > 1 else None
    return {name: statistics.fmean(numbers), f"{name}_sd": deviation}
