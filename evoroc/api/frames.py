"""A call list as the kind of frame that the user gave."""

import sys
from typing import Any, cast

import numpy as np
import polars as pl

from evoroc.tables.schema import Schema
from evoroc.tables.sources.frames import comes_from, open_frame
from evoroc.wording import option


def id_column(X: Any, schema: Schema, id: str | None) -> tuple[str, Any] | None:
    """Its name, and its cells as X holds them. Unless `id` names one, it is the model's."""
    table = open_frame(X, [column.name for column in schema.columns])
    name = table.look_up(schema.id or "") if id is None else table.find(id, option("id"))
    return (name, next(table.batches({name: None})).columns[name]) if name else None


def frame_like(
    X: Any, results: pl.DataFrame, rows: np.ndarray, ids: tuple[str, Any] | None, *, numbered: bool
) -> Any:
    """`results` are of these `rows` of X. A pandas frame keeps its index."""
    if numbered and ids is None:
        results = results.insert_column(0, pl.Series("row", rows + 1))
    name, cells = ids or ("", cast(Any, None))
    name += "_id" * (name in results)
    if not comes_from(X, "pandas", "DataFrame"):
        if ids is None:
            return results
        if isinstance(cells, np.ndarray):
            cells = pl.Series(cells.tolist(), strict=False)
        return results.insert_column(0, cells.gather(rows).alias(name))
    # By NumPy, since Polars' own `to_pandas` needs pyarrow.
    columns = {name: cells.array[rows]} if ids else {}
    columns |= {column.name: column.to_numpy() for column in results}
    return sys.modules["pandas"].DataFrame(columns, index=X.index[rows])
