"""The files that a name such as 2025-*.csv stands for. `--help` loads this, so it stays light."""

import glob
import os
from contextlib import suppress
from pathlib import Path


def is_pattern(path: Path) -> bool:
    """A file that really has such a name wins."""
    return not os.path.lexists(path) and glob.escape(str(path)) != str(path)


def matching(path: Path) -> list[Path]:
    """A pattern's files in the order of their names; any other path as it is."""
    if not is_pattern(path):
        return [path]
    folder, pattern = split_pattern(path)
    names = glob.glob(pattern, root_dir=folder)  # noqa: PTH207, as Path.glob takes hidden files
    return [folder / name for name in sorted(names)]


def split_pattern(path: Path) -> tuple[Path, str]:
    """The deepest folder that exists, whose name is no pattern, and the rest."""
    with suppress(RuntimeError):  # a name that merely begins with ~
        path = path.expanduser()  # quotes keep the shell from doing so
    folder = next(filter(os.path.isdir, path.parents), Path(path.anchor))
    return folder, str(path.relative_to(folder))
