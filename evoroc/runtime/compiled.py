"""How every Numba kernel is compiled."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# For code that makes no array: it counts no references, and has no array expression to rewrite.
_FRUGAL: dict[str, Any] = {"_nrt": False, "no_rewrites": True}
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


def load_compiler() -> None:
    """The imports that Numba's first compile begins with, for a fork to share."""
    cpu_target.target_context.refresh()


def kernel(function: Callable[..., Any], fastmath: set[str] | bool = False, **more: Any) -> Any:
    """Serial and free of the GIL, so safe on threads and after a fork; cached where possible.

    The cache only notices changes to a kernel's own file, so keep its callees beside it.
    """
    compiled = numba.njit(fastmath=fastmath, **_OPTIONS, **more)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _LeanCache(function)
    return compiled


def frugal_kernel(function: Callable[..., Any]) -> Any:
    """One that makes no array, and so is far less work to compile.

    It unpacks its tuples, since Numba would compile a function for each index into one.
    """
    return kernel(function, **_FRUGAL)


def callee(function: Callable[..., Any], fastmath: set[str] | bool = False) -> Any:
    """Only for kernels to call. It makes no array, is cached with them, and has no wrapper."""
    options: dict[str, Any] = _OPTIONS | _FRUGAL | {"no_cpython_wrapper": True}
    return numba.njit(fastmath=fastmath, **options)(function)


def intrinsic(function: Callable[..., Any]) -> Any:
    """A function that writes LLVM code. Its callers leave out its first argument."""
    return numba.extending.intrinsic(function)


@intrinsic
def keep_small(_: Any) -> Any:
    """Called in a function that LLVM should neither unroll nor copy into its callers."""

    def generate(_: Any, builder: Any, *__: Any) -> None:
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noinline")

    return numba.types.void(), generate


def summing_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be regrouped, so that they vectorise. NaN keeps its meaning."""
    return kernel(function, _REGROUPING)


def frugal_summing_kernel(function: Callable[..., Any]) -> Any:
    return kernel(function, _REGROUPING, **_FRUGAL)


def summing_callee(function: Callable[..., Any]) -> Any:
    """A function of one number, for a summing kernel's loop."""
    return callee(function, _REGROUPING)


@intrinsic
def count_of(_: Any, counts: Any, row: Any) -> Any:
    """A row's weight in a kernel. With None it is 1, and the compiled code has no trace of it."""
    alike = isinstance(counts, numba.types.NoneType)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if alike:
            return context.get_constant(numba.float64, 1)
        return context.get_function(operator.getitem, signature)(builder, arguments)

    return (numba.float64 if alike else counts.dtype)(counts, numba.uintp), generate


def inlined(function: Callable[..., Any]) -> Any:
    """A loop that a summing kernel calls, compiled only as a part of that kernel.

    A callee compiled apart has two copies, which regroup their sums differently. A first run uses
    one and cached runs the other, so the same seed would give two models.
    """
    return numba.njit(inline="always")(function)
