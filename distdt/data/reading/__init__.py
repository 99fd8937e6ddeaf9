"""The one reader of users' tables: CSV, TSV, Parquet, Excel and ARFF.

A file becomes named *cells* (`files`, one module a format, `sheet`), and each column of text
then becomes numbers, dates, times or categories: `forms` takes a census of how its cells are
written, `inference` decides from that, and `text` converts.
"""

from distdt.data.reading.descriptions import ColumnDescription
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.table import Reading, log_notes, read_cells, read_table

__all__ = [
    "ColumnDescription",
    "ReadOptions",
    "Reading",
    "log_notes",
    "read_cells",
    "read_table",
]
