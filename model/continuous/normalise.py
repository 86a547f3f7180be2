"""The normaliser: each vector is scaled to a length just under UNIT.

    length = isqrt(the sum of the squares) + 1
    y      = x * UNIT / length, rounding towards 0

No |x| reaches the length, so |y| is at most 127, and a vector of zeros stays as it is.
"""

import numpy as np

from ..arrays import require_array
from .encoder import Vectors

UNIT_BITS = 7
UNIT = 1 << UNIT_BITS


def normalise(vectors: Vectors) -> Vectors:
    vectors = require_array("vectors", vectors, np.int8, ("steps", "width"))
    x = vectors.astype(np.float64)  # doubles hold these roots and quotients closely enough
    length = np.floor(np.sqrt(np.einsum("sd,sd->s", x, x))) + 1
    return (x * UNIT / length[:, None]).astype(np.int8)


class Normaliser:
    """`normalise` as a stage."""

    feed = staticmethod(normalise)
