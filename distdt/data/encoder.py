"""A table and its target become a Dataset of small integer codes."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from typing import Any, Literal

import numpy as np

from distdt.checks import whole_number
from distdt.data.binning import (
    MAX_BINS,
    Bins,
    BinTable,
    Sketch,
    code_type,
    codes_at,
    exact_bins,
)
from distdt.data.categories import (
    codes_of,
    in_order,
    text_of,
    texts_of,
    values_present,
    with_one_boolean_spelling,
)
from distdt.data.columns import Columns, Factor, as_array, columns_of, convert
from distdt.data.notations import PLAIN, Notations, with_zone
from distdt.data.schema import MAX_COLUMNS, Kind, Schema
from distdt.data.sparse import SparseCodes, encode_sparse, thin_columns
from distdt.errors import InputError

MAX_VALUES = 65_535  # a child's number is 16 bits
MAX_CLASSES = 10_000
MAX_WEIGHT = 2**31 - 1  # of all rows together: counts are int32, and their products fit int64

NO_WEIGHTS = np.empty(0, np.int32)
_NONE_ROUNDED = np.empty(0)
_NO_CODES = np.empty(0, np.uint8)

Categorical = Collection[str | int] | Literal["all"] | None


@dataclass(frozen=True, eq=False)
class Domain:
    """What the codes mean. It holds no rows, so every shard of a data set shares one."""

    schema: Schema
    classes: list[Any]  # in sorted order, with their original types
    bins: BinTable
    weight_unit: float = 1.0

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        kinds: Sequence[Kind],
        meanings: Sequence[Bins | list[str | None]],
        classes: list[Any],
        notations: Notations,
    ) -> "Domain":
        categories = [[] if isinstance(found, Bins) else found for found in meanings]
        return cls(Schema.of(names, kinds, categories, notations), classes, BinTable.of(meanings))

    @property
    def n_codes(self) -> np.ndarray:
        return self.bins.n_codes

    @property
    def labels(self) -> list[str]:
        return [str(text_of(label)) for label in self.classes]


@dataclass(frozen=True, eq=False)
class Dataset:
    domain: Domain
    codes: Sequence[np.ndarray]  # for each column, uint8 or wider; empty if it is in `sparse`
    y: np.ndarray  # uint16 class of each row
    weights: np.ndarray  # int32 in units of `weight_unit`, all positive; empty if unweighted
    sparse: SparseCodes | None = None
    # The float64 weights that `weights` were rounded from; empty if that changed none.
    unrounded: np.ndarray = field(default_factory=lambda: _NONE_ROUNDED)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def schema(self) -> Schema:
        return self.domain.schema

    def take(self, rows: np.ndarray) -> "Dataset":
        """No row may be named twice."""
        *codes, weights, unrounded = (
            values[rows] if len(values) else values
            for values in (*self.codes, self.weights, self.unrounded)
        )
        sparse = self.sparse and self.sparse.take(rows, len(self))
        return Dataset(self.domain, codes, self.y[rows], weights, sparse, unrounded)

    def column(self, column: int) -> np.ndarray:
        """Every row's code."""
        codes = self.codes[column]
        return self.sparse.column(column, len(self)) if self.sparse and not len(codes) else codes

    def routable(self, column: int) -> np.ndarray:
        """The column as `tree.route` takes it."""
        bins, codes = self.domain.bins.column(column), self.column(column)
        return codes if bins is None else np.append(bins.lows, np.nan)[codes]

    def fingerprint(self) -> str:
        """Changes with any cell that could change a tree."""
        digest = sha256(repr((self.schema.to_json(), self.domain.labels)).encode())
        rows = self.y, self.weights, self.unrounded
        for array in (*self.codes, *(self.sparse or ()), *self.domain.bins, *rows):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def encode(table: Any, target: str, **options: Any) -> Dataset:
    """Encode an Arrow table that holds its target. The options are those of `encode_columns`."""
    return encode_columns(columns_of(table.drop_columns(target)), table[target], **options)


