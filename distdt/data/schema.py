"""What a tree knows about the columns that it was grown on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Self

import numpy as np
import pyarrow as pa

from distdt.data.notations import NO_NOTATIONS, Notations


class Kind(IntEnum):
    REAL = 0
    CATEGORICAL = 1
    DATE = 2  # split like a real, on seconds since 1970-01-01 UTC
    TIME = 3  # of day; split like a real, on seconds since midnight


MAX_COLUMNS = 1_000_000
CATEGORIES = pa.list_(pa.string())


@dataclass(frozen=True, eq=False)
class Schema:
    """Names, kinds and categories, stored by column: an instance can have millions of tests.

    A category's *code* is its place in its column's list. Categories are text whatever their type
    was, so 7, 7.0 and "7" match at prediction. A null, always last, stands for a missing cell.
    """

    names: pa.StringArray
    kinds: np.ndarray  # uint8 Kind
    categories: pa.ListArray  # of strings; an empty list unless the column is categorical
    notations: Notations = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        kinds: Sequence[int],
        categories: Sequence[Sequence[str | None]],
        notations: Notations = NO_NOTATIONS,
    ) -> Self:
        return cls(
            pa.array(names, pa.string()),
            np.frombuffer(bytearray(kinds), np.uint8),
            pa.array(categories, CATEGORIES),
            notations,
        )

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def categorical_columns(self) -> list[int]:
        return np.flatnonzero(self.kinds == Kind.CATEGORICAL).tolist()

    def name(self, column: int) -> str:
        return self.names[column].as_py()

    def values(self, column: int) -> pa.StringArray:
        """The column's categories, in code order."""
        return self.categories[column].values

    def take(self, columns: Sequence[int]) -> "Schema":
        places = np.array(columns, np.int64)
        names, categories = self.names.take(places), self.categories.take(places)
        return Schema(names, self.kinds[places], categories, self.notations)

    def category_places(self, columns: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Where each pair of column and code stands in `categories.values`."""
        return self.categories.offsets.to_numpy()[columns] + codes

    def category_text(self, columns: np.ndarray, codes: np.ndarray) -> pa.StringArray:
        """The category for each pair of column and code."""
        return self.categories.values.take(self.category_places(columns, codes))

    def to_table(self) -> pa.Table:
        kinds = pa.array([kind.name.lower() for kind in Kind]).take(self.kinds)
        return pa.table({"name": self.names, "kind": kinds, "categories": self.categories})

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        import pyarrow.compute as pc

        kinds = pc.index_in(table["kind"], pa.array([kind.name.lower() for kind in Kind]))
        return cls(
            table["name"].combine_chunks(),
            kinds.to_numpy().astype(np.uint8),
            table["categories"].cast(CATEGORIES).combine_chunks(),
        )

    def to_json(self) -> list[dict[str, Any]]:
        return self.to_table().to_pylist()

    @classmethod
    def from_json(cls, columns: list[dict[str, Any]]) -> Self:
        return cls.of(
            [column["name"] for column in columns],
            [Kind[column["kind"].upper()] for column in columns],
            [column["categories"] for column in columns],
        )
