"""Weka's ARFF, which declares the type of each column."""

import re

import arff
import pyarrow as pa

from distdt.data.reading.dates import parse_dates
from distdt.data.reading.delimited import decode
from distdt.data.reading.layout import Cells
from distdt.data.reading.options import ReadOptions
from distdt.errors import InputError

_DATE_ATTRIBUTE = re.compile(
    r"""^([ \t]*@attribute\s+('[^']*'|"[^"]*"|\S+))[ \t]+date\b(.*)$""",
    re.IGNORECASE | re.MULTILINE,
)
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%f", "'T'": "T", "Z": "%z",
}  # fmt: skip


def read_arff(data: bytes, options: ReadOptions) -> Cells:
    text = decode(data, options.encoding)
    # The library knows no dates, so they are handed to it as text.
    date_patterns = {name.strip("'\""): rest for _, name, rest in _DATE_ATTRIBUTE.findall(text)}
    try:
        content = arff.loads(_DATE_ATTRIBUTE.sub(r"\1 string", text))
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"The file is not valid ARFF: {error}") from None

    columns = {}
    for position, (name, kind) in enumerate(content["attributes"]):
        is_number = kind in ("NUMERIC", "REAL", "INTEGER")
        values = [row[position] for row in content["data"]]
        column = pa.array(values, pa.float64() if is_number else pa.string())
        if name in date_patterns:
            pattern = options.date_format or _strptime_pattern(date_patterns[name])
            column = parse_dates(column, pattern)
            if column is None:
                raise InputError(f"The dates in column {name!r} need --date-format.")
        columns[name] = column.dictionary_encode() if isinstance(kind, list) else column
    return Cells(pa.table(columns), declared=True)


def _strptime_pattern(java_pattern: str) -> str | None:
    bare = java_pattern.strip().strip("'\"")
    return re.sub("|".join(_JAVA_DATE_FIELDS), lambda m: _JAVA_DATE_FIELDS[m[0]], bare) or None
