"""What makes two values one category, and the text, order and codes of categories.

A category is stored as text. Texts that differ stay apart in training, as the versions 1.1 and
1.10 must. A later value matches the category with its text or, failing that, the only one with
its *meaning*: what is left of a value when the type or the file that carried it is forgotten.
"""

import re
import unicodedata
from ast import literal_eval
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from distdt.compiled import frozen, kernel
from distdt.data.columns import Factor
from distdt.data.markers import MARKERS
from distdt.text import quoted

BOOLEANS = ("false", "true")
UNSEEN = -1  # the code of a value that is none of the categories

_TEXT_TYPES = {str, type(None)}
_NUMERAL = re.compile(r"[-+]?(?!0\d)(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d\d?)?", re.ASCII)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_BYTES = re.compile(r"""b('.*'|".*")""")
_FLOAT32_DIGITS = 9


def text_of(value: Any) -> str | None:
    """How a category is stored and matched. None is missing."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if value is None or value != value:
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    if isinstance(value, Decimal):
        return _shortest(value)
    return str(value)


@lru_cache(maxsize=1 << 17)
def meaning_of(text: str) -> str:
    """The same for 7, 7.00 and 7e0; for TRUE and 1; for a day and its midnight. 007 is not 7."""
    if _BYTES.fullmatch(text):
        with suppress(ValueError, SyntaxError, AttributeError):
            text = literal_eval(text).decode()
    text = re.sub("[\xa0\u202f\u2009]", " ", unicodedata.normalize("NFC", text)).strip()
    if text.lower() in BOOLEANS:
        return str(BOOLEANS.index(text.lower()))
    if _NUMERAL.fullmatch(text):
        number = float(text)
        is_long = number % 1 and len(text) > _FLOAT32_DIGITS
        if is_long and float(np.float32(number)) == number:  # a float32 that was widened
            text = str(np.float32(number))
        return _shortest(Decimal(text))
    if _ISO_DAY.match(text):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(text)
            return str(moment.astimezone(UTC) if moment.tzinfo else moment).removesuffix(
                " 00:00:00"
            )
    return text


def _shortest(number: Decimal) -> str:
    return without_trailing_zeros(f"{number:f}") if number else "0"


def without_trailing_zeros(digits: str) -> str:
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def places_in(categories: Sequence[str | None], texts: Sequence[str | None]) -> list[int]:
    """The category that each text matches, or UNSEEN. NA is missing, unless it is a category."""
    places = {text: place for place, text in enumerate(categories)}
    if unknown := [text for text in texts if text is not None and text not in places]:
        by_meaning: dict[str, int] = {}
        for text, place in places.items():
            if text is not None:
                by_meaning[meaning_of(text)] = UNSEEN if meaning_of(text) in by_meaning else place
        by_meaning = dict.fromkeys(MARKERS, places.get(None, UNSEEN)) | by_meaning
        places |= {text: by_meaning.get(meaning_of(text), UNSEEN) for text in unknown}
    return [places.get(text, UNSEEN) for text in texts]


def with_one_boolean_spelling(values: list[Any]) -> list[Any]:
    """Programs write booleans as true, True or TRUE."""
    if all(value is None or str(value).lower() in BOOLEANS for value in values):
        return [value if value is None else str(value).lower() for value in values]
    return values


def look_alike_note(name: str, values: Iterable[str]) -> str | None:
    """Point out two values that differ only in case, width, spacing or a final point."""
    seen: dict[str, str] = {}
    for value in values:
        key = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
        key = re.sub(r"^(-?\d+)\.0*$", r"\1", key).rstrip(".\0")
        if seen.setdefault(key, value) != value:
            pair = f"{quoted(seen[key])} and {quoted(value)}"
            return f"Column {quoted(name)} has both {pair}; they count as two values."
    return None


def texts_of(values: list[Any]) -> list[str | None]:
    return values if _are_text(values) else [text_of(value) for value in values]


def _are_text(values: Iterable[Any]) -> bool:
    return set(map(type, values)) <= _TEXT_TYPES


def in_order(values: Collection[Any]) -> list[Any]:
    """One of each category: numbers by value, then text by code point, then None for missing."""
    if _are_text(values):
        texts = dict.fromkeys(values, True)  # unlike a set, it keeps an order that is already right
        has_missing = texts.pop(None, False)
        return sorted(texts) + [None] * has_missing
    if set(map(type, values)) == {int}:
        return sorted(set(values))
    distinct = {text_of(value): value for value in values}
    missing = [None] if None in distinct else []
    distinct.pop(None, None)
    ordered = sorted(
        (0, value, text) if isinstance(value, Real) else (1, 0, text)
        for text, value in distinct.items()
    )
    return [distinct[text] for _, _, text in ordered] + missing


def values_present(factor: Factor) -> list[Any]:
    """The values that occur, with None if a cell is missing."""
    seen = np.zeros(len(factor.values) + 1, bool)
    _mark_seen(_readable(factor.indices), seen)
    return list(compress([*factor.values, None], seen.tolist()))


def codes_of(factor: Factor, categories: list[Any], dtype: type) -> np.ndarray:
    """Each cell's place in `categories`. UNSEEN wraps around if the type is unsigned."""
    texts = texts_of(factor.values)
    if texts == categories and None not in texts[-1:]:
        return factor.indices.astype(dtype)
    mapping: np.ndarray = np.array(places_in(categories, [*texts, None])).astype(dtype)
    codes: np.ndarray = np.empty(len(factor.indices), dtype)
    _look_up(_readable(factor.indices), mapping, codes)
    return codes


def _readable(indices: np.ndarray) -> np.ndarray:
    return frozen(np.ascontiguousarray(indices))


@kernel(allocates=False)
def _mark_seen(indices: np.ndarray, seen: np.ndarray) -> None:
    """The last of `seen` is for missing cells."""
    signs = indices.dtype.type(0)
    for place in range(len(indices)):
        signs = indices.dtype.type(signs | indices[place])
    seen[-1] = signs < 0
    unseen = len(seen) - 1
    for index in indices:
        if index >= 0 and not seen[index]:
            seen[index] = True
            unseen -= 1
            if unseen == 0:
                break


@kernel(allocates=False)
def _look_up(indices: np.ndarray, mapping: np.ndarray, codes: np.ndarray) -> None:
    for row in range(len(indices)):
        codes[row] = mapping[indices[row]]
