"""Files and folders that appear whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evoroc.errors import InputError


def refuse_to_overwrite(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs, or a folder that holds one."""
    for path in inputs:
        if out.exists() and path.exists():
            places = (path.resolve(), *path.resolve().parents)
            if any(out.samefile(place) for place in places):
                raise InputError(f"--out {out} would overwrite {path}. Choose another name.")


@contextmanager
def _staged(destination: Path) -> Iterator[Path]:
    """A scratch folder on the destination's disk, so that moving out of it is one rename."""
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".evoroc-", dir=destination.parent) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise InputError(
            f"Cannot write {destination}: {error.strerror or error}. Nothing was changed. "
            "Free some space, or choose another place with --out."
        ) from error


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` once the block has ended well."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a plain file. Give --out a file's name.")
    path = path.resolve()
    with _staged(path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `path` once the block has ended well.

    Files in an earlier `path` that the block did not write anew are kept.
    """
    path = path.resolve()
    with _staged(path) as scratch:
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        yield new
        if path.exists():
            written = [entry.name for entry in new.iterdir()]
            shutil.copytree(
                path,
                new,
                symlinks=True,
                dirs_exist_ok=True,
                ignore=lambda folder, _: written if Path(folder) == path else [],
            )
        try:
            if path.exists():
                path.rename(old)
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)
