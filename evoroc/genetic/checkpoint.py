"""A search's whole state in one file.

The file is the line `evoroc checkpoint 1`, the SHA-256 of the rest, and a MessagePack map, in
which an array is an extension that holds a .npy file without pickles.
"""

import hashlib
import io
import os
import re
import time
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from evoroc.errors import InputError
from evoroc.wording import listed, option

FORMAT = 1
ARRAY = 1  # the code of that extension
LONGEST_WAIT = 10.0  # seconds
SAVING_SHARE = 0.05  # of the time, at most

State = dict[str, Any]


class Checkpoint:
    """`settings` are all that decides the search's course, by the names that a user knows."""

    def __init__(self, path: Path, settings: State) -> None:
        self.path, self._settings = path, _decoded(_encoded(settings))
        self._began = self._due = time.monotonic()

    def read(self) -> State | None:
        """The saved state, or None where the search is still to begin."""
        try:
            with self.path.open("rb") as stream:
                heading = re.fullmatch(rb"evoroc checkpoint (\d+)\n", stream.readline(32))
                if not heading:
                    raise self.refusal("is not a checkpoint, or is damaged")
                if int(heading[1]) > FORMAT:
                    raise self.refusal("needs a newer evoroc")
                digest, body = stream.read(32), stream.read()
            if int(heading[1]) < 1 or hashlib.sha256(body).digest() != digest:
                raise self.refusal("is damaged")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self.refusal(f"cannot be read ({error.strerror})") from None
        try:
            saved = _decoded(body)
            other = [n for n, value in self._settings.items() if saved["settings"][n] != value]
            state = saved["state"]
        except (ValueError, TypeError, KeyError, EOFError, msgspec.DecodeError):
            raise self.refusal("is damaged") from None
        if other:
            raise self.refusal(f"is of a search with other settings ({listed(other, 9)})")
        return state

    def refusal(self, reason: str) -> InputError:
        return InputError(
            f"{self.path} {reason}, and was left as it is. To start afresh, delete it or change "
            f"{option('checkpoint')}."
        )

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    def write(self, state: State) -> None:
        """Whole or not at all. The next is due when the search is a tenth older."""
        began, path = time.monotonic(), self.path.resolve()
        body = _encoded({"settings": self._settings, "state": state})
        # One name, so that a search that is killed again and again leaves no litter.
        partial = path.with_name(f".{path.name}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as stream:
                    stream.write(b"evoroc checkpoint %d\n" % FORMAT)
                    stream.write(hashlib.sha256(body).digest() + body)
                    stream.flush()
                    os.fsync(stream.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. An earlier checkpoint there is still "
                f"whole. Free some space, or change {option('checkpoint')}."
            ) from None
        now = time.monotonic()
        wait = min((now - self._began) / 10, LONGEST_WAIT)
        self._due = now + max(wait, (now - began) / SAVING_SHARE)


def data_of(owner: object) -> State:
    """Those of its attributes that are numbers, texts, arrays of numbers, or lists of those."""
    return {name: value for name, value in vars(owner).items() if is_data(value)}


def is_data(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    if isinstance(value, list):
        return all(map(is_data, value))
    return abs(value) < 2**63 if isinstance(value, int) else isinstance(value, float | str)


def digest_of(data: Any) -> bytes:
    return hashlib.sha256(_encoded(data, "sorted")).digest()


def _encoded(data: Any, order: Literal["sorted"] | None = None) -> bytes:
    return msgspec.msgpack.encode(data, enc_hook=_pack, order=order)


def _decoded(body: bytes) -> Any:
    return msgspec.msgpack.decode(body, ext_hook=_unpack)


def _pack(array: Any) -> msgspec.msgpack.Ext:
    np.save(stream := io.BytesIO(), np.array(array, order="C"), allow_pickle=False)
    return msgspec.msgpack.Ext(ARRAY, stream.getvalue())


def _unpack(_: int, content: memoryview) -> Any:
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)[()]
