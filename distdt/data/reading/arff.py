"""Weka's ARFF, which declares the type of each column.

The rules are those of Weka's own reader: commas and spaces both part tokens, either quote holds
one with backslash escapes, and % starts a comment.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading import limits
from distdt.data.reading.arrays import cast, flags_of
from distdt.data.reading.dates import ISO, TIMESTAMP, Dates, first_year_of
from distdt.data.reading.declared import declared_cells
from distdt.data.reading.delimited import decode
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.sheet import Cells
from distdt.errors import InputError
from distdt.text import counted, quoted

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}'"]|[^\x00- ,%{}'"]+""")
_SPECIAL = re.compile(r"""[%{}'"]|[^\t -~]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC_TYPES = ("numeric", "real", "integer")
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p", "mm": "%M", "ss": "%S",
    "SSS": "%f", "'T'": "T", "'Z'": "Z", "XXX": "%z", "Z": "%z", "EEE": "%a",
}  # fmt: skip

_Token = str | None  # None is a missing cell that a sparse row left out
_Lines = Iterator[tuple[int, list[str]]]


class _Attribute(NamedTuple):
    name: str
    type: str  # numeric, nominal, string, date or relational
    details: list[str]  # the nominal values, or the date's pattern

    @property
    def zero(self) -> _Token:
        """What a sparse row means by leaving it out, quoted as a file would have it."""
        if self.type == "numeric":
            return "'0'"
        if self.type != "nominal" or not self.details:
            return None
        return "'" + re.sub(r"(['\\])", r"\\\1", self.details[0]) + "'"


def read_arff(data: bytes, options: ReadOptions) -> Cells:
    lines = _lines(decode(data, options.encoding))
    attributes = _read_header(lines)
    width, zeros = len(attributes), [it.zero for it in attributes]
    tokens: list[_Token] = []
    line_numbers: list[int] = []
    weights: list[str] = []
    for number, row in lines:
        weight = "1"
        if row[-3:-2] == ["{"] and row[-1] == "}" and len(row) > 3:
            row, weight = row[:-3], row[-2]
        if row[0] == "{":
            limits.check_extent(len(weights) + 1, width, len(data))
            tokens += _spread(row, zeros, number)
        elif len(row) == width:
            tokens += row
        else:
            raise _invalid(number, f"has {counted(len(row), 'value')} for {width:,} attributes")
        line_numbers.append(number)
        weights.append(weight)

    flat = pa.array(tokens, pa.string())
    columns = [
        _column(it, flat.take(np.arange(place, len(flat), width)), line_numbers, options)
        for place, it in enumerate(attributes)
    ]
    cells = declared_cells(pa.table(columns, [it.name for it in attributes]))
    if set(weights) - {"1"}:
        weight_attribute = _Attribute("weight", "numeric", [])
        cells.weights = _column(weight_attribute, pa.array(weights), line_numbers, options)
    return cells


def _lines(text: str) -> _Lines:
    """The tokens of each line that has any, still in their quotes."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        tokens = _TOKEN.findall(line) if _SPECIAL.search(line) else line.replace(",", " ").split()
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if "'" in tokens or '"' in tokens:
            raise _invalid(number, "has a quote that is never closed")
        if tokens:
            yield number, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _read_header(lines: _Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    depth = 0  # of relational attributes, whose own attributes are no columns
    for number, (keyword, *rest) in lines:
        keyword = keyword.lower()
        if keyword == "@data" and attributes:
            limits.check_columns(len(attributes))
            return attributes
        if keyword == "@attribute" and len(rest) > 1:
            attribute = _attribute(rest, number)
            attributes += [] if depth else [attribute]
            depth += attribute.type == "relational"
        elif keyword == "@end" and depth:
            depth -= 1
        elif keyword != "@relation":
            raise _invalid(number, "should be @relation, @attribute NAME TYPE or @data")
    raise InputError("The file is not valid ARFF: it has no line @data.")


def _attribute(tokens: list[str], number: int) -> _Attribute:
    name, kind, rest = _unquoted(tokens[0]), tokens[1].lower(), tokens[2:]
    if kind == "{" and "}" in rest:
        return _Attribute(name, "nominal", list(map(_unquoted, rest[: rest.index("}")])))
    if kind in _NUMERIC_TYPES:  # a range or a weight may follow, which says nothing of the cells
        return _Attribute(name, "numeric", [])
    if kind in ("string", "relational"):
        return _Attribute(name, kind, [])
    if kind == "date":
        return _Attribute(name, kind, [_unquoted(token) for token in rest[:1] if token != "{"])
    raise _invalid(number, f"gives {quoted(name)} no known type")


def _spread(row: list[str], zeros: list[_Token], number: int) -> list[_Token]:
    places, values = row[1:-1:2], row[2:-1:2]
    if row[-1] != "}" or len(places) != len(values):
        raise _invalid(number, "is not a sparse row such as {0 a, 3 b}")
    full = zeros.copy()
    for place, value in zip(places, values, strict=True):
        if not re.fullmatch(r"[0-9]{1,9}", place) or int(place) >= len(full):
            raise _invalid(number, f"has no attribute number {quoted(place)}")
        full[int(place)] = value
    return full


def _column(
    attribute: _Attribute, tokens: pa.Array, line_numbers: list[int], options: ReadOptions
) -> pa.Array:
    if attribute.type == "relational":
        return pa.ListArray.from_arrays(np.arange(len(tokens) + 1, dtype=np.int32), tokens)
    tokens = pc.if_else(pc.equal(tokens, "?"), None, tokens)
    if attribute.type == "numeric" and (numbers := cast(tokens, pa.float64())) is not None:
        return numbers
    encoded = tokens.dictionary_encode()
    values = pa.array(list(map(_unquoted, encoded.dictionary.to_pylist())), pa.string())
    limits.check_cells(attribute.name, values)
    typed, is_wrong, expected = _typed(attribute, values, options)
    for place in np.flatnonzero(is_wrong)[:1].tolist():
        line = line_numbers[pc.index(encoded.indices, place).as_py()]
        found = f"{quoted(values[place].as_py())} for {quoted(attribute.name)}"
        raise _invalid(line, f"has {found}, which is not {expected}")
    column = typed.take(encoded.indices)
    return column.dictionary_encode() if attribute.type == "nominal" else column


def _typed(
    attribute: _Attribute, values: pa.Array, options: ReadOptions
) -> tuple[pa.Array, np.ndarray, str]:
    """Also which values do not fit the type, and what they should have been."""
    if attribute.type == "numeric":
        is_number = pc.match_substring_regex(values, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
        numbers = pc.if_else(is_number, values, None).cast(pa.float64())
        return numbers, ~flags_of(is_number), "a number"
    if attribute.type == "date":
        date_format = options.date_format or _strptime_pattern(next(iter(attribute.details), ""))
        dates = Dates(values, [date_format])
        years = {year for form in dates.forms([date_format])[0] for year in form.short_years} - {-1}
        first_year = options.first_year or (first_year_of(years) if years else 0)
        if first_year is None:
            raise InputError(f"The years of {quoted(attribute.name)} need --first-year.")
        moments = dates.read(date_format, first_year)
        return pa.array(moments, TIMESTAMP), np.isnat(moments), f"a date like {date_format}"
    is_declared = flags_of(pc.is_in(values, pa.array(attribute.details, pa.string())))
    return values, ~is_declared & (attribute.type == "nominal"), "among its declared values"


def _strptime_pattern(java_pattern: str) -> str:
    fields = "|".join(_JAVA_DATE_FIELDS)
    return re.sub(fields, lambda found: _JAVA_DATE_FIELDS[found[0]], java_pattern) or ISO


def _invalid(line: int, fault: str) -> InputError:
    return InputError(f"The file is not valid ARFF: line {line:,} {fault}.")
