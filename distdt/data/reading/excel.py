"""Excel and OpenDocument workbooks. Their cells are read as text, by the rules for CSV."""

import io

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from distdt.data.reading.layout import HEAD_ROWS, Cells, find_header, name_cells
from distdt.data.reading.names import folded
from distdt.data.reading.options import ReadOptions
from distdt.errors import InputError, listed


def read_excel(data: bytes, options: ReadOptions, wanted: frozenset[str]) -> Cells:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, rows = _choose_sheet(workbook, options.sheet, wanted)
    except CalamineError as error:
        raise InputError(f"The file is not a readable workbook ({error}).") from None

    header = find_header(rows[:HEAD_ROWS], options.header, wanted)
    columns = [
        pa.chunked_array([[row[position] for row in rows[header.n_rows :]]], pa.string())
        for position in range(len(rows[0]))
    ]
    cells = name_cells(columns, header)
    if options.sheet is None and len(workbook.sheet_names) > 1:
        cells.notes.insert(0, f"Read the sheet {sheet!r}; --sheet chooses another.")
    return cells


def _choose_sheet(
    workbook: CalamineWorkbook, chosen: str | None, wanted: frozenset[str]
) -> tuple[str, list[list[str]]]:
    """The sheet asked for, or the first that names a wanted column, or the first with any cell."""
    sheets = [name for name in workbook.sheet_names if folded(name) == folded(chosen or name)]
    if not sheets:
        raise InputError(f"--sheet is {chosen!r}, but the file has {listed(workbook.sheet_names)}.")
    first = None
    for sheet in sheets:
        content = workbook.get_sheet_by_name(sheet, load_merged_cells=False)
        rows = [list(map(_as_text, row)) for row in content.to_python()]
        head = {folded(cell) for row in rows[:HEAD_ROWS] for cell in row} - {""}
        if head and (not wanted or head & wanted):
            return sheet, rows
        if head and first is None:
            first = sheet, rows
    if first is None:
        raise InputError("The workbook is empty.")
    return first


def _as_text(cell: object) -> str:
    # Workbooks store every number as a float, but show 3.0 as 3.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
