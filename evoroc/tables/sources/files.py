"""Opens a table's file by what its first bytes say it is, whatever its name."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from evoroc.errors import InputError
from evoroc.settings import Source
from evoroc.tables.sources.delimited import DelimitedTable
from evoroc.tables.sources.parquet import ParquetTable
from evoroc.tables.sources.patterns import is_pattern, matching, split_pattern
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.sources.stacked import StackedTable
from evoroc.tables.sources.workbook import WorkbookTable
from evoroc.wording import option

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_file(source: Source) -> RawTable:
    """One file, or all that a pattern matches."""
    path = Path(source.path)
    if not is_pattern(path):
        return _open_one(source, path)
    if not (paths := matching(path)):
        raise InputError(f"There is no file that matches {path}. Check the pattern and its folder.")
    if len(paths) == 1:
        return _open_one(source, paths[0])
    return StackedTable(split_pattern(path)[1], paths, partial(_open_one, source))


def _open_one(source: Source, path: Path) -> RawTable:
    try:
        if not path.exists():
            raise InputError(f"There is no file {path}. Check its name and folder.")
        path = path.resolve() if path.is_dir() else path
        parts = _parts(path) if path.is_dir() else [path]
        if not parts or not parts[0].is_file():
            raise InputError(f"{path} is a folder or a pipe. Give the name of a table's file.")
        with parts[0].open("rb") as stream:
            start = stream.read(8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    # A header may begin with PAR1 too, but never goes on with control characters.
    is_parquet = start.startswith(b"PAR1") and any(b < 32 and b not in b"\t\r\n" for b in start)
    if path.is_dir() and not is_parquet:
        raise InputError(
            f"{path} is a folder, and {parts[0].name} in it is not Parquet. Give the name of a "
            "table's file, or of a folder that holds only one table's Parquet parts."
        )
    if start.startswith(_WORKBOOK_SIGNATURES):
        return WorkbookTable(path, source.sheet)
    if source.sheet is not None:
        raise InputError(f"{path.name} is not an Excel workbook. Leave out {option('sheet')}.")
    return ParquetTable(path, parts) if is_parquet else DelimitedTable(replace(source, path=path))


def _parts(folder: Path) -> list[Path]:
    """Without the markers and checksums that writers leave, such as _SUCCESS."""
    if (folder / "_delta_log").exists():
        raise InputError(
            f"{folder} is a Delta table, whose parts include deleted rows. Export it as Parquet."
        )
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path.stat().st_size
        and not any(name[0] in "._" for name in path.relative_to(folder).parts)
    )
