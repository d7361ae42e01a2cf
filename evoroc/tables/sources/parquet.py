"""Parquet files, streamed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.tables.sources.columnar import BatchedTable, Rows
from evoroc.tables.sources.names import name_columns

BATCH_CELLS = 4_000_000


class ParquetTable(BatchedTable):
    def __init__(self, path: Path) -> None:
        super().__init__(path.name)
        with self._refusing_damage():
            self._scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
            header = self._scan.collect_schema().names()
            self._size = self._scan.select(pl.len()).collect().item()
        name_columns(self, header)
        self.expected_rows = self._size

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Rows]:
        # By position, since Polars takes some names for patterns.
        chosen = self._scan.select(pl.nth([self.columns[name] for name in names] or [0]))
        step = BATCH_CELLS // max(len(names), 8)
        for start in range(0, self._size, step):
            with self._refusing_damage():
                frame = chosen.slice(start, step).collect()
            if frame.height != min(step, self._size - start):
                raise self._damaged("rows are missing")
            columns = dict(zip(names, frame.get_columns(), strict=False))
            yield Rows(columns, start + 1 + np.arange(frame.height))

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise self._damaged(str(error).partition("\n")[0][:200]) from error

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"{self.name} is a damaged Parquet file ({cause}). Export it again.")
