"""Where a command works and stores its run, which it takes through `@takes_job`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from distdt.cli.groups import Command, member, option_group
from distdt.cli.output import note, progress
from distdt.locations import shown

if TYPE_CHECKING:
    from distdt.engine import Engine
    from distdt.runs import RunWriter

_result = partial(member, rich_help_panel="Results")
_engine = partial(member, rich_help_panel="Engine")
_AUTO = "auto: Ray inside a Ray job or with --address, and threads otherwise."
_OPTIONS = [
    _result(str | None, "--out", "Store the run here.", metavar="RUN"),
    _result(bool, "--overwrite", "Replace a finished run.", False),
    _engine(int | None, "--workers", "Threads or actors.", min=1, show_default="all cores"),
    _engine(Literal["auto", "local", "ray"], "--engine", _AUTO, "auto"),
    _engine(str | None, "--address", "A Ray cluster's head.", metavar="HOST:PORT"),
]


@dataclass(frozen=True)
class Job:
    workers: int | None
    engine: str
    address: str | None
    out: str | None = None
    overwrite: bool = False

    def writer(self, kind: str, options: Any = None) -> "AbstractContextManager[RunWriter | None]":
        from distdt.runs import RunWriter

        if self.out is None:
            return nullcontext()
        return RunWriter(self.out, kind=kind, options=options, overwrite=self.overwrite)

    @contextmanager
    def working(
        self, doing: str, run: "RunWriter | None" = None
    ) -> "Iterator[tuple[Engine, Callable[[float], None]]]":
        """Yield the engine, and a function that takes the fraction done."""
        from distdt.engine import open_engine

        with open_engine(self.engine, self.workers, self.address) as pool, progress(doing) as show:
            yield pool, show
            if run:
                run.execution |= pool.usage()

    def say_stored(self, what: str, advice: str = "") -> None:
        stored = self.out and f"Stored in {shown(self.out)}.{advice}"
        note(stored or f"To keep {what}, pass --out RUN.")


def takes_job(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Replace a command's `job` parameter by these options, less any that it has no use for."""
    return option_group("job", [it for it in _OPTIONS if it.name not in without], Job)
