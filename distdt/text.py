"""Users' text and figures, as they may be shown to people."""

import math
import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

# What would break a line, steer a terminal, reverse the text around it, or not be valid XML.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_NAMES_LISTED, _QUOTED_LENGTH = 12, 100
_TRUSTED_DIGITS = 15  # of a float64 that is a sum of many terms


def visible(text: str) -> str:
    """Users' text as typed, but for control characters, which are written as escapes."""
    return _UNSAFE.sub(lambda found: repr(found[0])[1:-1], text)


def clipped(text: str, length: int | None) -> str:
    """Both ends are kept, since long values often differ in only one of them."""
    if length is None or len(text) <= length:
        return text
    return f"{text[: length * 3 // 4]}…{text[-(length // 4) :]}"


def quoted(text: str) -> str:
    """A name or a value for a message."""
    return f"'{visible(clipped(text, _QUOTED_LENGTH))}'"


def listed(names: Sequence[str]) -> str:
    """Names for a message: quoted, and only the first few."""
    return ", ".join(map(quoted, names[:_NAMES_LISTED])) + and_more(len(names) - _NAMES_LISTED)


def and_more(n_left_out: int) -> str:
    """The end of a list that may have been cut short."""
    return f" and {n_left_out:,} more" if n_left_out > 0 else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float, decimals: int = 0) -> str:
    """With more decimals near 0 and 100%, so that rare things stay apart: 99.6%, 99.96%."""
    rest = 100 * min(share, 1 - share)
    if not 0 < rest < 1:
        return f"{100 * share:.{decimals}f}%"
    text = f"{100 * share:.{max(decimals, 1 - math.floor(math.log10(rest)))}f}"
    return f"{text.rstrip('0').rstrip('.')}%"


def fraction(value: float) -> str:
    """To four decimals, but never rounded to 1, which would say that nothing is wrong."""
    return f"{min(value, 0.9999) if value < 1 else value:.4f}"


def at_least(bound: float, digits: int = 12) -> str:
    """A lower bound, which is rounded down so that it stays true."""
    return _rounded(bound, digits, ROUND_FLOOR)


def at_most(bound: float, digits: int = 3) -> str:
    return _rounded(bound, digits, ROUND_CEILING)


def _rounded(value: float, digits: int, rounding: str) -> str:
    number = Decimal(f"{value:.{_TRUSTED_DIGITS}g}")
    if not number.is_finite():
        return str(value)
    last_place = number.adjusted() + 1 - digits
    if number.adjusted() < _TRUSTED_DIGITS:
        last_place = min(last_place, 0)
    return f"{float(number.quantize(Decimal(1).scaleb(last_place), rounding)):,.15g}"
