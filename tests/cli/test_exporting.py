import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evoroc

RUN = Path(__file__).parents[1] / "saved/format-1/linear"


def test_it_prints_or_writes_what_python_gives(cli):
    sql = evoroc.load(RUN).sql(dialect="duckdb", table="customers", id="key")
    arguments = "export", RUN, "--sql", "duckdb", "--table", "customers", "--id", "key"
    printed = cli(*arguments)
    assert (printed.out, printed.err) == (sql, "")
    assert cli(*arguments, "--out", "score.sql").out == "Wrote score.sql.\n"
    assert Path("score.sql").read_bytes() == sql.encode()


def test_a_warning_stays_out_of_the_statement(cli):
    printed = cli("export", RUN, "--sql", "snowflake", "--table", "customers")
    assert "untested" in printed.err
    assert "untested" not in printed.out


@pytest.mark.parametrize(
    ("flag", "value", "message"),
    [
        ("--sql", "excel", "--sql must be one of"),
        ("--table", "a..b", "--table takes a name"),
        ("--out", "run/model.json", "overwrite"),
    ],
)
def test_bad_input_writes_nothing(cli, flag, value, message):
    shutil.copytree(RUN, "run")
    typed = {"--sql": "duckdb", "--table": "customers", "--out": "score.sql", flag: value}
    assert message in cli("export", "run", *map("=".join, typed.items()), status=2).err
    assert not Path("score.sql").exists()
    assert Path("run/model.json").read_bytes() == (RUN / "model.json").read_bytes()


@pytest.mark.slow
def test_it_prints_utf_8_whatever_the_terminal_takes():
    command = [sys.executable, "-m", "evoroc", "export", RUN, "--sql", "duckdb", "--table", "東京"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=environment, cwd=RUN.parents[3], capture_output=True)
    assert 'FROM "東京" t' in done.stdout.decode()
