"""A Parquet file, or a folder of parts as Spark and Dask write it, streamed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.tables.sources.frames import any_time_zone
from evoroc.tables.sources.raw import RawRows, RawTable, Wanted

BATCH_CELLS = 4_000_000
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetTable(RawTable):
    def __init__(self, path: Path, parts: Sequence[Path]) -> None:
        super().__init__(path.name)
        self._parts: list[tuple[str, pl.LazyFrame, list[str], int]] = []
        for part in sorted(parts, key=_in_counting_order):
            name = str(part.relative_to(path.parent))
            with _refusing_damage(name):
                scan = _scan(part, part.relative_to(path).parent.parts)
                header, size = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
            self._parts.append((name, scan, header, size))
        first, _, self._header, _ = self._parts[0]
        for name, _, header, _ in self._parts:
            if set(header) != set(self._header):
                raise InputError(
                    f"{name} has other columns than {first}. Keep one table's parts in the folder."
                )
        self.name_columns(self._header)
        self.expected_rows = sum(size for *_, size in self._parts)

    def batches(self, wanted: Wanted) -> Iterator[RawRows]:
        step, before = BATCH_CELLS // max(len(wanted), 8), 0
        for name, scan, header, size in self._parts:
            # By position, since Polars takes some names for patterns.
            positions = [header.index(self._header[self.columns[column]]) for column in wanted]
            for start in range(0, size, step):
                with _refusing_damage(name):
                    frame = scan.select(pl.nth(positions or [0])).slice(start, step).collect()
                    if frame.height != min(step, size - start):
                        raise OSError("rows are missing")
                columns = dict(zip(wanted, frame.get_columns(), strict=False))
                yield RawRows(columns, before + start + 1 + np.arange(frame.height))
            before += size


def _scan(part: Path, folders: Sequence[str]) -> pl.LazyFrame:
    """A folder named region=north gives its parts' rows that column."""
    scan = pl.scan_parquet(part.resolve(), glob=False, hive_partitioning=False)
    pairs = [folder.split("=", 1) for folder in folders if "=" in folder]
    return scan.with_columns(
        pl.lit(unquote(value).replace(_NO_PARTITION, "")).alias(unquote(key))
        for key, value in pairs
        if unquote(key) not in scan.collect_schema()
    )


def _in_counting_order(part: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(part))


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        with any_time_zone():
            yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{name} is a damaged Parquet file ({cause}). Export it again.") from error
