"""Turning declared options into a command's flags."""

import os
import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import Field, fields
from decimal import Decimal, InvalidOperation
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from evoroc.cli.sections import in_sections
from evoroc.errors import InputError
from evoroc.models.registry import MODELS, kind_options
from evoroc.options import Declaration, Options
from evoroc.settings import Fairness, Proof, Roles, Source
from evoroc.target import Target
from evoroc.wording import listed

Command = Callable[..., None]

_TYPES = {"N": int, "X": float, "MONEY": float, "SECONDS": float, "SHARE": float, None: bool}


class Given(dict[str, Any]):
    """The declared options that were typed, by name, and the whole `command` line."""

    command: str
    enter: Callable[[Any], Any]  # a context manager, which lasts as long as the command


class WatchfulCommand(TyperCommand):
    """Of a flag that is typed twice the last counts, as is usual, but not in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, spare, typed = self.make_parser(ctx).parse_args(list(args))
        if spare and isinstance(values.get("data"), str) and all(map(os.path.exists, spare)):
            raise InputError(
                f"Cannot tell what {listed(spare)} would be for. To read several files as one "
                'table, put a pattern in quotes: --data "2025-*.csv".'
            )
        for parameter, times in Counter(typed).items():
            if times > 1 and not parameter.multiple:
                from evoroc.report.terminal import warn

                names, last = [*parameter.opts, *parameter.secondary_opts], values[parameter.name]
                which = "the last" if isinstance(last, bool) else f"the last, {last},"
                warn([f"{' or '.join(names)} is given {times} times. Only {which} counts."])
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        helped = {own: line for own in self.get_params(ctx) if (line := own.get_help_record(ctx))}
        lines = {str(own.name): line for own, line in helped.items()}
        arguments = [str(own.name) for own in helped if own.param_type_name == "argument"]
        for title, names in in_sections(list(lines), arguments).items():
            with formatter.section(title):
                formatter.write_dl([lines[name] for name in names])


def parse_share(text: str | float) -> float:
    """0.9, 0,9 or 90%."""
    typed = str(text).strip().replace(",", ".")
    try:
        return float(Decimal(typed.removesuffix("%")) / (100 if typed.endswith("%") else 1))
    except (InvalidOperation, ArithmeticError, ValueError):
        raise typer.BadParameter(f"write a share as 0.9 or 90%, not {text!r}.") from None


def flag(help: str, metavar: str | None = None, *names: str) -> Any:
    parser = parse_share if metavar == "SHARE" else None
    return typer.Option(*names, help=help, metavar=metavar, parser=parser)


def flags_of(group: type[Options], *names: str) -> list[Parameter]:
    """For the named options of a group, or for all that have a flag."""
    flagged = {own.name: own for own in fields(group) if own.metadata[Declaration].help}
    return [_parameter(flagged[name]) for name in names or flagged]


def _parameter(own: Field[Any]) -> Parameter:
    declared, name = own.metadata[Declaration], own.name.replace("_", "-")
    names = [f"--{name}/--no-{name}" if own.default is True else f"--{name}"]
    names += [f"--{declared.alias}"] if declared.alias else []
    repeats = own.default == ()
    kind = list[str] if repeats else _TYPES.get(declared.metavar, str)
    help = declared.help.replace("{kinds}", ", ".join(MODELS))
    annotation = Annotated[kind, flag(help, declared.metavar, *names)]  # type: ignore[valid-type]
    default = None if repeats else own.default
    return Parameter(own.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def takes(*declared: Parameter) -> Callable[[Command], Command]:
    """Give a command these flags besides its own. Its first argument gets those that were typed."""

    def decorate(command: Command) -> Command:
        def run(context: typer.Context, **flags: Any) -> None:
            values = {parameter.name: flags.pop(parameter.name) for parameter in declared}
            given = Given(
                (name, value)
                for name, value in values.items()
                if (source := context.get_parameter_source(name)) and source.name != "DEFAULT"
            )
            given.command = shlex.join(["evoroc", *context.obj])
            given.enter = context.with_resource
            if given.keys() & {own.name for own in fields(Target)}:
                given["target"] = Target.of(given)
            command(given, **flags)

        _, *own = signature(command).parameters.values()
        context = Parameter("context", Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context)
        run.__signature__ = signature(command).replace(parameters=[context, *own, *declared])  # type: ignore[attr-defined]
        run.__name__, run.__doc__, run.__annotations__ = command.__name__, command.__doc__, {}
        return run

    return decorate


KIND_OPTIONS = [flags_of(group, name)[0] for name, group in kind_options().items()]
READING = [*flags_of(Source), *flags_of(Roles, "decimal", "dates")]
OUTCOMES = [
    *flags_of(Roles, "label", "positive", "id", "group", "weight", "protected"),
    *flags_of(Proof, "base_rate"),
]
REFERENCES = [*flags_of(Roles, "champion", "by"), *flags_of(Fairness, "favourable")]

_FORMATS = 'CSV, TSV, gzip, Parquet or Excel; or several, as "2025-*.csv".'
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, or its model.json.")]
TrainingData = Annotated[Path | None, flag(f"{_FORMATS} Default: synthetic set1.", "FILE")]
Data = Annotated[Path, flag(_FORMATS, "FILE")]
Labels = Annotated[Path | None, flag("Take the outcomes from this file, joined on the id.", "FILE")]
OutFolder = Annotated[Path | None, flag("Default: a new folder under runs/.", "DIR")]
Force = Annotated[bool, flag("Replace an earlier result in --out.", None, "--force")]
Verbose = Annotated[
    bool, flag("Also print budgets, cut-offs and the search, as --json does.", None, "--verbose")
]
Json = Annotated[bool, flag("Print only JSON on standard output.", None, "--json")]
