"""The command that writes a saved run as SQL."""

import sys
from pathlib import Path
from typing import Annotated

from evoroc.cli import flags as f
from evoroc.cli.flags import flag
from evoroc.errors import InputError
from evoroc.report.atomic import atomic_file, refuse_to_overwrite
from evoroc.wording import listed


def export(
    run: f.Run,
    sql: Annotated[
        str,
        flag(
            "duckdb, postgres, sqlite, mysql, clickhouse or spark. Others are untested.", "DIALECT"
        ),
    ],
    table: Annotated[
        str | None, flag("The table or view to score, as in sales.customers.", "NAME")
    ] = None,
    out: Annotated[Path | None, flag("The file to write. Default: print it.", "FILE")] = None,
    id: Annotated[str | None, flag("The id column, if not the model's own.", "COL")] = None,
    reasons: Annotated[
        bool, flag("Add each row's three reasons, and their points.", None, "--reasons")
    ] = False,
    where: Annotated[
        bool, flag("Write only a condition that is true for the flagged rows.", None, "--where")
    ] = False,
) -> None:
    """Write one SELECT that scores a table inside its database, or one condition for WHERE."""
    from evoroc.report import terminal
    from evoroc.report.run_folder import files_of
    from evoroc.scoring import condition
    from evoroc.scoring.export import select
    from evoroc.scoring.file import read_model

    def warn(message: str) -> None:
        terminal.warn([message])

    if where and reasons:
        raise InputError("A condition has no columns for --reasons. Leave out that, or --where.")
    if where:
        statement = condition.where(read_model(run), sql, warn) + "\n"
        if unused := ["--table"] * (table is not None) + ["--id"] * (id is not None):
            warn(f"A condition names no table and no id, so it has no use for {listed(unused)}.")
    elif table is None:
        raise InputError("Name the table to score with --table, or ask for a condition: --where.")
    else:
        statement = select(read_model(run), sql, table, id, warn, reasons)
    if out is None:
        if hasattr(sys.stdout, "reconfigure"):  # or a category could come out as another
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        print(statement, end="")
        return
    refuse_to_overwrite(out, files_of(run))
    with atomic_file(out) as scratch:
        scratch.write_bytes(statement.encode())
    terminal.say([f"Wrote {out}."])
