"""Give categories their canonical text, order and codes."""

from collections.abc import Collection, Iterable
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from distdt.compiled import frozen, kernel
from distdt.data.columns import Factor

_TEXT_TYPES = {str, type(None)}
_BOOLEANS = {"false", "true", None}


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
    return str(value)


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
    """Each cell's place in `categories`. One that is not there gets -1, wrapped if unsigned."""
    texts = texts_of(factor.values)
    if texts == categories and None not in texts[-1:]:
        return factor.indices.astype(dtype)
    texts = [*texts, None]
    places = {text: place for place, text in enumerate(categories)}
    if places.keys() <= _BOOLEANS:
        # Programs write booleans as true, True or TRUE.
        texts = [text if text in places else text and text.lower() for text in texts]
    mapping: np.ndarray = np.array([places.get(text, -1) for text in texts]).astype(dtype)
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
