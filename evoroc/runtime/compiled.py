"""How every Numba kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import overload

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_REGROUPING = {"reassoc", "contract", "nsz"}


class _LeanCache(FunctionCache):
    """Numba imports its whole compiler before it loads a kernel. Ours need only its allocator.

    With the public `cache=True`, one damaged file would also stop every later run.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Nothing from a damaged file, so that the kernel is compiled again."""
        with suppress(Exception):  # unpickling can raise any kind
            try:
                rtsys.initialize(target_context)
                return self._load_overload(sig, target_context)
            except AttributeError:  # another Numba
                return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """A failure empties the index, which is damaged, or else names a file not written."""
        for _ in range(2):
            with suppress(Exception):
                super().save_overload(sig, data)
                return
            with suppress(OSError):
                self.flush()


def awaits_caching(compiled: Any) -> bool:
    """Whether a kernel has a cache, and nothing in it for this source."""
    with suppress(Exception):  # no cache, a damaged one, or another Numba
        return not compiled._cache._cache_file._load_index()
    return False


def kernel(function: Callable[..., Any], fastmath: set[str] | bool = False, **more: Any) -> Any:
    """Serial and free of the GIL, so safe on threads and after a fork; cached where possible.

    The cache only notices changes to a kernel's own file, so keep its callees beside it.
    """
    compiled = numba.njit(fastmath=fastmath, **_OPTIONS, **more)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _LeanCache(function)
    return compiled


def frugal_kernel(function: Callable[..., Any]) -> Any:
    """One that makes no array, and so counts no references: far less code to compile."""
    return kernel(function, _nrt=False)


def callee(function: Callable[..., Any], fastmath: set[str] | bool = False) -> Any:
    """Only for kernels to call. It makes no array, is cached with them, and has no wrapper."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(fastmath=fastmath, **options)(function)


def summing_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be regrouped, so that they vectorise. NaN keeps its meaning."""
    return kernel(function, _REGROUPING)


def summing_callee(function: Callable[..., Any]) -> Any:
    """A function of one number, for a summing kernel's loop."""
    return callee(function, _REGROUPING)


def count_of(counts: Any, row: int) -> float:
    """A row's weight in a kernel. With None it is 1, and the compiled code has no trace of it."""
    return 1.0 if counts is None else counts[row]


@overload(count_of)
def _count_of(counts, row):  # type: ignore[no-untyped-def]  # Numba compares the signatures
    if isinstance(counts, numba.types.NoneType):
        return lambda counts, row: 1.0
    return lambda counts, row: counts[numba.uintp(row)]


def inlined(function: Callable[..., Any]) -> Any:
    """A loop that a summing kernel calls, compiled only as a part of that kernel.

    A callee compiled apart has two copies, which regroup their sums differently. A first run uses
    one and cached runs the other, so the same seed would give two models.
    """
    return numba.njit(inline="always")(function)
