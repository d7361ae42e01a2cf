"""What can happen to the process at any moment: Ctrl-C, and an output that stops listening."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

OBJECTS_BETWEEN_COLLECTIONS = 500_000  # more than all the imports make


class ForgivingStream:
    """Once a write fails, the rest goes nowhere, so that the work can still be saved."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            self.failure = error
            # Or Python's own last flush would fail on what is still in the buffer.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)


@contextmanager
def forgiving_streams() -> Iterator[None]:
    earlier = sys.stdout, sys.stderr
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    streams = [stream and ForgivingStream(stream) for stream in earlier]  # None, if closed
    sys.stdout, sys.stderr = streams
    try:
        yield
    finally:
        for stream in filter(None, streams):
            stream.flush()
        sys.stdout, sys.stderr = earlier


@contextmanager
def short_lived() -> Iterator[None]:
    """Imports make many objects and no garbage, and at the exit nothing needs collecting."""
    if "numpy" not in sys.modules:  # or its BLAS starts threads, which spin and are never used
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)
    earlier = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*earlier)


def lost_output() -> OSError | None:
    """Why standard output was cut short, unless its reader just left, as `head` does."""
    if not isinstance(sys.stdout, ForgivingStream):
        return None
    sys.stdout.flush()
    return None if isinstance(sys.stdout.failure, BrokenPipeError) else sys.stdout.failure


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C leaves as a KeyboardInterrupt, though imports turn it into other errors or drop it."""
    in_charge = threading.current_thread() is threading.main_thread()
    if not in_charge or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed, earlier_hook = threading.Event(), sys.unraisablehook

    def interrupt(*_: Any) -> None:
        pressed.set()
        raise KeyboardInterrupt

    def dropped(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt:  # in a finaliser: try again outside it
            threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
        else:
            earlier_hook(unraisable)

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = dropped
    try:
        yield
    except BaseException:
        if not pressed.is_set():
            raise
        print("\nInterrupted.", file=sys.stderr)
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = earlier_hook
