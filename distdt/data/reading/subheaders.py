"""Rows below the names that are still header: units, or what a survey tool writes there."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.markers import MARKERS
from distdt.data.reading.arrays import PROBE
from distdt.errors import InputError
from distdt.text import listed

_SURVEY_CELL = re.compile(r'(Open-Ended )?Response|\{"ImportId":.*')  # SurveyMonkey's, Qualtrics's
_BRACKETED = re.compile(r"\([^\d(][^(]*\)|\[[^\d[][^[]*\]")
_FIGURE = re.compile(r"\W{0,3}\d[\d\W]*([eE][-+]?\d+)?")
_RULER = re.compile(r" *(--+|==+) *")  # as SQL shells draw under the names
_MOST_ROWS = 2
_ROWS_A_VALUE = 2  # in a column where a value that never recurs stands out


def count_subheaders(table: pa.Table) -> int:
    """How many of the first rows are no data. A row that could be either is refused."""
    if len(table) < 2 or table.num_columns < 2:
        return 0
    for row in reversed(range(min(_MOST_ROWS, len(table) - 1))):
        if _is_subheader(table, row):
            return row + 1
    return 0


def _is_subheader(table: pa.Table, row: int) -> bool:
    if all(_RULER.fullmatch(column[row].as_py()) for column in table.columns):
        return True
    cells = {}
    for place, column in enumerate(table.columns):
        cell = column[row].as_py().strip()
        if _FIGURE.fullmatch(cell):
            return False
        if cell not in MARKERS:
            cells[place] = cell
    below = table.slice(row + 1)
    new = {p: cell for p, cell in cells.items() if pc.index(below.column(p), cell).as_py() < 0}
    if sum(bool(_SURVEY_CELL.fullmatch(cell)) for cell in new.values()) >= min(2, len(cells) or 1):
        return True
    if row or not cells or len(new) < len(cells):
        return False

    heads = {place: _present(below.column(place)[: 4 * PROBE]) for place in cells}
    over_numbers = [p for p, head in heads.items() if head and all(map(_FIGURE.fullmatch, head))]
    are_units = all(p in over_numbers or _BRACKETED.fullmatch(cell) for p, cell in cells.items())
    is_bracketed = all(map(_BRACKETED.fullmatch, cells.values()))
    if are_units and (is_bracketed or len(cells) < table.num_columns):
        return True
    sentences = [cell for cell in cells.values() if cell.endswith("?") or cell.count(" ") > 2]
    is_repetitive = all(len(head) >= _ROWS_A_VALUE * len(set(head)) for head in heads.values())
    if len(over_numbers) > 1 or (is_repetitive and 2 * len(sentences) > max(len(cells), 2)):
        raise InputError(
            f"The first row below the names, with {listed(list(cells.values()))}, is unlike the "
            "others. Pass --header-rows 2 if it is part of the header, or --header-rows 1 if it "
            "is data."
        )
    return False


def _present(column: pa.ChunkedArray) -> list[str]:
    return [cell for cell in map(str.strip, column.to_pylist()) if cell not in MARKERS]
