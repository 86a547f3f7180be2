"""Compiling a loop with Numba, so that a later run loads it quickly."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

F = TypeVar("F", bound=Callable[..., Any])


class _QuickCache(FunctionCache):
    """Numba's own first imports all that its compiler could need, which takes 0.3 s.

    Compiled code needs only its memory manager. If there is none, the compiler imports the rest.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def jit(function: F) -> F:
    """As `njit(cache=True, nogil=True)`, for a function that calls no library such as BLAS."""
    compiled: Any = njit(nogil=True)(function)
    compiled._cache = _QuickCache(function)
    return cast(F, compiled)
