"""A table and its target become a Dataset.

Each column is encoded in three steps: find its distinct values, *settle* what its codes mean, and
code its cells so. A table in memory takes them at once. A data set of many fragments takes the same
steps, but merges the fragments' values before the second: see `summary`.
"""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from distdt.data import guards
from distdt.data.binning import Bins, BinTable, Sketch, code_type, codes_at, exact_bins
from distdt.data.categories import (
    codes_of,
    in_order,
    texts_of,
    values_present,
    with_one_boolean_spelling,
)
from distdt.data.columns import Columns, Factor, Reals, as_array, convert
from distdt.data.dataset import MAX_WEIGHT, Dataset, Domain
from distdt.data.notations import PLAIN, Notation, with_zone
from distdt.data.schema import MAX_COLUMNS, Kind, Schema
from distdt.data.sparse import encode_sparse, thin_columns
from distdt.errors import InputError

MAX_CLASSES = 10_000

_NO_CODES = np.empty(0, np.uint8)
_NO_BINS = Bins(np.empty(0), np.empty(0), has_missing=True)

Categorical = Collection[str | int] | Literal["all"] | None


class Meaning(NamedTuple):
    """Of one column's codes."""

    values: Bins | list[str | None]
    kind: Kind
    notation: Notation = PLAIN
    reason: str = ""  # why it is left out


def left_out(reason: str) -> Meaning:
    return Meaning(_NO_BINS, Kind.REAL, reason=reason)


def settle_categories(
    name: str, values: list[Any], n_present: int, *, is_kept: bool, is_index: bool = False
) -> Meaning:
    """`values` has None if a cell is missing."""
    n_values = len(values) - (None in values)
    if not n_values:
        return left_out(guards.EMPTY)
    if not is_kept and (reason := guards.reason_against_text(n_values, n_present, is_index)):
        return left_out(reason)
    if len(values) > guards.MAX_VALUES:
        raise InputError(
            f"Column {name!r} has too many categories: the limit is {guards.MAX_VALUES:,}. "
            "If it is a name or an id, drop it."
        )
    return Meaning(texts_of(in_order(with_one_boolean_spelling(values))), Kind.CATEGORICAL)


def settle_bins(name: str, bins: Bins, kind: Kind, notation: Notation) -> Meaning:
    if not len(bins.lows):
        return left_out(guards.EMPTY)
    if bins.lows[0] == -math.inf or bins.highs[-1] == math.inf:
        raise InputError(f"Column {name!r} holds infinity. Make it a number, or missing (NaN).")
    return Meaning(bins, kind, notation)


def codes_in(values: Bins | list[str | None], cells: Reals | Factor) -> np.ndarray:
    """The codes of cells that these values cover. Cells of the other kind must all be missing."""
    if isinstance(cells, Factor) and not isinstance(values, Bins):
        return codes_of(cells, values, code_type(len(values)))
    if isinstance(cells, Reals) and isinstance(values, Bins) and len(values.lows):
        return codes_at(values, *exact_bins(cells.values))
    n_codes = values.n_codes if isinstance(values, Bins) else len(values)
    return np.full(len(cells[0]), n_codes - 1, code_type(n_codes))


def domain_of(
    meanings: Mapping[str, Meaning], classes: list[Any], kept: Collection[str], **more: Any
) -> Domain:
    """`kept` are the columns that the user said were categorical."""
    values, kinds = [it.values for it in meanings.values()], [it.kind for it in meanings.values()]
    categories: list[Any] = [[] if isinstance(it, Bins) else it for it in values]
    notations = {name: it.notation for name, it in meanings.items() if it.notation is not PLAIN}
    reasons = {name: it.reason for name, it in meanings.items() if it.reason}
    places = [place for place, name in enumerate(meanings) if name in kept] if kept else None
    schema = Schema.of(list(meanings), kinds, categories, notations)
    return Domain(schema, classes, BinTable.of(values), reasons, places, **more)


def encode(
    columns: Columns,
    y: Any,
    *,
    target: str | None = None,
    categorical: Categorical = None,
    max_bins: int | None = None,
    mapper: Callable[..., Iterable[Any]] = map,
) -> Dataset:
    """`target` is the name of y. `mapper` is `map`, or something like it that uses threads."""
    names = columns.names
    check_shape(columns.n_rows, len(names))
    factor = target_factor(y)
    if len(factor.indices) != columns.n_rows:
        raise InputError(f"X has {columns.n_rows} rows, but y has {len(factor.indices)}.")
    classes = classes_of(values_present(factor))
    kept, whole, matrix = _named(categorical, names), list(range(len(names))), None
    if columns.sparse:
        is_thin = thin_columns(matrix := columns.sparse.by_column, max_bins)
        is_thin &= np.array([name not in kept for name in names]) if kept else True
        whole = np.flatnonzero(~is_thin).tolist()
    encoded = list(mapper(partial(_encode_column, columns, kept, max_bins), whole))
    meanings = {names[place]: it for place, (it, _) in zip(whole, encoded, strict=True)}
    domain = domain_of(meanings, classes, kept, target=target, is_named=columns.is_named)
    codes = [codes for _, codes in encoded]
    dataset = Dataset(domain, codes, codes_of(factor, domain.labels, np.uint16))
    return _with_thin_columns(dataset, names, matrix, whole) if len(whole) < len(names) else dataset


