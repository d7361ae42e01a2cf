"""MySQL, ClickHouse and Spark, which only `make sql` needs. Each has a new folder of its own."""

import getpass
import importlib
import math
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow
import pyarrow.parquet

Columns = Mapping[str, tuple[str, Sequence[Any]]]  # by name: PostgreSQL's type and the cells
START_SECONDS = 120


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise FileNotFoundError(f"{name} is not installed") from None


def _program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise FileNotFoundError(f"{name} is not on PATH")


def _as_parquet(folder: str, columns: Columns) -> str:
    """The file's path. Its columns are named c0, c1 and so on."""
    arrays = {f"c{at}": pyarrow.array(cells) for at, (_, cells) in enumerate(columns.values())}
    pyarrow.parquet.write_table(pyarrow.table(arrays), path := f"{folder}/{uuid4()}.parquet")
    return path


@dataclass(frozen=True)
class MySql:
    connection: Any
    dialect = "mysql"

    def load(self, table: str, columns: Columns) -> None:
        types = {"REAL": "FLOAT", "TIMESTAMP": "DATETIME(6)", "TIMESTAMPTZ": "TIMESTAMP(6)"}
        declared = ", ".join(f"{_quoted(c)} {types.get(t, t)}" for c, (t, _) in columns.items())
        self.run(f"DROP TABLE IF EXISTS {_quoted(table)}")
        self.run(f"CREATE TABLE {_quoted(table)} ({declared})")
        rows = zip(*(map(self._literal, cells) for _, cells in columns.values()), strict=True)
        self.run(f"INSERT INTO {_quoted(table)} VALUES ({'), ('.join(map(', '.join, rows))})")

    def _literal(self, cell: Any) -> str:
        if isinstance(cell, float) and not math.isfinite(cell):
            return "NULL"  # it has neither NaN nor infinity
        zoned = isinstance(cell, datetime) and cell.tzinfo
        return str(self.connection.escape(cell.astimezone(UTC) if zoned else cell))

    def run(self, sql: str) -> dict[str, list[Any]]:
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            rows, names = cursor.fetchall(), (own[0] for own in cursor.description or ())
        return {name: [row[at] for row in rows] for at, name in enumerate(names)}


@contextmanager
def mysql() -> Iterator[MySql]:
    """A new server that listens only on a socket in its own folder."""
    program, client = _program("mysqld"), _module("pymysql")
    with tempfile.TemporaryDirectory(prefix="evoroc-mysql-") as folder:
        command = [program, "--no-defaults", f"--datadir={folder}/data"]
        command += [f"--user={getpass.getuser()}", f"--log-error={folder}/log"]
        subprocess.run([*command, "--initialize-insecure"], check=True)
        command += [f"--socket={folder}/socket", "--skip-networking", "--mysqlx=OFF"]
        with subprocess.Popen([*command, "--skip-log-bin", "--default-time-zone=+00:00"]) as server:
            try:
                deadline = time.monotonic() + START_SECONDS
                while not Path(folder, "socket").exists():
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"No MySQL server: {Path(folder, 'log').read_text()}")
                    time.sleep(0.1)
                where = {"unix_socket": f"{folder}/socket", "user": "root"}
                with client.connect(**where, autocommit=True) as connection:
                    engine = MySql(connection)
                    engine.run("CREATE DATABASE main")
                    engine.run("USE main")
                    yield engine
            finally:
                server.kill()


@dataclass(frozen=True)
class ClickHouse:
    session: Any
    folder: str
    dialect = "clickhouse"

    def load(self, table: str, columns: Columns) -> None:
        types = {"DATE": "Date32", "TIMESTAMP": "DateTime64(6, 'UTC')"}
        types["TIMESTAMPTZ"] = "DateTime64(6, 'Asia/Tokyo')"
        name, *names = (_quoted(own.replace("\\", "\\\\")) for own in (table, *columns))
        kinds = (f"Nullable({types.get(kind, kind)})" for kind, _ in columns.values())
        declared = ", ".join(map(" ".join, zip(names, kinds, strict=True)))
        self.session.query(f"DROP TABLE IF EXISTS {name}")
        self.session.query(f"CREATE TABLE {name} ({declared}) ENGINE = Memory")
        file = _as_parquet(self.folder, columns)
        cells = ", ".join(f"c{at}" for at in range(len(names)))
        self.session.query(f"INSERT INTO {name} SELECT {cells} FROM file('{file}')")

    def run(self, sql: str) -> dict[str, list[Any]]:
        return dict(self.session.query(sql, "ArrowTable").to_pydict())


@contextmanager
def clickhouse() -> Iterator[ClickHouse]:
    """Inside this process."""
    sessions = _module("chdb.session")
    with (
        tempfile.TemporaryDirectory(prefix="evoroc-clickhouse-") as folder,
        closing(sessions.Session(f"{folder}/data")) as session,
    ):
        session.query("CREATE DATABASE main")
        session.query("USE main")
        yield ClickHouse(session, folder)


@dataclass(frozen=True)
class Spark:
    session: Any
    folder: str
    dialect = "spark"

    def load(self, table: str, columns: Columns) -> None:
        types = {"TEXT": "STRING", "DOUBLE PRECISION": "DOUBLE"}
        types |= {"TIMESTAMP": "TIMESTAMP_NTZ", "TIMESTAMPTZ": "TIMESTAMP"}
        rows = self.session.read.parquet(_as_parquet(self.folder, columns))
        typed = (rows[at].cast(types.get(t, t)) for at, (t, _) in enumerate(columns.values()))
        rows.select(*typed).toDF(*columns).createOrReplaceTempView(_quoted(table))

    def run(self, sql: str) -> dict[str, list[Any]]:
        result = self.session.sql(sql)
        rows = result.collect()
        return {name: [row[at] for row in rows] for at, name in enumerate(result.columns)}


@contextmanager
def spark() -> Iterator[Spark]:
    """On one core and the loopback address, in a zone that is not UTC."""
    builder = _module("pyspark.sql").SparkSession.builder.master("local[1]")
    _program("java")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory(prefix="evoroc-spark-") as folder:
        settings = {"driver.host": "127.0.0.1", "driver.memory": "4g", "log.level": "OFF"}
        settings |= {"ui.enabled": "false", "ui.showConsoleProgress": "false"}
        settings |= {"sql.warehouse.dir": folder, "sql.session.timeZone": "Asia/Tokyo"}
        settings |= {"sql.shuffle.partitions": "1"}
        session = builder.config(map={f"spark.{k}": v for k, v in settings.items()}).getOrCreate()
        try:
            yield Spark(session, folder)
        finally:
            session.stop()  # its Java process ends with this one


OPTIONAL = {"mysql": mysql, "clickhouse": clickhouse, "spark": spark}
