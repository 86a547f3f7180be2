"""Signed codes of 2 to 8 bits as a little-endian bit string, for files and the memory image."""

import numpy as np
from numpy.typing import NDArray

from ..network import MAX_WEIGHT_BITS


def pack_weights(weights: NDArray[np.int8], weight_bits: int) -> NDArray[np.uint8]:
    """The top `weight_bits` bits of each weight, concatenated along the last axis from bit 0 up.

    The last byte is padded with zeros.
    """
    bits = np.unpackbits(weights.view(np.uint8)[..., None], axis=-1, bitorder="little")
    codes = bits[..., MAX_WEIGHT_BITS - weight_bits :].reshape(*weights.shape[:-1], -1)
    return np.packbits(codes, axis=-1, bitorder="little")


def unpack_weights(data: NDArray[np.uint8], weight_bits: int, count: int) -> NDArray[np.int8]:
    """The inverse of `pack_weights`, for a one-dimensional array of `count` weights."""
    bits = np.unpackbits(data, bitorder="little")
    if bits[count * weight_bits :].any():
        raise ValueError("the padding bits after a layer's weights must be 0")
    codes = bits[: count * weight_bits].reshape(count, weight_bits)
    aligned = np.packbits(codes, axis=-1, bitorder="little") << (MAX_WEIGHT_BITS - weight_bits)
    return aligned.view(np.int8).ravel()
