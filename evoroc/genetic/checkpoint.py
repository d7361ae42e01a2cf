"""A search's whole state in one file.

The file is the line `evoroc checkpoint 2`, the SHA-256 of the rest, and a MessagePack map, in
which an array is an extension that holds a .npy file without pickles.
"""

import errno
import hashlib
import io
import os
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from evoroc.errors import InputError
from evoroc.wording import listed, option

FORMAT = 2
ARRAY = 1  # the code of that extension
LONGEST_WAIT = 10.0  # seconds
SAVING_SHARE = 0.05  # of the time, at most

State = dict[str, Any]


class Checkpoint:
    """`settings` are all that decides the search's course, by the names that a user knows.

    Of those, only the budget may differ from the saved one, by being larger.
    """

    def __init__(self, path: Path, settings: State) -> None:
        self.path, self._settings = path, _decoded(_encoded(settings))
        self._began = self._due = time.monotonic()
        self._swept = False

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
            other, state = self._differences(saved["settings"]), saved["state"]
            state["format"] = int(heading[1])
        except (ValueError, TypeError, KeyError, EOFError, msgspec.DecodeError):
            raise self.refusal("is damaged") from None
        if other == ["evaluations"]:
            budget = saved["settings"]["evaluations"][0]
            raise self.refusal(f"is of a search of {budget:,} evaluations, which may only grow")
        if other:
            raise self.refusal(f"is of a search with other settings ({listed(other, 9)})")
        return state

    def _differences(self, saved: State) -> list[str]:
        saved = {"noisy": self._settings["noisy"]} | saved  # which format 1 did not have
        if saved["evaluations"][0] <= self._settings["evaluations"][0]:
            saved["evaluations"] = self._settings["evaluations"]
        return [name for name, value in self._settings.items() if saved[name] != value]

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
        content = b"evoroc checkpoint %d\n" % FORMAT + hashlib.sha256(body).digest() + body
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not self._swept:
                _sweep(path)
                self._swept = True
            while not _replaced(path, content):
                pass
        except OSError as error:
            fix = "Free some space, or change" if error.errno == errno.ENOSPC else "Change"
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. An earlier checkpoint there is still "
                f"whole. {fix} {option('checkpoint')}."
            ) from None
        now = time.monotonic()
        wait = min((now - self._began) / 10, LONGEST_WAIT)
        self._due = now + max(wait, (now - began) / SAVING_SHARE)


def _sweep(path: Path) -> None:
    """Remove what earlier searches left when they were killed while saving."""
    litter = re.compile(rf"\.{re.escape(path.name)}(\.[0-9a-f]{{8}})?\.partial")
    with suppress(OSError):
        for other in path.parent.iterdir():
            if litter.fullmatch(other.name):
                other.unlink(missing_ok=True)


def _replaced(path: Path, content: bytes) -> bool:
    """Through a file of its own. False where another search began, and swept that away."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            partial.replace(path)
            return True
        return False
    finally:
        partial.unlink(missing_ok=True)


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
