"""Check that two commits give the same results on this machine, byte for byte.

Every kind of model, target, method and business option is trained on a synthetic table and two
public ones (`make data`), and writes a call list and its SQL. A commit's results are kept in
data/golden/, so a baseline runs once.
"""

import argparse
import contextlib
import io
import itertools
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "data" / "golden"
FILES = (
    "model.json",
    "history.csv",
    "summary.json",
    "points.csv",
    "calls.csv",
    "duckdb.sql",
    "postgres.sql",
    "refusal.txt",
)
ROWS = 2500
# Each table's file, with a column to group or value by, and one to order or weigh by.
TABLES = {
    "synthetic": (FOLDER / "set1.csv", "calls_made", "tenure_months"),
    "telco": (ROOT / "data/telco.csv", "monthly_charges", "tenure"),
    "mlc": (ROOT / "data/mlc.csv", "total_day_minutes", "account_length"),
}
MODELS = ("linear", "additive", "blend", "points", "scorecard", "rules")
TARGETS = {
    "both": "",
    "cr": "--cr 95%",
    "ca": "--ca 60%",
    "contact": "--contact 10%",
    "precision": "--precision 40%",
}
METHODS = ("ga", "logistic", "std", "emphasis", "deemphasis", "constrained")
OPTIONS = {
    "refined": "--refine --restarts 2",
    "paper": "--fitness count --init random --no-guard --holdout 0",
    "grouped": "--group {group} --confidence 90%",
    "timed": "--time {time} --value 500 --save-rate 30% --contact-cost 10",
    "sampled": "--contact 10% --base-rate 2% --confidence 90%",
    "resumed": "--start {table}-additive-cr-logistic",
}
# Each of these is tried with every model, and with auto.
BUSINESS = {
    "formulas": "--formulas 2",
    "weights": "--weight {time} --cr 90% --confidence 80%",
    "values": "--value {group} --contact 10% --save-rate 30% --contact-cost 1",
    "rules": "--increasing {group} --special {time}=1 --formulas 1",
}


def cases() -> Iterator[tuple[str, str, str]]:
    """Each run's name, table and flags."""
    for turn, (table, (_, group, time)) in enumerate(TABLES.items()):
        grid = itertools.product(MODELS, TARGETS, METHODS)
        for place, (model, target, method) in enumerate(grid):
            # The GA and the logistic fit run on every table, and the other methods on one each.
            if method in METHODS[:2] or (place // len(METHODS) + place) % len(TABLES) == turn:
                flags = f"--model {model} {TARGETS[target]} --method {method}"
                yield f"{table}-{model}-{target}-{method}", table, flags
        options = OPTIONS | {
            f"{model}-{name}": f"--model {model} {flags}"
            for model in (*MODELS, "auto")
            for name, flags in BUSINESS.items()
        }
        options["card-refined"] = "--model points --refine --init smooth,emphasis"
        options["no-interactions"] = "--model blend --no-interactions"
        for name, flags in options.items():
            yield f"{table}-{name}", table, flags.format(table=table, group=group, time=time)


def run_cases() -> None:
    """In the current folder, with whichever evoroc is first on the path."""
    from evoroc.cli import main

    def evoroc(command: str, may_refuse: bool = False) -> str:
        """Its refusal, if any."""
        said = io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            try:
                main(command.split())
            except SystemExit as stopped:
                if stopped.code == 2 and may_refuse:
                    return said.getvalue()
                if stopped.code:
                    raise RuntimeError(f"{command}: {said.getvalue()}") from None
        return ""

    if not TABLES["synthetic"][0].exists():
        evoroc("sample set1 --out ../set1.csv")
    for table, (path, _, _) in TABLES.items():
        with path.open("rb") as lines:
            Path(f"{table}.csv").write_bytes(b"".join(itertools.islice(lines, ROWS + 1)))
    with mock.patch("evoroc.report.run_figures.draw_run", return_value={}):  # not compared
        for name, table, flags in cases():
            data = f"--data {table}.csv"
            train = f"evolve {data} --evaluations 400 --rounds 4 --threads 1 --out {name} {flags}"
            if refusal := evoroc(train, may_refuse=True):  # not every kind takes every method
                Path(name).mkdir()
                Path(name, "refusal.txt").write_text(refusal, encoding="utf-8")
                continue
            evoroc(f"score {name} {data} --top 100 --out {name}/calls.csv")
            for dialect in ("duckdb", "postgres"):
                evoroc(f"export {name} --sql {dialect} --table rows --out {name}/{dialect}.sql")


def results_of(commit: str | None) -> Path:
    """The folder of runs by that commit, or by the working tree."""
    git = ["git", "-C", str(ROOT)]
    name = commit and subprocess.check_output([*git, "rev-parse", commit], text=True).strip()
    folder = FOLDER / (name or "working-tree")
    if commit and (folder / "finished").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as checkout:
        if commit:
            packed = io.BytesIO(subprocess.check_output([*git, "archive", commit, "evoroc"]))
            with tarfile.open(fileobj=packed) as archive:
                archive.extractall(checkout, filter="data")
        environment = os.environ | {"PYTHONPATH": checkout if commit else str(ROOT)}
        command = [sys.executable, str(Path(__file__).resolve()), "--here"]
        subprocess.run(command, cwd=folder, env=environment, check=True)
    (folder / "finished").touch()
    return folder


def content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", nargs="?", default="HEAD", help="default: HEAD")
    parser.add_argument("new", nargs="?", help="default: the working tree")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        run_cases()
        return
    old, new = results_of(options.old), results_of(options.new)
    files = [Path(name, file) for name, _, _ in cases() for file in FILES]
    files = [file for file in files if (old / file).exists() or (new / file).exists()]
    changed = [file for file in files if content(old / file) != content(new / file)]
    for file in changed:
        print(f"diff {old / file} {new / file}")
    print(f"{len(files) - len(changed)} of {len(files)} files are identical.")
    sys.exit(bool(changed))


if __name__ == "__main__":
    main()
