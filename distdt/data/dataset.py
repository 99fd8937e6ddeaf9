"""Rows as small integer codes, and what the codes mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distdt.data.binning import BinTable
from distdt.data.categories import text_of
from distdt.data.schema import Schema
from distdt.data.sparse import SparseCodes
from distdt.hashing import linear_hash

MAX_WEIGHT = 2**31 - 1  # of all rows together: counts are int32, and their products fit int64

_NO_WEIGHTS, _NONE_ROUNDED = np.empty(0, np.int32), np.empty(0)


class Fingerprint(NamedTuple):
    """Its text changes with any cell that matters. Few fits need that, so it is made late."""

    schema: Schema
    facts: tuple[Any, ...]

    def __str__(self) -> str:
        columns = pa.record_batch([self.schema.names, self.schema.categories], ["name", "values"])
        content = repr(self.facts).encode(), columns.serialize(), self.schema.kinds.data
        return sha256(b"".join(content)).hexdigest()


@dataclass(frozen=True, eq=False)
class Domain:
    """It holds no rows, so every shard of a data set shares one."""

    schema: Schema
    classes: list[Any]  # in sorted order, with their original types
    bins: BinTable
    left_out: dict[str, str]  # columns, and why. They stay in the schema, as empty reals
    categorical: list[int] | None  # the columns that the user said were so
    target: str | None
    is_named: bool = True  # False if columns go by position
    weight_unit: float = 1.0

    @property
    def n_codes(self) -> np.ndarray:
        return self.bins.n_codes

    @cached_property
    def labels(self) -> list[str]:
        return [str(text_of(label)) for label in self.classes]

    def fingerprint(self, checksum: int) -> Fingerprint:
        """Of the rows with this `Dataset.checksum`."""
        lows, highs = self.bins.lows, self.bins.highs
        of_lows = linear_hash([lows])
        of_highs = of_lows if highs is lows else linear_hash([highs])
        facts = checksum % 2**64, of_lows, of_highs, self.labels, self.weight_unit
        return Fingerprint(self.schema, facts)


@dataclass(frozen=True, eq=False)
class Dataset:
    domain: Domain
    codes: Sequence[np.ndarray]  # for each column, uint8 or wider; empty if it is in `sparse`
    y: np.ndarray  # uint16 class of each row
    sparse: SparseCodes | None = None
    # int32 in units of `weight_unit`, all positive; empty if unweighted.
    weights: np.ndarray = field(default_factory=lambda: _NO_WEIGHTS)
    # The float64 weights that those were rounded from; empty if that changed none.
    unrounded: np.ndarray = field(default_factory=lambda: _NONE_ROUNDED)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> "Dataset":
        """No row may be named twice."""
        *codes, weights, unrounded = (
            values[rows] if len(values) else values
            for values in (*self.codes, self.weights, self.unrounded)
        )
        sparse = self.sparse and self.sparse.take(rows, len(self))
        return Dataset(self.domain, codes, self.y[rows], sparse, weights, unrounded)

    def routable(self, column: int, rows: np.ndarray) -> np.ndarray:
        """These cells of a column, as `tree.route` takes them."""
        bins, codes = self.domain.bins.column(column), self.codes[column]
        if self.sparse and not len(codes):
            codes = self.sparse.column(column, len(self))
        if bins is None:
            return codes[rows]
        return np.append(bins.lows, np.nan)[codes[rows]]

    def checksum(self, first_row: int = 0) -> int:
        """Changes with any code or weight. Those of a data set's fragments add up, mod 2^64."""
        columns = [it for it in (self.y, self.weights, *self.codes) if len(it)]
        others = [it for it in (self.unrounded, *(self.sparse or ())) if len(it)]
        rest = sum(n * linear_hash([it]) for n, it in enumerate(others, 2))
        return linear_hash(columns, first_row) + rest
