"""How large the parts of a file may be. Each limit is checked before the memory is spent."""

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.schema import MAX_COLUMNS
from distdt.errors import InputError
from distdt.text import quoted

CELL_BYTES = 2**24
LINE_BYTES = 2**27
_EXTENT_CELLS = 2**22
TOO_LONG_CELL = f"a cell of over {CELL_BYTES >> 20} MiB, which is the limit. Is a quote left open?"


def check_columns(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}.")


def check_cells(name: str, column: pa.Array | pa.ChunkedArray) -> None:
    if column.nbytes > CELL_BYTES and pc.max(pc.binary_length(column)).as_py() > CELL_BYTES:
        raise InputError(f"Column {quoted(name)} has {TOO_LONG_CELL}")


def check_lines(data: bytes) -> None:
    """A line past the limit covers a whole block of half that length, so few places need a look."""
    for middle in range(0, len(data), LINE_BYTES // 2):
        start = max(data.rfind(end, max(middle - LINE_BYTES, 0), middle) for end in b"\n\r") + 1
        stop = start + LINE_BYTES
        if stop < len(data) and all(data.find(end, start, stop + 1) < 0 for end in b"\n\r"):
            raise InputError(f"The file has a line of over {LINE_BYTES >> 20} MiB, the limit.")


def check_extent(n_rows: int, n_columns: int, n_bytes: int, advice: str = "") -> None:
    """For a file that stores only the filled cells, and so can stand for far more than it holds."""
    most = max(_EXTENT_CELLS, n_bytes)
    if n_rows * n_columns > most:
        raise InputError(
            f"The table spans {n_rows:,} rows and {n_columns:,} columns, nearly all empty, and "
            f"the limit for a file of this size is {most:,} cells. {advice}".strip()
        )
