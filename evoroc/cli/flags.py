"""Flags that several commands share, and turning their values into settings."""

from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated, Any

import typer

from evoroc.settings import options_from
from evoroc.tables.options import Source
from evoroc.target import Target


def parse_share(text: str | float) -> float:
    """0.9, 0,9 or 90%."""
    typed = str(text).strip().replace(",", ".")
    try:
        return float(Decimal(typed.removesuffix("%")) / (100 if typed.endswith("%") else 1))
    except (InvalidOperation, ArithmeticError, ValueError):
        raise typer.BadParameter(f"write a share as 0.9 or 90%, not {text!r}.") from None


def flag(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


def share_flag(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar="SHARE", parser=parse_share)


Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, or its model.json.")]
TrainingData = Annotated[
    Path | None, flag("CSV, TSV, gzip, Parquet or Excel. Default: synthetic set1.", "FILE")
]
Data = Annotated[Path, flag("CSV, TSV, gzip, Parquet or Excel.", "FILE")]
Label = Annotated[str | None, flag("The outcome's column.", "COL")]
Labels = Annotated[Path | None, flag("Take the outcomes from this file, joined on the id.", "FILE")]
Positive = Annotated[str | None, flag("The label value to catch.", "VALUE")]
Id = Annotated[str | None, flag("The column that names each row.", "COL", "--id")]
Drop = Annotated[list[str] | None, flag("Leave this column out. Repeatable.", "COL")]
Categorical = Annotated[list[str] | None, flag("These numbers are codes. Repeatable.", "COL")]
Group = Annotated[str | None, flag("Rows that share this column belong together.", "COL")]

Encoding = Annotated[str | None, flag("The file's encoding, if it is guessed wrong.", "NAME")]
Separator = Annotated[str | None, flag("The separator, if it is guessed wrong.", "CHAR|tab")]
Sheet = Annotated[str | None, flag("The sheet of an Excel file.", "NAME")]
SkipBadRows = Annotated[bool, flag("Skip rows of the wrong length.", None, "--skip-bad-rows")]
DecimalMark = Annotated[str | None, flag("Settles numbers such as 1,234.", "point|comma")]
Dates = Annotated[str | None, flag("Settles dates such as 05/06/2024.", "dmy|mdy")]

Ca = Annotated[float | None, share_flag("Positives to catch. Default: 50%.", "--ca", "--tpr")]
Cr = Annotated[float | None, share_flag("Negatives to leave alone. Default: 90%.", "--cr", "--tnr")]
Contact = Annotated[float | None, share_flag("Rows that may be flagged, instead of the two rates.")]
BaseRate = Annotated[
    float | None, share_flag("The true share of positives, if negatives were sampled down.")
]

ModelName = Annotated[str, flag("linear, additive or blend.", "NAME")]
Evaluations = Annotated[
    int | None, flag("The GA's budget. Default: 5000, or until progress ends.", "N")
]
Rounds = Annotated[int, flag("Rounds of emphasis, deemphasis or constrained.", "N")]
Seed = Annotated[int, flag("The same seed gives the same result.", "N")]
Threads = Annotated[int | None, flag("Default: the cores that this process may use.", "N")]
Scheduler = Annotated[str | None, flag("Run on this Dask cluster.", "ADDRESS")]

OutFolder = Annotated[Path | None, flag("Default: a new folder under runs/.", "DIR")]
Force = Annotated[bool, flag("Replace an earlier result in --out.", None, "--force")]
Json = Annotated[bool, flag("Print only JSON on standard output.", None, "--json")]


def source_from(flags: Mapping[str, Any]) -> Source:
    return options_from(Source, flags, path=flags["data"])


def target_from(flags: Mapping[str, Any]) -> Target | None:
    rates = {name: flags[name] for name in ("ca", "cr", "contact") if flags[name] is not None}
    return Target(**rates) if rates else None
