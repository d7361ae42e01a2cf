"""Files and folders that appear whole or not at all."""

import os
import secrets
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

from evoroc.errors import InputError
from evoroc.tables.sources.patterns import matching
from evoroc.wording import option


def refuse_to_overwrite(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs, or a folder that holds one. Patterns count."""
    for path in chain.from_iterable(map(matching, inputs)):
        if out.exists() and path.exists():
            places = (path.resolve(), *path.resolve().parents)
            if any(out.samefile(place) for place in places):
                raise InputError(
                    f"{option('out')} {out} would overwrite {path}. Choose another name."
                )


def check_folder(path: Path, marker: str, force: bool) -> None:
    """Refuse a folder that holds other things, and an earlier result (a `marker` file) unforced."""
    out = option("out")
    try:
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file. Give {out} a folder's name.")
        if not os.access(path.resolve().parent if nearest == path else nearest, os.W_OK):
            raise InputError(f"Cannot write {path}: permission denied. Change {out}.")
        if nearest != path:
            return
        if Path.cwd().is_relative_to(path.resolve()):
            raise InputError(f"{path} is or holds the current folder. Give {out} a new one.")
        if (path / marker).exists():
            if not force:
                raise InputError(
                    f"{path} already holds a run. Add {option('force', True)}, or change {out}."
                )
        elif any(path.iterdir()):
            raise InputError(f"{path} holds other files. Give {out} a new or an empty folder.")
    except OSError as error:
        raise InputError(f"Cannot use {path}: {error.strerror}. Change {out}.") from None


def unused_folder(stem: str) -> Path:
    """A new name under runs/."""
    name = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    return Path("runs", f"{name}-{secrets.token_hex(2)}")


@contextmanager
def _staged(destination: Path) -> Iterator[Path]:
    """A scratch folder on the destination's disk, so that moving out of it is one rename.

    Not tempfile's: Windows gives that a private access list, which its files keep when they move.
    """
    scratch = destination.parent / f".evoroc-{secrets.token_hex(8)}"
    try:
        scratch.mkdir(0o700 if _is_private(destination) else 0o777, parents=True)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {destination}: {error.strerror or error}. Nothing was changed. "
            f"Free some space, or change {option('out')}."
        ) from error


def _is_private(path: Path) -> bool:
    """By its mode, or that of a file in it. On Windows, no mode is."""
    places = (place for place in (path, *path.glob("*")) if place.exists())
    return any(not place.stat().st_mode & stat.S_IROTH for place in places)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` once the block has ended well."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a plain file. Give {option('out')} a file's name.")
    path = path.resolve()
    with _staged(path) as scratch:
        yield scratch / path.name
        _keep_access(path, scratch / path.name)
        (scratch / path.name).replace(path)


@contextmanager
def atomic_folder(path: Path, own: Sequence[str], force: bool) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `path` once the block has ended well.

    Files of an earlier `path` are kept, but for those with the names in `own`. The first of
    those marks a result, which only `force` replaces, however late another process put it there.
    """
    given, path = path, path.resolve()
    with _staged(path) as scratch:
        (new := scratch / "new").mkdir()
        yield new
        with _one_at_a_time(path.parent):
            check_folder(given, own[0], force)
            if path.exists():
                _inherit(path, new, own)
            if force:
                with tempfile.TemporaryDirectory(dir=scratch) as trash:  # takes read-only files too
                    _swap(new, path, Path(trash, "old"))
            else:
                with suppress(FileNotFoundError):
                    path.rmdir()
                new.rename(path)  # which fails, even with no lock, where a run got there first


def _inherit(earlier: Path, new: Path, own: Sequence[str]) -> None:
    for file in new.iterdir():
        _keep_access(earlier / file.name, file)
    shutil.copytree(
        earlier,
        new,
        symlinks=True,
        dirs_exist_ok=True,
        ignore=lambda folder, _: own if Path(folder) == earlier else [],
    )
    _keep_access(earlier, new)


def _swap(new: Path, path: Path, old: Path) -> None:
    try:
        if path.exists():
            path.rename(old)
        new.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)


def _keep_access(earlier: Path, new: Path) -> None:
    """A private file stays private: its mode, and its group and owner where they may be set."""
    if not earlier.exists():
        return
    if sys.platform != "win32":
        status = earlier.stat()
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):  # a disk that has no modes
        shutil.copymode(earlier, new)


@contextmanager
def _one_at_a_time(folder: Path) -> Iterator[None]:
    """A lock on the folder itself, which leaves no file. Some disks, and Windows, have none."""
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                held.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield
