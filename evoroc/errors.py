"""How evoroc reports bad input and doubtful input."""

import importlib
import warnings
from collections.abc import Iterable
from types import ModuleType

_REMEDIES = {
    "lightgbm": "Install OpenMP: `apt install libgomp1` on Debian or Ubuntu, `dnf install libgomp` "
    "on Fedora, or `brew install libomp` on macOS."
}

INTERRUPTED = 130  # the exit status after Ctrl-C


class InputError(ValueError):
    """Bad input. The message names the file, row or column at fault, and the fix.

    It is a `ValueError`, so code that catches those catches this too.

    Examples
    --------
    >>> import evoroc
    >>> try:
    ...     evoroc.Target(cr=90)
    ... except evoroc.InputError as error:
    ...     print(error)
    cr= must be above 0 and at most 1 (0.9 means 90%), not 90.
    """


class InputWarning(UserWarning):
    """Input that can be used, but that the user should look at.

    It is a `UserWarning`. Use Python's `warnings` filters to hide it, or to make it an error.

    Examples
    --------
    A misspelt operator would never be called. Here that stops the search before it starts.

    >>> import warnings
    >>> from deap import base, tools
    >>> import evoroc
    >>> toolbox = base.Toolbox()
    >>> toolbox.register("mutation", tools.mutFlipBit, indpb=0.1)
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", evoroc.InputWarning)
    ...     try:
    ...         evoroc.evolve(lambda W: W.sum(axis=1), genome=evoroc.Bits(8), toolbox=toolbox)
    ...     except evoroc.InputWarning as warning:
    ...         print(str(warning).split(".")[0])
    The toolbox's 'mutation' will not be used
    """


def warn_of(messages: Iterable[str], depth: int = 1) -> None:
    """At the user's own line, which is `depth` calls above the caller."""
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=2 + depth)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the '{extra}' extra. In evoroc's folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
    except OSError as error:  # it is installed, but a system library is not
        raise InputError(
            f"{purpose} needs {module}, which cannot load a library ({error}). "
            + _REMEDIES.get(module, f"Install that library, or install {module} again.")
        ) from error
