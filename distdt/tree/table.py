"""A Tree as Arrow tables with one row for each node."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from distdt.data.notations import notations_to_json

if TYPE_CHECKING:
    from distdt.tree.tree import Tree

FORMAT_VERSION = 2
DENSE_CELLS = 2**22  # of `class_counts`, the most that are held in memory at once

METADATA_KEY = b"distdt"


def to_table(tree: "Tree", *, embed_schema: bool = True) -> pa.Table:
    """The tree, readable without distdt. A schema that is left out must be kept by the caller."""
    return pa.concat_tables(to_tables(tree, embed_schema=embed_schema))


def to_tables(tree: "Tree", *, embed_schema: bool = True) -> Iterator[pa.Table]:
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


def _without_class_counts(tree: "Tree", embed_schema: bool) -> pa.Table:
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
    return pa.table(columns, metadata={METADATA_KEY: json.dumps(metadata)})


def _lists(starts: np.ndarray, values: np.ndarray | pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(pa.array(starts, pa.int32()), pa.array(values))
