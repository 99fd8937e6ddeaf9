"""Numbers as people write them: 1234.5, 1.234,5, 1 234,5, (17), $12, 12 kg."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.compiled import frozen, kernel
from distdt.data.markers import MARKERS

MISSING_NUMBERS = pa.array(MARKERS)

PROBE = 64
"""A conversion is tried on this many cells first: Arrow is slow to fail on a long column."""

_SWAPPED_MARKS = bytes.maketrans(b",.", b".,")
_ZERO, _NINE = b"09"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_UNSIGNED = {
    ".": rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[,' ]\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[.' ]\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}",
}
_NUMBER = {mark: rf"^[-+]?(?:{digits}|(?i:inf|infinity))$" for mark, digits in _UNSIGNED.items()}
_EITHER = f"(?:{_UNSIGNED['.']}|{_UNSIGNED[',']})"
_GROUPED = re.compile(f"[-+]?{_UNSIGNED[',']}")
_CURRENCY = "[$€£¥₹]"
_UNIT = rf"(?: ?(?:%|°[CF]?|{_CURRENCY})| [A-Za-zµΩ/²³]+)"
_WITH_UNIT = (
    rf"^(?P<sign>[-+]?)(?P<before>{_CURRENCY}?) ?(?P<number>[-+]?{_EITHER})(?P<after>{_UNIT}?)$"
)
_QUANTITY = rf"^[-+]?{_CURRENCY}? ?[-+]?{_EITHER}{_UNIT}?$"


class AmbiguousNumberError(Exception):
    """The value at this index is a different number under each decimal mark."""


def every(flags: pa.Array) -> bool:
    return pc.all(flags, min_count=0).as_py()


def some(flags: pa.Array) -> bool:
    return pc.any(flags, min_count=0).as_py()


def without(values: pa.Array, markers: pa.Array) -> pa.Array:
    """`values`, null wherever it holds one of the `markers`."""
    is_marker = pc.is_in(values, markers)
    return pc.if_else(is_marker, None, values) if some(is_marker) else values


def cast(values: pa.Array, to: pa.DataType) -> pa.Array | None:
    try:
        if len(values) > 4 * PROBE:
            values[:PROBE].cast(to)
        return values.cast(to)
    except pa.ArrowInvalid:
        return None


def has_leading_zero(values: pa.Array | pa.ChunkedArray) -> bool:
    """Whether any value starts with a zero and a digit."""
    for chunk in getattr(values, "chunks", [values]):
        chunk = chunk.drop_null() if chunk.null_count else chunk
        _, offsets, text = chunk.buffers()
        if text:
            starts = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
            if _has_leading_zero(frozen(starts), frozen(np.frombuffer(text, np.uint8))):
                return True
    return False


@kernel(allocates=False)
def _has_leading_zero(starts: np.ndarray, text: np.ndarray) -> bool:
    found = False
    for cell in range(len(starts) - 1):
        if starts[cell + 1] - starts[cell] > 1:
            first, second = text[np.uint32(starts[cell])], text[np.uint32(starts[cell] + 1)]
            found |= (first == _ZERO) & (second >= _ZERO) & (second <= _NINE)
    return found


def with_marks_swapped(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each comma a point, and each point a comma."""
    chunks = []
    for chunk in filter(len, values.chunks):
        *layout, text = chunk.buffers()
        buffers = [*layout, pa.py_buffer(bytes(text or b"").translate(_SWAPPED_MARKS))]
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset))
    return pa.chunked_array(chunks, values.type)


def starts_as_number(values: pa.Array) -> pa.Array:
    """A test that every quantity passes, and that is far cheaper to set up than the full one."""
    return pc.match_substring_regex(values, rf"^(?:[-+\x{{2212}}(., ]|{_CURRENCY})*\d")


def may_group_thousands(values: pa.Array, floats: pa.Array) -> bool:
    """Whether plain numbers could also be read with a point between thousands."""
    head = zip(values[:PROBE], floats[:PROBE], strict=True)
    if not all(_GROUPED.fullmatch(text.as_py()) for text, number in head if number.is_valid):
        return False
    return some(pc.match_substring(values, "."))


def is_number(values: pa.Array, mark: str) -> pa.Array:
    return pc.match_substring_regex(values, _NUMBER[mark])


def is_quantity(values: pa.Array) -> pa.Array:
    """Whether each value is a number under either mark, with or without a unit."""
    return pc.match_substring_regex(values, _QUANTITY)


def proven_marks(values: pa.Array) -> set[str]:
    """The decimal marks that some value needs in order to be a number."""
    point, comma = is_number(values, "."), is_number(values, ",")
    proofs = {".": pc.and_not(point, comma), ",": pc.and_not(comma, point)}
    return {mark for mark, proof in proofs.items() if some(proof)}


def with_plain_signs(values: pa.Array) -> pa.Array:
    if not some(pc.match_substring_regex(values, r"\x{2212}|[-)]$")):
        return values
    values = pc.replace_substring(values, "\N{MINUS SIGN}", "-")
    return pc.replace_substring_regex(values, r"^\((.*\d.*)\)$|^([\d.,' ]*\d)-$", r"-\1\2")


def split_unit(values: pa.Array) -> tuple[pa.Array, str]:
    """The values without a unit that every one of them carries, and that unit."""
    if every(pc.or_(is_number(values[:PROBE], "."), is_number(values[:PROBE], ","))):
        return values, ""
    parts = pc.extract_regex(values, _WITH_UNIT)
    if parts.null_count > values.null_count:
        return values, ""
    sign, before, number, after = parts.flatten()
    units = pc.unique(pc.binary_join_element_wise(before, after, "")).drop_null()
    if len(units) != 1:
        return values, ""
    return pc.binary_join_element_wise(sign, number, ""), units[0].as_py().strip()


def parse_numbers(
    values: pa.Array, marks: str, settle: Callable[[], str | None]
) -> tuple[pa.Array, str] | None:
    """The values as floats and their decimal mark, or None if none of `marks` fits them all.

    `settle` is asked for the mark when both fit and they give different numbers.
    """
    likely = [mark for mark in marks if every(is_number(values[:PROBE], mark))]
    fitting = [mark for mark in likely if every(is_number(values, mark))]
    if not fitting:
        return None
    mark = fitting[0]
    if len(fitting) > 1 and some(marked := pc.match_substring_regex(values, "[.,]")):
        if (settled := settle()) is None:
            raise AmbiguousNumberError(pc.index(marked, True).as_py())
        mark = settled
    plain = pc.replace_substring_regex(values, "[,' ]" if mark == "." else "[.' ]", "")
    return pc.replace_substring(plain, ",", ".").cast(pa.float64()), mark
