"""CSV and its relatives. Python's `csv` looks at the first rows; Arrow parses the file."""

import codecs
import csv
import io
from collections import Counter
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from distdt.data.reading import limits
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.sheet import HEAD_ROWS, Cells, find_header, is_empty, name_cells
from distdt.errors import InputError
from distdt.text import counted, quoted

# In order of preference: cells often hold commas, and seldom the others.
_SEPARATORS = "\t;|,"
_ROWS_PER_BLOCK = 4096
_BLOCK_BYTES = (1 << 20, 1 << 28)
_ENCODINGS = ("cp1252", "mac-roman", "utf-16", "cp1251", "shift_jis", "gb18030", "utf-8")


def decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        tried = codecs.lookup(encoding).name
        first, *others = (name for name in _ENCODINGS if codecs.lookup(name).name != tried)
        raise InputError(
            f"The file is not {encoding} text ({error}). Name its encoding, such as "
            f"--encoding {first}; others to try are {', '.join(others)}."
        ) from None
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding!r} is not a known text encoding.") from None


def read_delimited(data: bytes, options: ReadOptions, wanted: frozenset[str]) -> Cells:
    if not (options.encoding == "utf-8" and data.isascii()):
        data = decode(data, options.encoding).encode()
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
    try:
        cells = _read_utf8(data, options, wanted)
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(f"The file has {limits.TOO_LONG_CELL}") from None
        raise InputError(f"The file is not valid CSV ({error}). Is a quote left open?") from None
    for name in cells.table.column_names if len(data) > limits.CELL_BYTES else ():
        limits.check_cells(name, cells.table[name])
    return cells


def _read_utf8(data: bytes, options: ReadOptions, wanted: frozenset[str]) -> Cells:
    head = list(islice(_lines(data), HEAD_ROWS))
    if head and "\0" in head[0]:
        raise InputError(
            "The file is not UTF-8 text. Name its encoding, such as --encoding utf-16."
        )
    separator = options.separator or max(_SEPARATORS, key=lambda one: _fit(head, one))
    if separator == " " or (b'"' in data and f'{separator} "'.encode() in data):
        data = _without_padding(data, separator)
        head = list(islice(_lines(data), HEAD_ROWS))

    reader = csv.reader(head, delimiter=separator)
    rows, lines_read = [], [0]
    for row in reader:
        rows.append(row)
        lines_read.append(reader.line_num)
    if all(map(is_empty, rows)):
        raise InputError("The file is empty.")

    limits.check_columns(max(map(len, rows)))
    header = find_header(rows, options, wanted)
    width, _ = _usual_width(rows[max(header.n_rows - 1, 0) :])
    offset = sum(len(line.encode()) for line in head[: lines_read[header.n_rows]])
    columns = _parse(data, offset, separator, width, max(map(len, head)))
    if header.names and any(header.names[width:]):
        raise InputError(
            f"The header has {len(header.names)} names but the rows have {counted(width, 'cell')}."
        )
    cells = name_cells(columns, header)
    cells.decimal = None if separator == ";" else "."
    return cells


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    widths = Counter(len(row) for row in rows if not is_empty(row))
    return widths.most_common(1)[0] if widths else (1, 0)


def _fit(head: list[str], separator: str) -> tuple[bool, int]:
    if not any(separator in line for line in head):
        return False, 0
    width, n_rows = _usual_width(list(csv.reader(head, delimiter=separator, skipinitialspace=True)))
    return width > 1, n_rows if width > 1 else 0


def _without_padding(data: bytes, separator: str) -> bytes:
    """Arrow takes a quote as such only straight after the separator."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    # One more line, which is a row of its own unless a quote is still open.
    lines = chain(_lines(data), ["\n"])
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        writer.writerow(row)
    if row:
        raise csv.Error("it ends inside a cell")
    return text.getvalue().encode()


def _parse(
    data: bytes, offset: int, separator: str, width: int, line_length: int
) -> list[pa.ChunkedArray]:
    if offset == len(data):
        return [pa.chunked_array([], pa.string())] * width
    has_quotes = b'"' in data
    ragged: list[pyarrow.csv.InvalidRow] = []

    def skip_if_empty(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.replace(separator, "").strip() in ("", "```"):
            return "skip"
        ragged.append(row)
        return "error"

    def parse(*, careful: bool) -> list[pa.ChunkedArray]:
        smallest, largest = _BLOCK_BYTES
        block_size = largest if careful else line_length * _ROWS_PER_BLOCK
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(offset)),
            pyarrow.csv.ReadOptions(
                column_names=[str(position) for position in range(width)],
                block_size=min(max(block_size, smallest), largest),
                use_threads=not careful,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=has_quotes,
                invalid_row_handler=skip_if_empty if careful else None,
            ),
            pyarrow.csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
        ).columns

    try:
        columns = parse(careful=False)
    except pa.ArrowInvalid:
        try:
            columns = parse(careful=True)
        except pa.ArrowInvalid:
            if not ragged:
                raise
            row = ragged[0]
            raise InputError(
                f"Data row {row.number:,} has {counted(row.actual_columns, 'cell')} where the "
                f"others have {width}: {quoted(row.text)}. Mend or remove that row."
            ) from None
    if has_quotes and len(columns[-1]):
        _refuse_open_quote(data, columns[-1][-1].as_py())
    return columns


def _refuse_open_quote(data: bytes, last_cell: str) -> None:
    """Arrow lets an unclosed quote in the last column swallow the rest of the file."""
    if "\n" in last_cell.strip() and data.endswith(last_cell.replace('"', '""').encode()):
        raise InputError(f"The quote before {quoted(last_cell.splitlines()[0])} is never closed.")
