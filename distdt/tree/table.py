"""A Tree as Arrow tables with one row for each node, and back."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from distdt.data.notations import Notation, Notations, notations_from_json, notations_to_json
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError
from distdt.tree.counts import ClassCounts
from distdt.tree.ragged import Ragged
from distdt.tree.tree import Tree
from distdt.tree.validation import fault_of

FORMAT_VERSION = 2
DENSE_CELLS = 2**22  # of `class_counts`, the most that are held in memory at once

_METADATA_KEY = b"distdt"
_STRPTIME_FIRST_YEAR = 1969


class DamagedTreeError(InputError):
    """The message goes after "The tree"."""


def to_table(tree: Tree, *, embed_schema: bool = True) -> pa.Table:
    """The tree, readable without distdt. A schema that is left out must be kept by the caller."""
    return pa.concat_tables(to_tables(tree, embed_schema=embed_schema))


def to_tables(tree: Tree, *, embed_schema: bool = True) -> Iterator[pa.Table]:
    """`to_table` in parts that each have at most DENSE_CELLS class counts."""
    table = _without_class_counts(tree, embed_schema)
    if tree.counts is None:
        yield table
        return
    place, span = table.column_names.index("class_counts"), DENSE_CELLS // tree.counts.n_classes
    for start in range(0, len(tree), span):
        nodes = np.arange(start, min(start + span, len(tree)))
        dense = (tree.counts if len(nodes) == len(tree) else tree.counts.take(nodes)).to_dense()
        lists = _lists(np.arange(len(dense) + 1) * dense.shape[1], dense.ravel())
        yield table.slice(start, span).set_column(place, "class_counts", lists)


def _without_class_counts(tree: Tree, embed_schema: bool) -> pa.Table:
    feature = pa.array(tree.feature, mask=tree.feature < 0)
    starts, codes = tree.categories.starts, tree.categories.values
    tested = np.repeat(tree.feature[tree.parent], tree.categories.lengths)
    solver = np.full(len(tree), -1, np.int8) if tree.solver is None else tree.solver
    columns = {
        "node": np.arange(len(tree)),
        "parent": pa.array(tree.parent, mask=tree.parent < 0),
        "depth": tree.depth,
        "feature": tree.schema.names.take(feature),
        "threshold": pa.array(tree.threshold, mask=np.isnan(tree.threshold)),
        "categories": _lists(starts, tree.schema.category_text(tested, codes)),
        "n_rows": tree.n_rows,
        "class_counts": pa.nulls(len(tree), pa.list_(pa.int32())),
        "label": tree.labels.take(pa.array(tree.label, mask=tree.label < 0)),
        "score": pa.array(tree.score, mask=np.isnan(tree.score)),
        "proven": np.ascontiguousarray(tree.proven),
        "takes_missing": np.ascontiguousarray(tree.takes_missing),
        "default_child": pa.array(tree.default_child, mask=tree.is_leaf),
        "feature_index": feature,
        "category_codes": _lists(starts, codes),
        "label_index": pa.array(tree.label, mask=tree.label < 0),
        "solver": pa.array(tree.solvers, pa.string()).take(pa.array(solver, mask=solver < 0)),
    }
    if tree.items is not None:
        columns["items"] = _lists(tree.items.starts, tree.labels.take(tree.items.values))
        columns["item_indexes"] = _lists(tree.items.starts, tree.items.values)
    counts = tree.counts
    if counts and (counts.weights is not None or len(tree) * counts.n_classes > DENSE_CELLS):
        columns["present_classes"] = _lists(counts.classes.starts, counts.classes.values)
        columns["present_counts"] = _lists(counts.classes.starts, counts.counts)
        if counts.weights is not None:
            columns["present_weights"] = _lists(counts.classes.starts, counts.weights)
    metadata = {
        "format_version": FORMAT_VERSION,
        "schema": tree.schema.to_json() if embed_schema else None,
        # Items can be millions, and each is named at its leaf.
        "classes": tree.labels.to_pylist() if tree.items is None else None,
        "weight_unit": tree.weight_unit,
    }
    if details := notations_to_json(tree.schema.notations):
        brief = {name: it.get("unit") or it.get("date_format") for name, it in details.items()}
        metadata["notations"] = {name: text for name, text in brief.items() if text}
        metadata["notation_details"] = details
    return pa.table(columns, metadata={_METADATA_KEY: json.dumps(metadata)})


def from_table(
    table: pa.Table, schema: Schema | None = None, class_counts: Iterable[pa.Array] | None = None
) -> Tree:
    """The inverse of `to_table`. `schema` is needed if it was left out.

    The column `class_counts` may be given apart, in parts, which are read only if they are needed.
    """
    if _METADATA_KEY not in (table.schema.metadata or {}):
        raise DamagedTreeError("was not written by distdt")
    try:
        metadata = json.loads(table.schema.metadata[_METADATA_KEY])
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
        named = table["solver"].dictionary_encode().combine_chunks()
        solver = named.indices.fill_null(-1).cast(pa.int8()).to_numpy()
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


def _lists(starts: np.ndarray, values: np.ndarray | pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(pa.array(starts, pa.int32()), pa.array(values))


def _ragged(column: pa.Array | pa.ChunkedArray) -> Ragged:
    lists = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    values = np.array(lists.flatten().cast(pa.int32()).to_numpy())
    return Ragged.from_lengths(np.diff(lists.offsets.to_numpy()), values)
