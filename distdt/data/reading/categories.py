"""Text as categories: tidied, matched to a model's spellings, and checked for near-duplicates."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.numbers import MISSING_NUMBERS, cast, every, without

MISSING_TEXT = ("", "?")
_BOOLEANS = ("true", "false")
_WHOLE_WITH_POINT = r"^(-?\d+)\.0*$"


def tidied(values: pa.Array) -> pa.Array:
    """Trim, and remove the differences that no reader can see."""
    if not every(pc.string_is_ascii(values)):
        values = pc.utf8_normalize(values, "NFC")
        values = pc.replace_substring_regex(values, r"[\x{A0}\x{202F}\x{2009}]", " ")
    return pc.utf8_trim_whitespace(values)


def with_one_boolean_spelling(values: pa.Array) -> pa.Array:
    lower = pc.ascii_lower(values)
    return lower if every(pc.is_in(lower.drop_null(), pa.array(_BOOLEANS))) else values


def as_typed(values: pa.Array) -> pa.Array:
    """Integers where that loses nothing of how they were typed, so that 2 sorts before 10."""
    present = without(values, MISSING_NUMBERS)
    if len(present) - present.null_count < 2 or cast(present, pa.float64()) is None:
        return values
    whole = cast(present, pa.int64())
    return whole if whole is not None and whole.cast(pa.string()).equals(present) else present


def encoded_text(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """Text of any Arrow type as one dictionary array of strings."""
    encoded = column.dictionary_encode().combine_chunks()
    values = encoded.dictionary.cast(pa.string())
    return pa.DictionaryArray.from_arrays(encoded.indices, values, safe=False)


def dictionary_column(values: pa.Array, codes: pa.Array) -> pa.DictionaryArray:
    """`values[codes]`, although tidying may have left repeats and nulls among the values."""
    distinct = values.dictionary_encode()
    if len(distinct.dictionary) < len(values):
        codes = distinct.indices.take(codes)
    return pa.DictionaryArray.from_arrays(codes, distinct.dictionary, safe=False)


def in_known_spelling(raw: pa.Array, values: pa.Array, known: pa.Array) -> pa.Array:
    """Spell cells as a model does, which may have met `True`, `2` or `NA` in another format.

    `raw` holds the cells as they stand, and `values` the same cells tidied.
    """
    known = known.drop_null().cast(pa.string())
    is_known = pc.is_in(raw, known)
    if every(is_known):
        return raw
    alike = known.take(pc.index_in(_spelling_key(values), _spelling_key(tidied(known))))
    alike = pc.if_else(pc.is_in(values, known), values, alike)
    return pc.if_else(is_known, raw, pc.coalesce(alike, without(values, MISSING_NUMBERS)))


def _spelling_key(values: pa.Array) -> pa.Array:
    lower = pc.ascii_lower(values)
    whole = pc.replace_substring_regex(values, _WHOLE_WITH_POINT, r"\1")
    return pc.if_else(pc.is_in(lower, pa.array(_BOOLEANS)), lower, whole)


def look_alikes(values: list[str]) -> tuple[str, str] | None:
    """Two distinct values that differ only in case, width, spacing or a final point."""
    seen: dict[str, str] = {}
    for value in values:
        key = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
        key = re.sub(_WHOLE_WITH_POINT, r"\1", key).rstrip(".\0")
        if seen.setdefault(key, value) != value:
            return seen[key], value
    return None
