"""Excel and OpenDocument workbooks. Their cells are read as text, by the rules for CSV."""

import io
import posixpath
import re
import zipfile
from datetime import timedelta
from itertools import chain
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from distdt.data.reading import limits
from distdt.data.reading.arrays import every
from distdt.data.reading.names import folded
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.sheet import HEAD_ROWS, Cells, find_header, name_cells
from distdt.data.unpacking import check_unpacked
from distdt.errors import InputError
from distdt.text import listed, quoted

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,10})"[^>]*(?<!/)>')
_FAR_CELL = "Delete the stray cell at its far edge, or save the sheet as CSV."

_HEADS_A_COLUMN = 3  # the best fit of a sheet

_Merge = tuple[int, int, int]  # first row, last row, and column


def read_excel(data: bytes, options: ReadOptions, wanted: frozenset[str]) -> Cells:
    try:
        workbook = _Workbook(data)
        sheet, rows, merges = _choose_sheet(workbook, options.sheet, wanted)
    except (CalamineError, ElementTree.ParseError, KeyError) as error:
        raise InputError(f"The file is not a readable workbook ({error}).") from None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # calamine's word for a file it cannot follow
            raise
        raise InputError(f"The file is not a readable workbook ({error}).") from None

    header = find_header(rows[:HEAD_ROWS], options, wanted)
    # A name that is merged downwards shows how many rows the header has.
    if depths := [last + 1 - header.n_rows for first, last, _ in merges if first < header.n_rows]:
        header = header._replace(n_more=header.n_more or max(*depths, 0) or None)
    for first, last, column in merges:
        for row in rows[first : last + 1] if first >= header.n_rows else ():
            row[column] = rows[first][column]
    columns = [
        pa.chunked_array([[row[position] for row in rows[header.n_rows :]]], pa.string())
        for position in range(len(rows[0]))
    ]
    cells = name_cells(columns, header)
    stored = pa.array(list(workbook.fractions), pa.string())
    cells.numeric = frozenset(
        name
        for name, column in zip(cells.table.column_names, cells.table.columns, strict=True)
        if every(pc.equal(pc.is_in(column, stored), pc.match_substring_regex(column, "[.,]")))
    )
    if options.sheet is None and len(workbook.names) > 1:
        cells.notes.insert(0, f"Read the sheet {quoted(sheet)}; --sheet chooses another.")
    return cells


class _Workbook:
    def __init__(self, data: bytes) -> None:
        self._n_bytes, self._archive = len(data), None
        self.fractions: set[str] = set()  # the text of each cell that holds a number with a point
        if zipfile.is_zipfile(io.BytesIO(data)):
            self._archive = zipfile.ZipFile(io.BytesIO(data))
            self._n_bytes = sum(member.file_size for member in self._archive.infolist())
            check_unpacked(self._n_bytes, len(data))
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [it for it in self._book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def read(self, name: str) -> tuple[list[list[str]], list[_Merge]]:
        """The rows as text, and the cells that are merged down a column."""
        members = self._archive.namelist() if self._archive else []
        if "xl/workbook.xml" in members:
            self._check_far_cells(name)
        has_merges = "content.xml" not in members  # calamine has none for OpenDocument
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=has_merges)
        limits.check_columns(sheet.width)
        limits.check_extent(sheet.height, sheet.width, self._n_bytes, _FAR_CELL)
        top, left = sheet.start or (0, 0)
        merges = [
            (first - top, last - top, column - left)
            for (first, column), (last, _) in (sheet.merged_cell_ranges if has_merges else ())
            if top <= first < last and 0 <= column - left < sheet.width
        ]
        cells = sheet.to_python()
        rows = [list(map(_as_text, row)) for row in cells]
        pairs = zip(chain.from_iterable(cells), chain.from_iterable(rows), strict=True)
        self.fractions.update(text for cell, text in pairs if type(cell) is float and "." in text)
        return rows, merges

    def _check_far_cells(self, name: str) -> None:
        """Calamine would first make room for every cell between the sheet's corners."""
        assert self._archive is not None
        sheets, links = (
            [element.attrib for element in ElementTree.fromstring(self._archive.read(part)).iter()]
            for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
        ids = [
            v for it in sheets if it.get("name") == name for k, v in it.items() if k.endswith("}id")
        ]
        for target in (link["Target"] for link in links if link.get("Id") in ids):
            content = self._archive.read(posixpath.join("/xl", target).lstrip("/"))
            if cells := _FILLED_CELL.findall(content):
                rows = set(map(int, {row for _, row in cells}))
                columns = set(map(_column_number, {letters for letters, _ in cells}))
                spans = (max(places) - min(places) + 1 for places in (rows, columns))
                limits.check_extent(next(spans), next(spans), self._n_bytes, _FAR_CELL)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _choose_sheet(
    workbook: _Workbook, chosen: str | None, wanted: frozenset[str]
) -> tuple[str, list[list[str]], list[_Merge]]:
    """The sheet asked for, or the first visible one that fits the wanted names best."""
    sheets = [name for name in workbook.names if folded(name) == folded(chosen or "")]
    if chosen and not sheets:
        raise InputError(f"--sheet is {quoted(chosen)}, but the file has {listed(workbook.names)}.")
    best, best_fit = None, 0
    for sheet in sheets or workbook.visible:
        rows, merges = workbook.read(sheet)
        if (fit := _fit(rows[:HEAD_ROWS], wanted)) > best_fit:
            best, best_fit = (sheet, rows, merges), fit
        if fit == _HEADS_A_COLUMN:
            break
    if best is None:
        raise InputError("The workbook is empty, but for any hidden sheets; --sheet reads those.")
    return best


def _fit(head: list[list[str]], wanted: frozenset[str]) -> int:
    """A list of the variables also holds their names, but not in its first full row."""
    rows = [set(map(folded, row)) - {""} for row in head]
    if not any(rows):
        return 0
    if not wanted or wanted & max(rows, key=len):
        return _HEADS_A_COLUMN
    return 2 if any(wanted & row for row in rows) else 1


def _as_text(cell: Any) -> str:
    if isinstance(cell, timedelta) and cell >= timedelta(0):
        hours, rest = divmod(cell, timedelta(hours=1))
        return f"{hours}{str(rest)[1:]}"
    # Workbooks store every number as a float, but show 3.0 as 3.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
