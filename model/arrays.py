"""Validation of the arrays that callers pass to the model's stages."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Integer = TypeVar("Integer", bound=np.integer[Any])


def require_array(
    name: str, value: ArrayLike, dtype: type[Integer], shape: tuple[int | str, ...]
) -> NDArray[Integer]:
    """`value` as `dtype`. Another integer type is converted if every element is in range.

    A string in `shape` names an axis of any length. Raises ValueError for any other input.
    """
    array, limits = np.asarray(value), np.iinfo(dtype)
    cause = None
    if (
        array.dtype.kind not in "iu"
        or array.ndim != len(shape)
        or any(isinstance(n, int) and n != size for n, size in zip(shape, array.shape, strict=True))
    ):
        cause = f"{array.dtype} of shape {array.shape}"
    elif array.dtype != dtype and ((array < limits.min) | (array > limits.max)).any():
        cause = f"{array.dtype} with values from {array.min()} to {array.max()}"
    if cause:
        expected = f"{np.dtype(dtype)} of shape ({', '.join(map(str, shape))})"
        raise ValueError(f"{name} must be {expected}, not {cause}")
    return array.astype(dtype, copy=False)
