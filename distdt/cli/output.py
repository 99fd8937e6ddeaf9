"""Results go to stdout; notes and progress go to stderr. Users' text is never read as markup."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from distdt.text import clipped, fraction, visible

_CELL_LENGTH = 200
_QUIET_SECONDS = 0.5  # work shorter than this shows no bar
_LOG_SECONDS = 30.0  # between progress lines when stderr is a file, as in a Ray job


def note(message: str) -> None:
    print(message, file=sys.stderr)


def print_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    title: str | None = None,
    stderr: bool = False,
) -> None:
    """Numbers align right, and floats get four decimals. Only very long text is cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        is_text = any(isinstance(row[place], str) for row in rows)
        table.add_column(Text(_cell(name)), justify="left" if is_text else "right")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console(stderr=stderr, width=1_000_000)
    if title:
        console.print(Text(title, style="bold"))
    console.print(table)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return fraction(value)
    return f"{value:,}" if isinstance(value, int) else visible(clipped(str(value), _CELL_LENGTH))


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the fraction done."""
    is_terminal = sys.stderr.isatty()
    due = time.monotonic() + (_QUIET_SECONDS if is_terminal else _LOG_SECONDS)
    bar = None

    def report(fraction: float) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        if not is_terminal:
            note(f"{description}: {fraction:.0%}")
            due = time.monotonic() + _LOG_SECONDS
            return
        if bar is None:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(bar).add_task(escape(description), total=1.0)
        bar.update(bar.task_ids[0], completed=fraction)

    with ExitStack() as stack:
        yield report
