"""The list of commands. Heavy libraries are imported inside each, so that --help is quick."""

import logging
import sys
from typing import Annotated, NoReturn

import typer

from evoroc import __version__
from evoroc.cli import applying, exporting, training
from evoroc.cli.flags import WatchfulCommand
from evoroc.cli.process import lost_output
from evoroc.errors import InputError
from evoroc.wording import spelling_flags

_ALWAYS_SAVE = ("evolve", "compare", "plot")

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
    applying.revise,
    exporting.export,
    training.compare,
    applying.plot,
    training.sample,
):
    app.command(cls=WatchfulCommand)(command)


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


def run(arguments: list[str]) -> None:
    # Dask logs a traceback for a lost scheduler, which gets a plain error of its own.
    logging.getLogger("distributed.client").disabled = True
    try:
        with spelling_flags():
            app(arguments, prog_name="evoroc", obj=arguments)
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("Out of memory. Use fewer rows or columns, or a smaller --population or --threads.")
    except SystemExit as ended:
        if not ended.code and (lost := lost_output()):
            _report_loss(lost, arguments)
        raise


def _report_loss(error: OSError, arguments: list[str]) -> None:
    """It fails a command only where the printed text is the result."""
    from evoroc.report.terminal import warn

    problem = f"Cannot write to standard output: {error.strerror}."
    saves = arguments[0] in _ALWAYS_SAVE or any(a.startswith("--out") for a in arguments)
    if not saves or "--json" in arguments:
        _fail(f"{problem} {'The files are saved.' if saves else 'Send it elsewhere.'}")
    warn([f"{problem} The files are saved."])


def _fail(message: str) -> NoReturn:
    from evoroc.report.terminal import say

    say([f"Error: {message}"], stderr=True, style="red")
    sys.exit(2)
