"""The part of a command that uses an engine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from distdt.cli.output import progress

if TYPE_CHECKING:
    from distdt.engine import Engine
    from distdt.runs import RunWriter


@contextmanager
def working(
    doing: str, kind: str, workers: int | None, address: str | None, run: "RunWriter | None" = None
) -> "Iterator[tuple[Engine, Callable[[float], None]]]":
    """Yield the engine, and a function that takes the fraction done. The run records its use."""
    from distdt.engine import open_engine

    with open_engine(kind, workers, address) as engine, progress(doing) as report:
        yield engine, report
        if run:
            run.execution |= engine.usage()
