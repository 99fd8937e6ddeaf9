"""A Tree as an Arrow table with one row for each node, and back."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa

from distdt.data.schema import Schema
from distdt.errors import InputError
from distdt.tree.ragged import Ragged
from distdt.tree.tree import Tree

FORMAT_VERSION = 1
_METADATA_KEY = b"distdt"


def to_table(tree: Tree, *, embed_schema: bool = True) -> pa.Table:
    """The tree, readable without distdt. A schema that is left out must be kept by the caller."""
    feature = pa.array(tree.feature, mask=tree.feature < 0)
    codes = tree.categories.values
    tested = np.repeat(tree.feature[tree.parent], tree.categories.lengths)
    columns = {
        "node": np.arange(len(tree)),
        "parent": pa.array(tree.parent, mask=tree.parent < 0),
        "depth": tree.depth,
        "feature": tree.schema.names.take(feature),
        "threshold": pa.array(tree.threshold, mask=np.isnan(tree.threshold)),
        "categories": _lists(tree.categories, tree.schema.category_text(tested, codes)),
        "n_rows": tree.n_rows,
        "class_counts": _class_counts(tree),
        "label": tree.labels.take(pa.array(tree.label, mask=tree.label < 0)),
        "score": pa.array(tree.score, mask=np.isnan(tree.score)),
        "proven": np.ascontiguousarray(tree.proven),
        "takes_missing": np.ascontiguousarray(tree.takes_missing),
        "default_child": pa.array(tree.default_child, mask=tree.is_leaf),
        "feature_index": feature,
        "category_codes": _lists(tree.categories, codes),
        "label_index": pa.array(tree.label, mask=tree.label < 0),
    }
    if tree.items is not None:
        columns["items"] = _lists(tree.items, tree.labels.take(tree.items.values))
        columns["item_indexes"] = _lists(tree.items, tree.items.values)
    metadata = {
        "format_version": FORMAT_VERSION,
        "schema": tree.schema.to_json() if embed_schema else None,
        # Items can be millions, and each is named at its leaf.
        "classes": tree.labels.to_pylist() if tree.items is None else None,
        "weight_unit": tree.weight_unit,
    }
    if tree.schema.notations:
        metadata["notations"] = dict(sorted(tree.schema.notations.items()))
    return pa.table(columns, metadata={_METADATA_KEY: json.dumps(metadata)})


def from_table(table: pa.Table, schema: Schema | None = None) -> Tree:
    """The inverse of `to_table`. `schema` is needed if it was left out."""
    if _METADATA_KEY not in (table.schema.metadata or {}):
        raise InputError("This table is not a tree that distdt wrote.")
    metadata = json.loads(table.schema.metadata[_METADATA_KEY])
    if metadata["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"This tree has format version {metadata['format_version']}, and this distdt reads "
            f"up to version {FORMAT_VERSION}. Upgrade distdt."
        )

    def column(name: str, null: float | None = None) -> np.ndarray:
        values = table[name] if null is None else table[name].fill_null(null)
        return np.array(values.to_numpy())

    items = None
    if "items" in table.column_names:
        items = _ragged(table["item_indexes"])
        _, first_mention = np.unique(items.values, return_index=True)
        labels = table["items"].combine_chunks().flatten().take(first_mention)
    else:
        labels = pa.array(metadata["classes"], pa.string())
    class_counts = None
    if table["class_counts"].null_count == 0:
        class_counts = _ragged(table["class_counts"]).values.reshape(len(table), -1)
    schema = Schema.from_json(metadata["schema"]) if schema is None else schema
    return Tree(
        schema=replace(schema, notations=metadata.get("notations", {})),
        labels=labels,
        feature=column("feature_index", -1),
        n_children=np.bincount(column("parent", -1)[1:], minlength=len(table)).astype(np.int32),
        threshold=column("threshold"),
        takes_missing=column("takes_missing"),
        categories=_ragged(table["category_codes"]),
        n_rows=column("n_rows"),
        label=column("label_index", -1),
        score=column("score"),
        proven=column("proven"),
        class_counts=class_counts,
        weight_unit=metadata["weight_unit"],
        items=items,
    )


def _lists(lists: Ragged, values: np.ndarray | pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(pa.array(lists.starts, pa.int32()), pa.array(values))


def _class_counts(tree: Tree) -> pa.ListArray:
    if tree.class_counts is None:
        return pa.nulls(len(tree), pa.list_(pa.int32()))
    starts = np.arange(len(tree) + 1) * tree.class_counts.shape[1]
    values = tree.class_counts.ravel()
    return _lists(Ragged(starts, values), values)


def _ragged(column: pa.ChunkedArray) -> Ragged:
    lists = column.combine_chunks()
    return Ragged.from_lengths(np.diff(lists.offsets.to_numpy()), np.array(lists.flatten()))
