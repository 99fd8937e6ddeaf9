"""A threshold as people read it. The words put every value on the side that prediction does."""

import math
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

import pyarrow as pa

from distdt.data.notations import LOCAL, OFFSETS, Notation, has_year
from distdt.data.schema import Kind

_EPOCH = datetime(1970, 1, 1)


class Bound(NamedTuple):
    """`x < threshold` is `x {below} {text}`, and its opposite is `x {above} {text}`."""

    text: str
    below: str = "<"
    above: str = ">="


def bound(threshold: float, kind: int, notation: Notation) -> Bound:
    if kind == Kind.TIME:
        return Bound(str(moment_of(threshold).time()).removesuffix(":00"))
    if kind == Kind.DATE:
        return Bound(_date_text(moment_of(threshold), notation))
    text = repr(threshold)
    # The midpoint of 0.2 and 0.4 is 0.30000000000000004, and to be below it is to be <= 0.3.
    if "00000" in text or "99999" in text:
        below = repr(math.nextafter(threshold, -math.inf))
        if len(below) + 4 < len(text):
            return Bound(below.removesuffix(".0"), "<=", ">")
    return Bound(text.removesuffix(".0"))


def moment_of(seconds: float) -> datetime:
    """The first microsecond that is not below so many seconds since 1970."""
    exact = Fraction(seconds) * 10**6
    nearest = round(exact)
    try:
        return _EPOCH + timedelta(
            microseconds=nearest if nearest / 1e6 == seconds else math.ceil(exact)
        )
    except OverflowError:  # Arrow's years go further than Python's
        return datetime.max if seconds > 0 else datetime.min


def _date_text(moment: datetime, notation: Notation) -> str:
    if notation.zone not in ("", LOCAL):
        zone = "UTC" if notation.zone == OFFSETS else notation.zone
        return str(pa.scalar(moment.replace(tzinfo=UTC), pa.timestamp("us", zone)).as_py())
    text = str(moment).removesuffix(":00").removesuffix(" 00:00")
    return text if has_year(notation.date_format) else f"{moment:%d %b}{text[10:]}"
