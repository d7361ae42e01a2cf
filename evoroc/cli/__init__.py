"""The command line. This file imports next to nothing, so that Ctrl-C is caught from the start."""

import sys
from collections.abc import Sequence
from typing import Any

from evoroc.errors import INTERRUPTED


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0 when the work is done, 2 for bad input and 130 after Ctrl-C."""
    try:
        from evoroc.cli.process import forgiving_streams, interruptible, short_lived

        with forgiving_streams(), interruptible(), short_lived():
            from evoroc.cli.commands import run

            run(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def __getattr__(name: str) -> Any:
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from evoroc.cli.commands import app

    return app
