"""Where the table lies in a sheet of text: its header, and the rows and columns around it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from operator import countOf
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.names import folded, tidy
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.subheaders import count_subheaders
from distdt.errors import InputError
from distdt.text import counted, listed, quoted

HEAD_ROWS = 100
"""The header is looked for in this many rows."""

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_TOTAL = re.compile(r"((grand )?totals?|sum):?( \(.*\))?")
_AFTER_TOTAL = re.compile(r"(average|mean|median|min|max|count|sources?|notes?)\b.*")
_FOOT_ROWS = 6


@dataclass
class Cells:
    """A file's named columns, before any type is inferred."""

    table: pa.Table
    notes: list[str] = field(default_factory=list)
    declared: frozenset[str] = frozenset()
    """Columns whose type the file states, so that text in them is just text."""
    decimal: str | None = "."
    """The decimal mark that this kind of file has when its numbers do not tell."""
    numeric: frozenset[str] = frozenset()
    """Columns whose numbers the file stored as numbers, so that their decimal mark is a point."""
    weights: pa.Array | None = None
    """Of the rows, if the file gives any."""


class Header(NamedTuple):
    names: list[str] | None
    n_rows: int  # that come before the data
    n_titles: int  # the filled rows above the names
    n_more: int | None = None  # the header's rows below the names; None if that is not known


def find_header(
    rows: Sequence[Sequence[str]], options: ReadOptions, wanted: frozenset[str]
) -> Header:
    """Look in a sheet's first `rows`, of which some must be filled."""
    if options.header is False:
        return Header(None, 0, 0, 0)
    place = _header_row(rows, wanted)
    names = [tidy(name) for name in rows[place]]
    repeated = [name for name, count in Counter(filter(None, names)).items() if count > 1]
    if options.header is None and options.header_rows is None:
        _refuse_data_as_header(names, rows[place + 1 :], wanted)
        if repeated or not wanted:
            _refuse_values_as_header(names, rows[place + 1 :])
    n_titles = sum(not is_empty(row) for row in rows[:place])
    return Header(names, place + 1, n_titles, options.header_rows and options.header_rows - 1)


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

    def is_lone_word(name: str) -> bool:
        return rows_holding[name] == 1 and not _NUMBER.fullmatch(name)

    candidates = [
        i
        for i, names in enumerate(held)
        # Below a full row, a number or a name that keeps coming up is a value.
        if filled[i] >= min(2, width)
        and any(i <= max(first_full, first) or is_lone_word(name) for name in names)
    ]
    return max(candidates, key=lambda i: (len(held[i]), fullness[i]), default=first)


def name_cells(columns: Sequence[pa.ChunkedArray], header: Header) -> Cells:
    """Name text columns by their header, and clear away what a spreadsheet leaves around them."""
    names, notes = header.names or [], []
    if header.n_titles:
        notes.append(f"Skipped {counted(header.n_titles, 'row')} above the header.")

    kept: dict[int, pa.ChunkedArray] = {}
    for position, column in enumerate(columns):
        if not any(names[position : position + 1]) and _is_blank(column).all():
            continue
        if header.names is not None and position >= len(names):
            raise InputError(
                f"The header has {counted(len(names), 'name')} but the rows have "
                f"{len(columns)} cells. Name every column, or check --separator."
            )
        kept[position] = column
    table = pa.table(list(kept.values()), list(map(str, kept)))
    given = [names[place] if names else "" for place in kept]
    if n_more := count_subheaders(table) if header.n_more is None else header.n_more:
        below = [column[0].as_py() if len(column) else "" for column in table.columns]
        given = [name or tidy(lower) for name, lower in zip(given, below, strict=True)]
        table = table.slice(min(n_more, len(table)))
        notes.append(f"Skipped {counted(n_more, 'more row')} of the header.")
    if table.num_columns > 1:  # in a lone column, empty cells are missing values
        table = _without_rows(table, lambda _, column: _is_blank(column), "empty row", notes)
    table = _without_repeated_headers(table, given, notes)
    given = [name or placeholder(place) for name, place in zip(given, kept, strict=True)]
    return Cells(_without_totals(table.rename_columns(told_apart(given, notes)), notes), notes)


def placeholder(position: int) -> str:
    return f"column_{position + 1}"


def told_apart(names: Sequence[str], notes: list[str]) -> list[str]:
    """A name that repeats is numbered wherever it stands, so that none is picked by mistake."""
    counts, taken, numbers = Counter(names), set(names), Counter[str]()
    distinct = []
    for name in names:
        numbered = name
        while counts[name] > 1 and numbered in taken:
            numbers[name] += 1
            numbered = f"{name} ({numbers[name]})"
        distinct.append(numbered)
    if numbers:
        renamed = [new for new, old in zip(distinct, names, strict=True) if new != old]
        notes.append(f"The header repeats names, which are told apart as {listed(renamed)}.")
    return distinct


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
        raise _may_be_data(f"{quoted(words[0])}, as its column does")


def _may_be_data(held: str) -> InputError:
    return InputError(
        f"The first row holds {held}, so it may be data. "
        "Pass --no-header if it is, or --header if it names the columns."
    )


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    return pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() == 0


def _without_repeated_headers(table: pa.Table, names: list[str], notes: list[str]) -> pa.Table:
    """Files that were joined end to end have a header each."""
    if sum(map(bool, names)) < 2 or all(map(_NUMBER.fullmatch, names)):
        return table

    def is_name(place: int, column: pa.ChunkedArray) -> np.ndarray:
        return pc.equal(pc.utf8_trim(column, " \ufeff"), names[place]).to_numpy()

    return _without_rows(table, is_name, "repeated header", notes)


def _without_rows(
    table: pa.Table, test: Callable[[int, pa.ChunkedArray], np.ndarray], noun: str, notes: list[str]
) -> pa.Table:
    """Drop the rows whose every cell passes the test."""
    if not table.num_rows:
        return table
    rows = np.flatnonzero(test(0, table.column(0)))
    for place in range(1, table.num_columns):
        if not rows.size:
            break
        rows = rows[test(place, table.column(place).take(rows))]
    if not rows.size:
        return table
    notes.append(f"Skipped {counted(rows.size, noun)}.")
    keep = np.ones(table.num_rows, bool)
    keep[rows] = False
    return table.filter(keep)


def _without_totals(table: pa.Table, notes: list[str]) -> pa.Table:
    """Drop a row of totals near the end, the remarks below it, and Excel's subtotals above it."""
    for row in reversed(range(max(1, len(table) - _FOOT_ROWS), len(table))):
        filled = (column for column in table.columns if column[row].as_py().strip())
        column = next(filled, table.column(0))
        cell = column[row].as_py()
        if _TOTAL.fullmatch(folded(cell)) and pc.index(column, cell).as_py() == row:
            keep = np.arange(len(table)) < row
            if folded(cell) == "grand total":
                keep &= ~pc.ends_with(column, " Total").to_numpy()
            n_more = len(table) - int(keep.sum()) - 1
            which = f"{counted(n_more, 'other row')} with" if n_more else "the last row,"
            notes.append(f"Skipped {which} {quoted(cell.strip())}, as totals.")
            return table.filter(keep)
        if not _AFTER_TOTAL.fullmatch(folded(cell)):
            break
    return table