def encode_columns(
    columns: Columns,
    target: Any,
    *,
    categorical: Categorical = None,
    max_bins: int | None = None,
    mapper: Callable[..., Iterable[Any]] = map,
) -> Dataset:
    """`mapper` is `map`, or something like it that uses threads."""
    check_shape(columns.n_rows, len(columns.names))
    check_bins(max_bins)
    factor = target_factor(target)
    if len(factor.indices) != columns.n_rows:
        raise InputError(f"X has {columns.n_rows} rows, but y has {len(factor.indices)}.")
    classes = classes_of(values_present(factor))
    y = codes_of(factor, texts_of(classes), np.uint16)
    named = _places(categorical, columns.names)
    encode_all = partial(mapper, partial(_encode_column, columns, named, max_bins))
    if columns.sparse:
        matrix = columns.sparse.by_column
        is_thin = thin_columns(matrix, max_bins)
        is_thin[list(named)] = False
        if is_thin.any():
            return _encode_thinly(columns.names, matrix, is_thin, encode_all, classes, y)
    kinds, meanings, codes, zones = zip(*encode_all(range(len(columns.names))), strict=True)
    notations = dict(columns.notations)
    for name, zone in zip(columns.names, zones, strict=True):
        if zone:
            notations[name] = with_zone(notations.get(name, PLAIN), zone)
    domain = Domain.of(columns.names, kinds, meanings, classes, notations)
    return Dataset(domain, codes, y, NO_WEIGHTS)


def _encode_thinly(
    names: list[str],
    matrix: Any,
    is_thin: np.ndarray,
    encode_all: Callable[[list[int]], Iterable[Any]],
    classes: list[Any],
    y: np.ndarray,
) -> Dataset:
    bins, sparse = encode_sparse(matrix, is_thin)
    kinds, codes = [Kind.REAL.value] * len(names), [_NO_CODES] * len(names)
    categories: list[list[str | None]] = [[]] * len(names)
    others, meanings = np.flatnonzero(~is_thin).tolist(), []
    for place, encoded in zip(others, encode_all(others), strict=True):
        kinds[place], meaning, codes[place], _ = encoded
        categories[place] = [] if isinstance(meaning, Bins) else meaning
        meanings.append(meaning)
    bins = bins.replaced(others, BinTable.of(meanings))
    domain = Domain(Schema.of(names, kinds, categories), classes, bins)
    return Dataset(domain, codes, y, NO_WEIGHTS, sparse)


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


def categories_of(name: str, values: Collection[Any]) -> list[Any]:
    if len(values) > MAX_VALUES:
        raise InputError(
            f"Column {name!r} has {len(values):,} or more categories, and the limit is "
            f"{MAX_VALUES:,}. If it is a name or an id, drop it."
        )
    return in_order(values)


def check_finite(name: str, bins: Bins | Sketch) -> None:
    if len(bins.lows) and (bins.lows[0] == -math.inf or bins.highs[-1] == math.inf):
        raise InputError(f"Column {name!r} holds infinity. Make it a number, or missing (NaN).")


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


def check_bins(max_bins: int | None) -> None:
    if max_bins is not None:
        whole_number("max_bins", max_bins, 2, MAX_BINS)


def _places(categorical: Categorical, names: list[str]) -> Collection[int]:
    if categorical is None:
        return ()
    if isinstance(categorical, str):
        return range(len(names)) if categorical == "all" else _places([categorical], names)
    wanted = list(categorical)
    if len(wanted) == len(names) and all(isinstance(flag, bool | np.bool_) for flag in wanted):
        return set(np.flatnonzero(wanted))
    known: dict[Any, int] = {key: n for n, name in enumerate(names) for key in (name, n)}
    for key in wanted:
        if key not in known:
            raise InputError(f"categorical_features names {key!r}, which is not a column.")
    return {known[key] for key in wanted}


def _encode_column(
    columns: Columns, categorical: Collection[int], max_bins: int | None, place: int
) -> tuple[Kind, Bins | list[str | None], np.ndarray, str]:
    """Its kind, what its codes mean, its codes, and the zone of its dates."""
    name = columns.names[place]
    column = columns.read(place, categorical=place in categorical)
    if isinstance(column, Factor):
        texts = texts_of(categories_of(name, with_one_boolean_spelling(values_present(column))))
        return Kind.CATEGORICAL, texts, codes_of(column, texts, code_type(len(texts))), ""
    bins, codes = exact_bins(column.values)
    check_finite(name, bins)
    if max_bins is not None and len(bins.lows) > max_bins:
        pooled = Sketch.of(bins, codes).bins(max_bins)
        bins, codes = pooled, codes_at(pooled, bins, codes)
    return column.kind, bins, codes, column.zone
