"""SQLite, DuckDB and a private PostgreSQL server behind one interface. The tests use them too."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import psycopg
import pyarrow

Columns = Mapping[str, tuple[str, Sequence[Any]]]  # by name: an SQL type and the cells
TYPES = {"i": "BIGINT", "f": "DOUBLE PRECISION", "b": "BOOLEAN", "M": "TIMESTAMP"}
NO_POSTGRES = "PostgreSQL's initdb is neither on PATH nor under /usr/lib/postgresql"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def typed(frame: pd.DataFrame) -> Columns:
    """As pandas holds them, so text keeps its own capitals, spaces and words for missing."""
    cells = frame.astype(object).where(frame.notna(), None)
    return {c: (TYPES.get(frame[c].dtype.kind, "TEXT"), cells[c].tolist()) for c in frame}


@dataclass(frozen=True)
class Engine:
    dialect: str
    connection: Any

    def load(self, table: str, columns: Columns) -> None:
        name, cells = quoted(table), [own for _, own in columns.values()]
        declared = ", ".join(f"{quoted(column)} {kind}" for column, (kind, _) in columns.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {name}")
        self.connection.execute(f"CREATE TABLE {name} ({declared})")
        if self.dialect == "postgres":
            with self.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in zip(*cells, strict=True):
                    copy.write_row(row)
        elif self.dialect == "duckdb":
            # Through Arrow, since DuckDB reads a bound NaN as NULL, and binds slowly.
            arrays = {str(place): pyarrow.array(own) for place, own in enumerate(cells)}
            self.connection.from_arrow(pyarrow.table(arrays)).create_view("new cells")
            self.connection.execute(f'INSERT INTO {name} SELECT * FROM "new cells"')
        else:
            texts = ([str(c) if isinstance(c, date | Decimal) else c for c in own] for own in cells)
            marks = ", ".join("?" * len(cells))
            rows = zip(*texts, strict=True)
            self.connection.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)

    def run(self, sql: str) -> dict[str, list[Any]]:
        if not (cursor := self.connection.execute(sql)).description:
            return {}
        rows = cursor.fetchall()
        return {own[0]: [row[at] for row in rows] for at, own in enumerate(cursor.description)}


def advised(model: Any, engine: Any, table: str, id: str) -> str:
    """The model's statement, once the engine has the settings that the export warns of."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        sql = model.sql(dialect=engine.dialect, table=table, id=id)
    for warning in caught or ():
        if setting := re.match("Run (SET .*) before", str(warning.message)):
            engine.run(setting[1])
    return str(sql)


def postgres_programs() -> Path | None:
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


@contextmanager
def _postgres() -> Iterator[Any]:
    """A new server that listens only on a socket in its own folder."""
    programs = postgres_programs()
    if programs is None:
        raise FileNotFoundError(NO_POSTGRES)
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="evoroc-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--auth=trust", "-U", "evoroc", "-E", "UTF8", "--locale=C")
        options = f"-k '{folder}' -p 5432 -c listen_addresses='' -c fsync=off"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            where = {"host": folder, "hostaddr": "", "port": "5432", "user": "evoroc"}
            address = psycopg.conninfo.make_conninfo(dbname="postgres", **where)
            with psycopg.connect(address, autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


_CONNECT: dict[str, Callable[[], Any]] = {
    "sqlite": lambda: closing(sqlite3.connect(":memory:")),
    "duckdb": lambda: duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}),
    "postgres": _postgres,
}
DIALECTS = tuple(_CONNECT)


@contextmanager
def started(dialect: str) -> Iterator[Engine]:
    with _CONNECT[dialect]() as connection:
        yield Engine(dialect, connection)
