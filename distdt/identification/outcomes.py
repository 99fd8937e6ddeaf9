"""Turn columns of any type into outcome codes, and name the outcomes."""

import numpy as np

from distdt.data.categories import text_of
from distdt.data.columns import Columns, Factor
from distdt.errors import InputError
from distdt.identification.cells import CODE, MAX_OUTCOMES, UNKNOWN

BITS = ("0", "1")
_PAIRS = (BITS, ("no", "yes"), ("false", "true"))
_TRUTH = {word: code for pair in _PAIRS for code, word in enumerate(pair)}
_TRUTH |= {"0.0": 0, "1.0": 1}

_ALWAYS_UNKNOWN = {"", "?"}
# Among words these could be outcomes, so they mean unknown only among numbers or yes and no.
_OFTEN_UNKNOWN = {"u", "unknown", "na", "n/a", "nan", "null"}


def encode_outcomes(columns: Columns) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """The (items, tests) codes, and for each test its outcomes in code order."""
    by_test = np.empty((len(columns.names), columns.n_rows), CODE)
    outcomes = []
    for test, name in enumerate(columns.names):
        factor = columns.read(test, categorical=True)
        assert isinstance(factor, Factor)
        codes, names = _code_values([*map(text_of, factor.values), None])
        if len(names) > MAX_OUTCOMES:
            raise InputError(
                f"Test {name!r} has {len(names):,} outcomes, and the limit is {MAX_OUTCOMES:,}."
            )
        np.array(codes, CODE).take(factor.indices, out=by_test[test], mode="wrap")
        outcomes.append(names)
    return by_test.T, outcomes


def _code_values(values: list[str | None]) -> tuple[list[int], tuple[str, ...]]:
    texts = [(value or "").strip() for value in values]
    known = set(texts) - _ALWAYS_UNKNOWN
    certain = {text for text in known if text.lower() not in _OFTEN_UNKNOWN}
    if all(text.lower() in _TRUTH for text in certain):
        words = {text.lower() for text in certain}
        pair = next((pair for pair in _PAIRS[::-1] if words.intersection(pair)), BITS)
        return [_TRUTH.get(text.lower(), UNKNOWN) for text in texts], pair
    try:
        names = sorted(certain, key=lambda text: (float(text), text))
    except ValueError:
        names = sorted(known)
    codes = {name: code for code, name in enumerate(names)}
    return [codes.get(text, UNKNOWN) for text in texts], tuple(names)
