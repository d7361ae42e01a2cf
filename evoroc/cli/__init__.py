"""The command line. Heavy libraries are imported inside commands, so that --help is quick."""

import io
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from evoroc import __version__
from evoroc.cli import applying, training
from evoroc.errors import InputError
from evoroc.wording import spelling_flags

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    training.evolve,
    applying.score,
    applying.evaluate,
    applying.certify,
    training.compare,
    applying.plot,
    training.sample,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"evoroc {__version__}")
        raise typer.Exit


@app.callback()
def _evoroc(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train a classifier for one point of the ROC curve, and learn what it will deliver there."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0 when the work is done, 2 for bad input and 130 after Ctrl-C."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Dask logs a traceback for a lost scheduler, which gets a plain error of its own.
    logging.getLogger("distributed.client").disabled = True
    try:
        with spelling_flags():
            app(arguments, prog_name="evoroc", obj=arguments)
    except InputError as error:
        from evoroc.report.terminal import say

        say([f"Error: {error}"], aside=True, style="red")
        sys.exit(2)
