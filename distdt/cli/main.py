"""The entry point: it lists the commands, and turns failures into one message and a status."""

import gc
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from distdt import __version__
from distdt.cli.output import note
from distdt.errors import ClusterError, InputError, is_machine_fault
from distdt.locations import shown

COMMANDS = {
    "Classification trees": ("reproduce", "fit", "compare", "predict", "evaluate", "tune"),
    "Identification trees and hardness": ("identify", "ask", "reduce", "check", "minimize"),
    "Any run": ("show", "report", "sweep"),
}


def main(arguments: Sequence[str] | None = None, only: Callable[..., None] | None = None) -> None:
    """`only` is a command of a job's own, to run in place of those above."""
    gc.set_threshold(100_000)  # importing Arrow and Numba makes many objects and no garbage
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    logger = logging.getLogger("distdt")
    logger.setLevel(logging.INFO)
    logger.handlers = [logging.StreamHandler()]
    try:
        try:
            _application(only)(arguments, prog_name=None if only else "distdt")
        finally:
            with suppress(BrokenPipeError):
                sys.stdout.flush()
    except (InputError, OSError, ClusterError, MemoryError) as error:
        note(f"Error: {shown(str(error)) or 'out of memory'}")
        _drop_unwritable_output()
        sys.exit(1 if isinstance(error, ClusterError) or is_machine_fault(error) else 2)


def _drop_unwritable_output() -> None:
    """Python would try to write it again at exit, and end with a status of its own."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _application(only: Callable[..., None] | None = None) -> typer.Typer:
    application = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    if only:
        application.command(no_args_is_help=False)(only)
        return application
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
