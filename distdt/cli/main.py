"""The entry point: it lists the commands, and turns failures into one message and a status."""

import gc
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from distdt import __version__
from distdt.cli.output import note
from distdt.errors import ClusterError, InputError

COMMANDS = {
    "Classification trees": ("reproduce", "fit", "compare", "predict", "evaluate", "tune"),
    "Identification trees and hardness": ("identify", "ask", "reduce", "check", "minimize"),
    "Any run": ("show", "report", "sweep"),
}


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(100_000)  # importing Arrow and Numba makes many objects and no garbage
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    logger = logging.getLogger("distdt")
    logger.setLevel(logging.INFO)
    logger.handlers = [logging.StreamHandler()]
    try:
        _application()(arguments, prog_name="distdt")
    except (InputError, OSError) as error:
        _fail(error, 2)
    except (ClusterError, MemoryError) as error:
        _fail(error, 1)


def _application() -> typer.Typer:
    application = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    application.callback()(_distdt)
    for panel, names in COMMANDS.items():
        for name in names:
            module = import_module(f"distdt.cli.{name}")
            application.command(name, rich_help_panel=panel)(getattr(module, name))
    return application


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"distdt {__version__}")
        raise typer.Exit


def _distdt(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Decision trees as a batch service on Ray."""


def _fail(error: Exception, status: int) -> NoReturn:
    note(f"Error: {str(error) or 'out of memory'}")
    sys.exit(status)
