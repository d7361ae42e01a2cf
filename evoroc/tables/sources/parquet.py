"""Parquet files, streamed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.tables.sources.raw import RawTable, Rows, Wanted

BATCH_CELLS = 4_000_000


class ParquetTable(RawTable):
    def __init__(self, path: Path) -> None:
        super().__init__(path.name)
        with self._refusing_damage():
            self._scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
            self._size = self._scan.select(pl.len()).collect().item()
            self.name_columns(self._scan.collect_schema().names())

    def batches(self, wanted: Wanted) -> Iterator[Rows]:
        # By position, since Polars takes some names for patterns.
        chosen = self._scan.select(pl.nth([self.columns[name] for name in wanted] or [0]))
        step = BATCH_CELLS // max(len(wanted), 8)
        for start in range(0, self._size, step):
            with self._refusing_damage():
                frame = chosen.slice(start, step).collect()
                if frame.height != min(step, self._size - start):
                    raise OSError("rows are missing")
            columns = dict(zip(wanted, frame.get_columns(), strict=False))
            yield Rows(columns, start + 1 + np.arange(frame.height))

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise InputError(
                f"{self.name} is a damaged Parquet file ({cause}). Export it again."
            ) from error
