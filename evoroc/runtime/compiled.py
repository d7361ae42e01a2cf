"""How every Numba kernel is compiled."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any], fastmath: set[str] | bool = False) -> Any:
    """Serial and free of the GIL, so safe on threads and after a fork; cached where possible.

    The cache only notices changes to a kernel's own file, so keep its callees beside it.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable: compile in each process
        return numba.njit(**options)(function)


def summing_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be regrouped, so that they vectorise. NaN keeps its meaning."""
    return kernel(function, {"reassoc", "contract", "nsz"})


def inlined(function: Callable[..., Any]) -> Any:
    """A loop that a summing kernel calls, compiled only as a part of that kernel.

    A callee compiled apart has two copies, which regroup their sums differently. A first run uses
    one and cached runs the other, so the same seed would give two models.
    """
    return numba.njit(inline="always")(function)
