"""Numbers as people write them: 1234.5, 1.234,5, 1 234,5, (17), $1.5M, 12 kg."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.compiled import frozen, kernel
from distdt.data.reading.arrays import PROBE, some, translated

_SWAPPED_MARKS = bytes.maketrans(b",.", b".,")
_ZERO, _NINE = b"09"
_EXPONENT = r"(?:[eE][-+]?\d{1,3})?"
_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}"
_UNSIGNED = {
    ".": rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[,' ]\d{{3}})+|{_LAKHS})(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[.' ]\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}",
}
_GROUPED = re.compile(f"[-+]?{_UNSIGNED[',']}")
_CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|Rs\.?)"
)
_POWERS = {"k": 3, "m": 6, "mn": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "t": 12}
_SCALE = f"(?i:{'|'.join(_POWERS)})"
# Python's `re` and Arrow both read this.
_QUANTITY = (
    rf"^(?P<sign>[-+]?)(?P<before>{_CURRENCY}?) *(?P<later_sign>[-+]?)"
    r"(?P<number>[\d.,](?:[\d.,' ]*[\d.])?(?:[eE][-+]?\d+)?|(?i:inf(?:inity)?))"
    r"(?P<after> ?[A-Za-zµμłΩ/²³%°$€£¥₹₩₽₺]*(?: [A-Z$€£¥₹₩₽₺]{1,3})?)$"
)
_SCALED_MONEY = re.compile(rf" ?({_SCALE}) ?({_CURRENCY}?)")
_UNIT = re.compile(rf" ?(?:%|°[CF]?|{_CURRENCY})| [A-Za-zµμłΩ/²³]+|")
_ATTACHED_UNIT = re.compile(r"(?!(?i:st|nd|rd|th)$)[A-Za-zµμΩ/²³]{1,5}")


class NumberForm(NamedTuple):
    """How one number is written."""

    unit: str = ""
    marks: str = ".,"  # the decimal marks under which it is a number
    has_mark: bool = False  # so that two marks give two numbers
    is_padded: bool = False  # with a leading zero
    may_be_code: bool = False  # 12kg is a quantity, but 12A is a seat


@lru_cache(maxsize=1 << 12)
def number_form(text: str) -> NumberForm | None:
    """For text with plain signs. Only the first digit matters, and only whether it is 0."""
    parts = re.match(_QUANTITY, text, re.ASCII)
    if parts is None or (parts["sign"] and parts["later_sign"]):
        return None
    number, suffix = parts["number"], _suffix(parts["before"], parts["after"])
    marks = "".join(
        mark for mark in ".," if number.isalpha() or re.fullmatch(_UNSIGNED[mark], number)
    )
    if suffix is None or not marks or (suffix.power and "e" in number.lower()):
        return None
    is_padded = bool(re.match(r"0\d", text))
    return NumberForm(suffix.unit, marks, bool({*".,"} & {*number}), is_padded, suffix.may_be_code)


class _Suffix(NamedTuple):
    unit: str
    power: int = 0  # of ten
    may_be_code: bool = False


def _suffix(currency: str, after: str) -> _Suffix | None:
    money = _SCALED_MONEY.fullmatch(after)
    if money and bool(currency) != bool(money[2]):
        return _Suffix(currency or money[2], _POWERS[money[1].lower()])
    if _UNIT.fullmatch(after):
        return _Suffix(re.sub(r"(?<=[a-z]{3})s$", "", (currency + after).strip()))  # 2 years
    if after in ("k", "K", "M"):  # but 5m is a length, and 5B a size
        return _Suffix("", _POWERS[after.lower()], True)
    return _Suffix(currency + after, 0, True) if _ATTACHED_UNIT.fullmatch(after) else None


def parse_numbers(values: pa.Array, mark: str) -> pa.Array:
    """The nearest floats, for values that all have a form with this decimal mark."""
    sign, before, later_sign, number, after = pc.extract_regex(values, _QUANTITY).flatten()
    affixes = pc.binary_join_element_wise(before, after, "|").dictionary_encode()
    suffixes = [_suffix(*pair.split("|")) for pair in affixes.dictionary.to_pylist()]
    powers = pa.array([f"e{it.power}" if it and it.power else "" for it in suffixes], pa.string())
    number = pc.replace_substring_regex(number, "[,' ]" if mark == "." else "[.' ]", "")
    parts = sign, later_sign, pc.replace_substring(number, ",", "."), powers.take(affixes.indices)
    return pc.binary_join_element_wise(*parts, "").cast(pa.float64())


def with_plain_signs(values: pa.Array) -> pa.Array:
    if not some(pc.match_substring_regex(values, r"\x{2212}|[-)]$")):
        return values
    values = pc.replace_substring(values, "\N{MINUS SIGN}", "-")
    # Excel's accounting format writes $ (300.00), and $ - for nothing.
    values = pc.replace_substring_regex(values, rf"^({_CURRENCY}) *\((.*\d)\)$", r"-\1\2")
    values = pc.replace_substring_regex(values, rf"^({_CURRENCY}) *-$", r"\1 0")
    return pc.replace_substring_regex(values, r"^\((.*\d.*)\)$|^([\d.,' ]*\d)-$", r"-\1\2")


def with_marks_swapped(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each comma a point, and each point a comma."""
    return translated(values, _SWAPPED_MARKS)


def may_group_thousands(values: pa.Array, floats: pa.Array) -> bool:
    """Whether plain numbers could also be read with a point between thousands."""
    head = zip(values[:PROBE], floats[:PROBE], strict=True)
    if not all(_GROUPED.fullmatch(text.as_py()) for text, number in head if number.is_valid):
        return False
    return some(pc.match_substring(values, "."))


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
