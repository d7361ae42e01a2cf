"""The command that writes a saved run as SQL."""

import sys
from pathlib import Path
from typing import Annotated

from evoroc.cli import flags as f
from evoroc.cli.flags import flag
from evoroc.report.atomic import atomic_file, refuse_to_overwrite


def export(
    run: f.Run,
    sql: Annotated[
        str,
        flag(
            "duckdb, postgres, sqlite, mysql, clickhouse or spark. Others are untested.", "DIALECT"
        ),
    ],
    table: Annotated[str, flag("The table or view to score, as in sales.customers.", "NAME")],
    out: Annotated[Path | None, flag("The file to write. Default: print it.", "FILE")] = None,
    id: Annotated[str | None, flag("The id column, if not the model's own.", "COL")] = None,
) -> None:
    """Write one SELECT that scores a table inside its database."""
    from evoroc.report import terminal
    from evoroc.report.run_folder import files_of
    from evoroc.scoring.export import select
    from evoroc.scoring.file import read_model

    statement = select(read_model(run), sql, table, id, lambda message: terminal.warn([message]))
    if out is None:
        if hasattr(sys.stdout, "reconfigure"):  # or a category could come out as another
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        print(statement, end="")
        return
    refuse_to_overwrite(out, files_of(run))
    with atomic_file(out) as scratch:
        scratch.write_bytes(statement.encode())
    terminal.say([f"Wrote {out}."])
