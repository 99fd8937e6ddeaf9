"""The options for reading a table, which any command takes through `@reads_table`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from distdt.cli.groups import Command, member, option_group
from distdt.cli.output import note, print_table
from distdt.text import and_more, clipped, counted, visible

if TYPE_CHECKING:
    from distdt.data.reading import Reading, ReadOptions

_COLUMNS_LISTED, _NAMES_LISTED = 40, 200


def _option(kind: Any, flag: str, metavar: str | None, text: str, default: Any = None) -> Any:
    return member(kind, flag, text, default, metavar=metavar, rich_help_panel="Reading the table")


_TEXT, _MANY = str | None, list[str] | None
_OPTIONS = [
    _option(_MANY, "--drop", "COL", "Leave a column out. Repeat it, or list names with commas."),
    _option(_MANY, "--categorical", "COL", "Read a column as categories; 'all' for every one."),
    _option(_MANY, "--numeric", "COL", "Read a column as numbers."),
    _option(
        _MANY,
        "--missing",
        "[COL=]TEXT",
        "One more spelling of a missing cell, in all columns or in one.",
    ),
    _option(bool | None, "--header/--no-header", None, "Whether the file names its columns."),
    _option(int | None, "--header-rows", "N", "Rows that the header takes, from its names down."),
    _option(str, "--encoding", "NAME", "The text encoding, such as cp1252 or utf-16.", "utf-8"),
    _option(_TEXT, "--separator", "CHAR", "What parts the cells, if not , ; | or a tab."),
    _option(_TEXT, "--decimal", "CHAR", "The decimal mark, '.' or ','."),
    _option(_TEXT, "--date-format", "FORMAT", "How dates are written, such as %d/%m/%Y."),
    _option(int | None, "--first-year", "YEAR", "Two-digit years are the hundred from this one."),
    _option(_TEXT, "--sheet", "NAME", "The sheet of a workbook."),
]


def reads_table(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Replace a command's `read_options` parameter by the options that make up a `ReadOptions`.

    `without` names the fields that mean nothing to the command.
    """
    offered = [option for option in _OPTIONS if option.name not in without]
    return option_group("read_options", offered, _read_options)


def _read_options(**given: Any) -> "ReadOptions":
    from distdt.data.reading import ReadOptions

    if given.get("separator") == "\\t":
        given["separator"] = "\t"
    given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})


def print_reading(reading: "Reading") -> None:
    """Tell the user, on stderr, what each column was taken to be and what was left out."""
    columns = reading.columns
    if len(columns) > _COLUMNS_LISTED:
        for kind in ("number", "date", "time", "category"):
            if names := [column.name for column in columns if column.kind == kind]:
                shown = ", ".join(visible(clipped(name, 40)) for name in names[:_NAMES_LISTED])
                more = and_more(len(names) - _NAMES_LISTED)
                note(f"{counted(len(names), f'{kind} column')}: {shown}{more}")
        columns = [column for column in columns if column.kind in ("left out", "target")]
    if columns:
        print_table(
            ("column", "read as", "missing", "values"),
            [(c.name, c.kind, c.missing or None, c.detail) for c in columns[:_NAMES_LISTED]],
            title=f"Read {counted(reading.table.num_rows, 'row')}",
            stderr=True,
        )
    for message in reading.notes[:_COLUMNS_LISTED]:
        note(message)
    if reading.weights is not None:
        note("The rows count by the weights that the file gives them.")
