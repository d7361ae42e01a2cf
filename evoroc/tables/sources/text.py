"""A text file's bytes, packed or not, as blocks of whole lines."""

import gzip
import io
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evoroc.errors import InputError
from evoroc.tables.limits import LONGEST_LINE, check_unpacked
from evoroc.wording import option

BLOCK = 4 * 2**20  # characters
_SAMPLE = 2**18  # bytes
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")


@contextmanager
def _open_bytes(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as stream:
            packed = stream.peek(2).startswith(b"\x1f\x8b")
            yield gzip.GzipFile(fileobj=stream) if packed else stream
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path.name} is damaged or cut short ({error}). Export or copy it again."
        ) from error


def detect_encoding(path: Path) -> str:
    with _open_bytes(path) as stream:
        # ASCII says nothing about the encoding, and the first accent may come in the last row.
        for sample in iter(lambda: stream.read(_SAMPLE), b""):
            check_unpacked(path.name, stream.tell(), path.stat().st_size)
            if not sample.isascii() or b"\0" in sample:
                sample += stream.read(_SAMPLE)
                break
        else:
            return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample))
    if found["encoding"] is None:
        raise InputError(
            f"{path.name} holds NUL or other binary bytes: it is damaged, or is not a CSV, gzip, "
            "Parquet or Excel file. If it is text in a rare encoding, name that with "
            f"{option('encoding')}."
        )
    return found["encoding"]


def read_blocks(path: Path, encoding: str, size: int) -> Generator[str, None, None]:
    """About `size` characters at a time. Every line ends in a line feed, whatever it had."""
    with _open_bytes(path) as raw:
        try:
            stream = io.TextIOWrapper(raw, encoding, newline=None)
        except LookupError as error:
            raise InputError(
                f"{option('encoding', encoding)} is unknown. Try utf-8, utf-16 or cp1252."
            ) from error
        try:
            block = stream.read(size).removeprefix("\ufeff")
            while block:
                check_unpacked(path.name, raw.tell(), path.stat().st_size)
                rest = stream.readline(LONGEST_LINE)
                if len(rest) == LONGEST_LINE:
                    raise InputError(
                        f"{path.name} has a line longer than the limit of {LONGEST_LINE:,} "
                        "characters. Check that it is a table, with one row a line."
                    )
                block += rest
                if "\0" in block:
                    raise InputError(
                        f"{path.name} has NUL characters, so it is damaged or not {encoding} text. "
                        f"Export it again, or name its encoding with {option('encoding')}."
                    )
                yield block if block.endswith("\n") else block + "\n"
                block = stream.read(size)
        except UnicodeError as error:
            raise InputError(
                f"{path.name} is not all {encoding} text{_context(error)}. "
                f"Name its encoding with {option('encoding')}, or save it as UTF-8."
            ) from error
        finally:
            stream.detach()


def _context(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f" (near {error.object[max(error.start - 20, 0) : error.end + 10]!r})"
