"""Version 5 of the model file: any earlier version, with the weights of its layers packed."""

from typing import Any

from ..errors import require_range
from .fields import Arrays

VERSION = 5


def extend_header(
    header: dict[str, Any], base_version: int, weight_bits: tuple[int, ...]
) -> dict[str, Any]:
    """`header` is that of `base_version`. `weight_bits` has each layer's, in the file's order."""
    return header | {"base_version": base_version, "weight_bits": weight_bits}


def read_base(header: dict[str, Any], data: bytes) -> tuple[int, Arrays]:
    """The version that reads the rest of `header`, and the reader of the arrays in `data`."""
    require_range("base_version", header["base_version"], 1, VERSION - 1)
    return header["base_version"], Arrays(data, header["weight_bits"])
