"""Where the table lies in a sheet of text: its header, and the rows and columns around it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from operator import countOf
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.names import folded, tidy
from distdt.errors import InputError, listed

HEAD_ROWS = 100
"""The header is looked for in this many rows."""

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"((grand )?totals?|sum):?")


@dataclass
class Cells:
    """A file's named columns, before any type is inferred."""

    table: pa.Table
    notes: list[str] = field(default_factory=list)
    declared: bool = False
    """Whether the file states its columns' types, so that text in it is just text."""
    decimal: str | None = "."
    """The decimal mark that this kind of file has when its numbers do not tell."""


class Header(NamedTuple):
    names: list[str] | None
    n_rows: int  # that come before the data
    n_titles: int  # the filled rows above the names


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def find_header(
    rows: Sequence[Sequence[str]], has_header: bool | None, wanted: frozenset[str]
) -> Header:
    """Look in a sheet's first `rows`, of which some must be filled."""
    if has_header is False:
        return Header(None, 0, 0)
    place = _header_row(rows, wanted)
    names = [tidy(name) for name in rows[place]]
    if has_header is None:
        _refuse_data_as_header(names, rows[place + 1 :], wanted)
        if not wanted:
            _refuse_values_as_header(names, rows[place + 1 :])
    return Header(names, place + 1, sum(not is_empty(row) for row in rows[:place]))


def is_empty(row: Sequence[str]) -> bool:
    return not any(cell.strip() for cell in row)


def _header_row(rows: Sequence[Sequence[str]], wanted: frozenset[str]) -> int:
    """The index of the row that holds most of the `wanted` folded names, or else the first
    that is more than half full. Whatever stands above it is a title."""
    filled = [len(row) - countOf(map(str.strip, row), "") for row in rows]
    width = max(filled)
    first = next(i for i, count in enumerate(filled) if 2 * count > width)
    # A header may leave one column unnamed, as pandas does its index.
    fullness = [(min(n, width - 1), len(row) >= width) for n, row in zip(filled, rows, strict=True)]
    first_full = fullness.index(max(fullness))
    if not wanted or (first == first_full and wanted <= set(map(folded, rows[first]))):
        return first
    held = [wanted.intersection(map(folded, row)) for row in rows]
    rows_holding = Counter(name for names in held for name in names)
    candidates = [
        i
        for i, names in enumerate(held)
        # A name that keeps coming up below a full row is a value, not a column's name.
        if filled[i] >= min(2, width)
        and any(i <= max(first_full, first) or rows_holding[name] == 1 for name in names)
    ]
    return max(candidates, key=lambda i: (len(held[i]), fullness[i]), default=first)


def name_cells(columns: Sequence[pa.ChunkedArray], header: Header) -> Cells:
    """Name text columns by their header, and clear away what a spreadsheet leaves around them."""
    names, notes = header.names or [], []
    if header.n_titles:
        notes.append(f"Skipped {counted(header.n_titles, 'row')} above the header.")

    named: list[tuple[str, pa.ChunkedArray]] = []
    for position, column in enumerate(columns):
        name = names[position] if position < len(names) else ""
        if not name and _is_blank(column).all():
            continue
        if header.names is not None and position >= len(names):
            raise InputError(
                f"The header has {counted(len(names), 'name')} but the rows have "
                f"{len(columns)} cells. Name every column, or check --separator."
            )
        named.append((name or placeholder(position), column))
    refuse_repeats([name for name, _ in named])
    table = _without_empty_rows(pa.table(dict(named)), notes)
    return Cells(_without_totals(table, notes), notes)


def placeholder(position: int) -> str:
    return f"column_{position + 1}"


def refuse_repeats(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"The header repeats {listed(repeated)}. Give each column its own name or, "
            "if the first row is data, pass --no-header."
        )


def _refuse_data_as_header(
    names: Sequence[str], below: Sequence[Sequence[str]], wanted: frozenset[str]
) -> None:
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if not numbers:
        return
    start = int(numbers[0]) if numbers[0].isdecimal() else 0
    counts_up = numbers == [str(start + i) for i in range(max(3, len(numbers)))]
    # A wanted name vouches for its row, unless the rows below show it to be a value.
    vouching = wanted.intersection(map(folded, names)) - {folded(c) for row in below for c in row}
    if not (counts_up or vouching):
        raise _may_be_data(f"the number {numbers[0]}")


def _refuse_values_as_header(names: Sequence[str], below: Sequence[Sequence[str]]) -> None:
    columns = zip(names, zip_longest(*below, fillvalue=""), strict=False)
    again = [name for name, cells in columns if name in map(str.strip, cells)]
    words = [name for name in again if name and not _NUMBER.fullmatch(name)]
    if 2 * len(words) >= len(names):
        raise _may_be_data(f"{words[0]!r}, as its column does")


def _may_be_data(held: str) -> InputError:
    return InputError(
        f"The first row holds {held}, so it may be data. "
        "Pass --no-header if it is, or --header if it names the columns."
    )


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    return pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() == 0


def _without_empty_rows(table: pa.Table, notes: list[str]) -> pa.Table:
    if not table.num_rows or table.num_columns == 1:  # whose empty cells are missing values
        return table
    empty = np.flatnonzero(_is_blank(table.column(0)))
    for column in table.columns[1:]:
        if not empty.size:
            return table
        empty = empty[_is_blank(column.take(empty))]
    if not empty.size:
        return table
    notes.append(f"Skipped {counted(empty.size, 'empty row')}.")
    keep = np.ones(table.num_rows, bool)
    keep[empty] = False
    return table.filter(keep)


def _without_totals(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop a last row that starts with 'Total', unless other rows show that to be a value."""
    if table.num_rows < 2:
        return table
    filled = (column for column in table.columns if column[-1].as_py().strip())
    column = next(filled, table.column(0))
    cell = column[-1].as_py()
    if not _TOTAL.fullmatch(folded(cell)) or pc.index(column, cell).as_py() < len(column) - 1:
        return table
    notes.append(f"Skipped the last row, {cell.strip()!r}, as a row of totals.")
    return table.slice(0, table.num_rows - 1)
