"""The *form* of a cell is all that its text says about how to read it.

A column's cells have few forms, however many they are, so its kind is decided from a `Census` of
them. Forms are found from *shapes*, in which every digit is a 9, so Python sees each only once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.arrays import flags_of, some, translated
from distdt.data.reading.clocks import parse_clocks
from distdt.data.reading.dates import DateForm, Dates, formats_for
from distdt.data.reading.numbers import NumberForm, number_form

EXAMPLES = 13  # kept of each form; no rule tells more distinct values than this apart

_NINES = bytes.maketrans(b"012345678", b"9" * 9)
# Quickly rules out names, addresses and ids, which have as many shapes as values.
_PROMISING = r"^\D{0,22}9[^A-Za-z]{0,60}(?:[A-Za-z]{1,12}[^A-Za-z]{0,40}){0,4}$|^[-+]?(?i:inf)"


class Form(NamedTuple):
    """A cell may have two readings, as 20240131 does; a word has none."""

    number: NumberForm | None = None
    date: DateForm | None = None
    is_time: bool = False
    n_fields: int = 0  # 2 or 3 for a duration


WORD = Form()


class FormCount(NamedTuple):
    n_rows: int
    examples: list[str]  # the first distinct values


Census = dict[Form, FormCount]


def census_of(
    values: pa.Array, signed: pa.Array, n_rows: np.ndarray, given: Sequence[str]
) -> Census:
    """Of a column's distinct values, each in so many rows. Null is a missing cell.

    `signed` holds the same values with plain signs. `given` are date formats to try as well.
    """
    forms, places = _forms_of(values, signed, given)
    places = np.where(flags_of(values.is_valid()) & (n_rows > 0), places, len(forms))
    order = np.argsort(places, kind="stable")
    starts = np.searchsorted(places[order], np.arange(len(forms) + 1))
    census: Census = {}
    for place in np.flatnonzero(np.diff(starts)).tolist():
        members = order[starts[place] : starts[place + 1]]
        examples = values.take(members[: 4 * EXAMPLES]).unique()[:EXAMPLES].to_pylist()
        census[forms[place]] = FormCount(int(n_rows[members].sum()), examples)
    return census


def merged_census(first: Census, second: Census) -> Census:
    """Of one column's cells followed by another's."""
    merged = dict(first)
    for form, (n_rows, examples) in second.items():
        before = merged.get(form, FormCount(0, []))
        distinct = list(dict.fromkeys(before.examples + examples))
        merged[form] = FormCount(before.n_rows + n_rows, distinct[:EXAMPLES])
    return merged


def _forms_of(
    values: pa.Array, signed: pa.Array, given: Sequence[str]
) -> tuple[list[Form], np.ndarray]:
    shapes = translated(signed, _NINES).fill_null("").dictionary_encode()
    is_promising = flags_of(pc.match_substring_regex(shapes.dictionary, _PROMISING))
    if not (is_promising.any() or given):
        return [WORD], np.zeros(len(values), np.int64)
    texts = shapes.dictionary.filter(is_promising).to_pylist()
    shape_of = (np.cumsum(is_promising) * is_promising)[shapes.indices.to_numpy()]

    by_shape = [
        None,
        None,
        *(number_form(t.replace("9", first, 1)) for t in texts for first in "90"),
    ]
    numbers = {form: place for place, form in enumerate(dict.fromkeys(by_shape))}
    starts_with_zero = flags_of(pc.match_substring_regex(signed, r"^\D*0"))
    number_of = np.array([numbers[form] for form in by_shape])[2 * shape_of + starts_with_zero]

    dates: list[DateForm | None] = [None]
    date_of = np.zeros(len(values), np.int64)
    shaped = [(), *map(formats_for, texts)]
    if formats := dict.fromkeys([*given, *(form for some_ in shaped for form in some_)]):
        found, places = Dates(values, given).forms(formats)
        is_shaped = np.array(list(map(bool, shaped)))[shape_of]
        is_date = is_shaped | np.array([bool(form.formats) for form in found])[places]
        dates, date_of = [None, *found], (places + 1) * is_date

    clock_of = np.zeros(len(values), np.int64)
    if some(pc.match_substring_regex(shapes.dictionary, r"^9+(?::|[.9]* ?[AaPp]\.?[Mm])")):
        times, durations = parse_clocks(values)
        n_fields = 1 + pc.count_substring(values, ":").fill_null(0).to_numpy()
        clock_of = (times >= 0) + 2 * n_fields * (durations >= 0)

    keys = (date_of * len(numbers) + number_of) * 8 + clock_of
    _, examples, places = np.unique(keys, return_index=True, return_inverse=True)
    number_forms = list(numbers)
    forms = [
        Form(
            number_forms[number_of[n]],
            dates[date_of[n]],
            bool(clock_of[n] & 1),
            int(clock_of[n] // 2),
        )
        for n in examples.tolist()
    ]
    return forms, places
