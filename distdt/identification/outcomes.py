"""Turn columns of any type into outcome codes, and name the outcomes."""

import re
from decimal import Decimal
from logging import getLogger

import numpy as np

from distdt.data.categories import look_alike_note, text_of
from distdt.data.columns import Columns, Factor
from distdt.data.markers import DASHES, MARKERS
from distdt.errors import InputError
from distdt.identification.cells import CODE, MAX_OUTCOMES, UNKNOWN

BITS = ("0", "1")
_PAIRS = (BITS, ("no", "yes"), ("false", "true"))
_TRUTH = {word: code for pair in _PAIRS for code, word in enumerate(pair)}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_PADDED = re.compile(r"0\d+")

_ALWAYS_UNKNOWN = {"", "?"}
# Among words these could be outcomes, so they mean unknown only among numbers or yes and no.
_OFTEN_UNKNOWN = {"u", "unknown", *map(str.lower, MARKERS)}
# Beside a lone 1 or yes, these are the other outcome.
_MAYBE_NO = {"none", *DASHES}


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
        if names not in _PAIRS and (note := look_alike_note(name, names)):
            getLogger(__name__).info("%s", note)
    return by_test.T, outcomes


def in_one_spelling(values: list[str | None]) -> list[str | None]:
    """Each of a column's values as its shortest spelling there, or None if it is unknown."""
    texts = [(value or "").strip() for value in values]
    meanings = {text: _meaning(text) for text in set(texts) - _ALWAYS_UNKNOWN}
    certain = {meaning for text, meaning in meanings.items() if text.lower() not in _OFTEN_UNKNOWN}
    if all(it in _TRUTH or _NUMBER.fullmatch(str(it)) for it in certain):
        unknown = _OFTEN_UNKNOWN - _MAYBE_NO if len(certain) < 2 else _OFTEN_UNKNOWN
        meanings = {text: it for text, it in meanings.items() if text.lower() not in unknown}
    longest_first = sorted(meanings, key=lambda text: (-len(text), text))
    spellings = {meanings[text]: text for text in longest_first}
    return [spellings[meanings[text]] if text in meanings else None for text in texts]


def _meaning(text: str) -> Decimal | str:
    if _NUMBER.fullmatch(text) and not _PADDED.match(text):  # 007 is not 7
        return Decimal(text)
    return text.lower() if text.lower() in _TRUTH else text


def _code_values(values: list[str | None]) -> tuple[list[int], tuple[str, ...]]:
    texts = in_one_spelling(values)
    words = {text: text.lower().removesuffix(".0") for text in texts if text is not None}
    if all(word in _TRUTH for word in words.values()):
        pair = next((pair for pair in _PAIRS[::-1] if set(pair) & set(words.values())), BITS)
        return [UNKNOWN if text is None else _TRUTH[words[text]] for text in texts], pair
    try:
        names = sorted(words, key=lambda text: (float(text), text))
    except ValueError:
        names = sorted(words)
    codes = {name: code for code, name in enumerate(names)}
    return [UNKNOWN if text is None else codes[text] for text in texts], tuple(names)