def _encode_column(
    columns: Columns, kept: Collection[str], max_bins: int | None, place: int
) -> tuple[Meaning, np.ndarray]:
    name = columns.names[place]
    cells = columns.read(place, categorical=name in kept)
    if isinstance(cells, Factor):
        values, n_present = values_present(cells), columns.n_rows
        if len(values) >= guards.MIN_IDENTIFIERS and None in values:
            n_present = int(np.count_nonzero(cells.indices >= 0))
        meaning = settle_categories(name, values, n_present, is_kept=name in kept)
        return meaning, codes_in(meaning.values, cells)
    bins, codes = exact_bins(cells.values)
    if max_bins is not None and len(bins.lows) > max_bins:
        pooled = Sketch.of(bins, codes).bins(max_bins)
        bins, codes = pooled, codes_at(pooled, bins, codes)
    notation = columns.notations.get(name, PLAIN)
    notation = with_zone(notation, cells.zone) if cells.zone else notation
    return settle_bins(name, bins, cells.kind, notation), codes


def _with_thin_columns(others: Dataset, names: list[str], matrix: Any, whole: list[int]) -> Dataset:
    """`others` has the columns of a sparse matrix that are encoded whole."""
    is_thin, domain = np.ones(len(names), bool), others.domain
    is_thin[whole] = False
    bins, sparse = encode_sparse(matrix, is_thin)
    kinds, codes = np.full(len(names), Kind.REAL), [_NO_CODES] * len(names)
    categories: list[Sequence[str | None]] = [[]] * len(names)
    kinds[whole] = domain.schema.kinds
    for n, place in enumerate(whole):
        codes[place], categories[place] = others.codes[n], domain.schema.categories[n].as_py()
    domain = replace(
        domain,
        schema=Schema.of(names, kinds.tolist(), categories),
        bins=bins.replaced(whole, domain.bins),
        categorical=domain.categorical and [whole[n] for n in domain.categorical],
    )
    return Dataset(domain, codes, others.y, sparse)


def target_factor(target: Any) -> Factor:
    if not hasattr(target, "__arrow_c_stream__") and not hasattr(target, "__arrow_c_array__"):
        target = as_array(target)
    factor = convert(target, categorical=True)
    assert isinstance(factor, Factor)
    return factor


def classes_of(values: Collection[Any]) -> list[Any]:
    classes = in_order(values)
    if None in classes:
        raise InputError("The target y contains NaN or missing values. Leave those rows out.")
    for label in classes:
        if isinstance(label, float | np.floating) and label % 1 != 0:
            raise InputError(
                f"Unknown label type: the target is continuous, with values such as {label}. "
                "A classification tree needs classes: bin the target first."
            )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The target has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "If it is continuous, bin it first."
        )
    return classes


def check_shape(n_rows: int, n_columns: int) -> None:
    if not n_rows or not n_columns:
        raise InputError(
            f"The table is empty: 0 {'feature' if n_rows else 'sample'}(s) "
            f"(shape=({n_rows}, {n_columns})) while a minimum of 1 is required."
        )
    if n_rows > MAX_WEIGHT or n_columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {n_rows:,} rows and {n_columns:,} columns, and the limits are "
            f"{MAX_WEIGHT:,} and {MAX_COLUMNS:,}."
        )


def _named(categorical: Categorical, names: list[str]) -> set[str]:
    if categorical is None:
        return set()
    if isinstance(categorical, str):
        return set(names) if categorical == "all" else _named([categorical], names)
    wanted = list(categorical)
    if len(wanted) == len(names) and all(isinstance(flag, bool | np.bool_) for flag in wanted):
        return {names[place] for place in np.flatnonzero(wanted)}
    known: dict[Any, str] = {key: name for n, name in enumerate(names) for key in (name, n)}
    for key in wanted:
        if key not in known:
            raise InputError(f"categorical_features names {key!r}, which is not a column.")
    return {known[key] for key in wanted}
