"""Opens a table's file by what its first bytes say it is, whatever its name."""

from dataclasses import replace
from pathlib import Path

from evoroc.errors import InputError
from evoroc.settings import Source
from evoroc.tables.sources.delimited import DelimitedTable
from evoroc.tables.sources.parquet import ParquetTable
from evoroc.tables.sources.raw import RawTable
from evoroc.tables.sources.workbook import WorkbookTable
from evoroc.wording import option

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_file(source: Source) -> RawTable:
    path = Path(source.path)
    try:
        if not path.exists():
            raise InputError(f"There is no file {path}. Check its name and folder.")
        if not path.is_file():
            raise InputError(f"{path} is a folder or a pipe. Give the name of a table's file.")
        with path.open("rb") as stream:
            start = stream.read(8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if start.startswith(_WORKBOOK_SIGNATURES):
        return WorkbookTable(path, source.sheet)
    if source.sheet is not None:
        raise InputError(f"{path.name} is not an Excel workbook. Leave out {option('sheet')}.")
    # A header may begin with PAR1 too, but never goes on with control characters.
    if start.startswith(b"PAR1") and any(byte < 32 and byte not in b"\t\r\n" for byte in start):
        return ParquetTable(path)
    return DelimitedTable(replace(source, path=path))
