"""Give categories their canonical text, order and codes."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from distdt.compiled import frozen, kernel
from distdt.data.columns import Factor

_BOOLEANS = {"false", "true", None}


def text_of(value: Any) -> str | None:
    """How a category is stored and matched. None is missing."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


def in_order(values: Iterable[Any]) -> list[Any]:
    """One of each category: numbers by value, then text by code point, then None for missing."""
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
    seen[-1] = len(factor.indices) and factor.indices.min() < 0
    _mark_seen(_readable(factor.indices), seen)
    return [value for value, occurs in zip([*factor.values, None], seen, strict=True) if occurs]


def codes_of(factor: Factor, categories: Sequence[str | None], dtype: type) -> np.ndarray:
    """Each cell's place in `categories`. One that is not there gets -1, wrapped if unsigned."""
    places = {text: place for place, text in enumerate(categories)}
    texts = [*map(text_of, factor.values), None]
    if places.keys() <= _BOOLEANS:
        # Programs write booleans as true, True or TRUE.
        texts = [text and text.lower() for text in texts]
    if texts[:-1] == categories and factor.indices.min(initial=0) >= 0:
        return factor.indices.astype(dtype)
    mapping = np.array([places.get(text, -1) for text in texts]).astype(dtype)
    codes: np.ndarray = np.empty(len(factor.indices), dtype)
    _look_up(_readable(factor.indices), mapping, codes)
    return codes


def _readable(indices: np.ndarray) -> np.ndarray:
    return frozen(np.ascontiguousarray(indices))


@kernel(allocates=False)
def _mark_seen(indices: np.ndarray, seen: np.ndarray) -> None:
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
