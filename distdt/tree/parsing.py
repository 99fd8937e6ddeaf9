"""A Tree from the table that `to_table` made of it, in any format version."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from distdt.data.notations import Notation, Notations, notations_from_json
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.tree.counts import ClassCounts
from distdt.tree.ragged import Ragged
from distdt.tree.table import FORMAT_VERSION, METADATA_KEY
from distdt.tree.tree import Tree
from distdt.tree.validation import fault_of

_STRPTIME_FIRST_YEAR = 1969


class DamagedTreeError(InputError):
    """The message goes after "The tree"."""


def from_table(
    table: pa.Table, schema: Schema | None = None, class_counts: Iterable[pa.Array] | None = None
) -> Tree:
    """The inverse of `to_table`. `schema` is needed if it was left out.

    The column `class_counts` may be given apart, in parts, which are read only if they are needed.
    """
    if METADATA_KEY not in (table.schema.metadata or {}):
        raise DamagedTreeError("was not written by distdt")
    try:
        metadata = json.loads(table.schema.metadata[METADATA_KEY])
        if metadata["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"This tree has format version {metadata['format_version']}, and this distdt "
                f"reads up to version {FORMAT_VERSION}. Upgrade distdt."
            )
        schema = Schema.from_json(metadata["schema"]) if schema is None else schema
        schema = replace(schema, notations=_notations(metadata, schema))
        tree = _tree(table, metadata, schema, class_counts or table["class_counts"].chunks)
        fault = fault_of(tree)
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, AttributeError, pa.ArrowException) as error:
        raise DamagedTreeError(f"is malformed ({error})") from None
    if fault:
        raise DamagedTreeError(fault)
    return tree


def _tree(
    table: pa.Table, metadata: dict[str, Any], schema: Schema, class_counts: Iterable[pa.Array]
) -> Tree:
    def column(name: str, dtype: type, null: float | None = None) -> np.ndarray:
        values = table[name] if null is None else table[name].fill_null(null)
        return np.array(values.cast(pa.from_numpy_dtype(dtype)).to_numpy()).astype(
            dtype, casting="no", copy=False
        )

    items = counts = None
    if "items" in table.column_names:
        items = _ragged(table["item_indexes"])
        _, first_mention = np.unique(items.values, return_index=True)
        labels = table["items"].combine_chunks().flatten().take(first_mention)
    else:
        labels = pa.array(metadata["classes"], pa.string())
        counts = _class_counts(table, class_counts, len(labels))
    solver, solvers = None, ()
    if "solver" in table.column_names:
        named = table["solver"].combine_chunks().dictionary_encode()
        solver = named.indices.fill_null(-1).to_numpy().astype(np.int8)
        solvers = tuple(named.dictionary.to_pylist())
    parent = column("parent", np.int64, -1)
    if parent[0] != -1 or (np.diff(parent) < 0).any() or parent[-1] >= len(table):
        raise DamagedTreeError("has its nodes out of order")
    return Tree(
        schema=schema,
        labels=labels,
        feature=column("feature_index", np.int32, -1),
        n_children=np.bincount(parent[1:], minlength=len(table)).astype(np.int32),
        threshold=column("threshold", np.float64),
        takes_missing=column("takes_missing", np.bool_),
        categories=_ragged(table["category_codes"]),
        n_rows=column("n_rows", np.int64),
        label=column("label_index", np.int32, -1),
        score=column("score", np.float64),
        proven=column("proven", np.bool_),
        counts=counts,
        weight_unit=float(metadata["weight_unit"]),
        items=items,
        solver=solver,
        solvers=solvers,
    )


def _class_counts(table: pa.Table, dense: Iterable[pa.Array], n_classes: int) -> ClassCounts:
    if "present_classes" not in table.column_names:
        parts = (_ragged(lists).values.reshape(len(lists), n_classes) for lists in dense)
        return ClassCounts.joined(list(map(ClassCounts.from_dense, parts)))
    weights = None
    if "present_weights" in table.column_names:
        weights = np.array(table["present_weights"].combine_chunks().flatten(), np.float64)
    counts = _ragged(table["present_counts"]).values
    return ClassCounts(n_classes, _ragged(table["present_classes"]), counts, weights)


def _notations(metadata: dict[str, Any], schema: Schema) -> Notations:
    if "notation_details" in metadata or "notations" not in metadata:
        return notations_from_json(metadata.get("notation_details", {}))
    # Version 0.1.0 kept a unit or a format, and read two-digit years as strptime does.
    dates = set(schema.names.filter(schema.kinds == Kind.DATE).to_pylist())
    return {
        name: Notation(date_format=text, first_year=_STRPTIME_FIRST_YEAR * ("%y" in text))
        if name in dates
        else Notation(unit=text)
        for name, text in metadata["notations"].items()
    }


def _ragged(column: pa.Array | pa.ChunkedArray) -> Ragged:
    lists = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    values = np.array(lists.flatten().cast(pa.int32()).to_numpy())
    return Ragged.from_lengths(np.diff(lists.offsets.to_numpy()), values)
