"""Whether a Tree's arrays make sense. Kernels index by them unchecked."""

import numpy as np

from distdt.compiled import frozen, kernel
from distdt.data.schema import Kind
from distdt.tree.ragged import Ragged
from distdt.tree.tree import Tree

_NO_TREE, _NO_COLUMN, _WRONG_TEST, _NO_VALUE, _WRONG_SUM = range(1, 6)
_FAULTS = {
    _NO_TREE: "has nodes that are cut short or out of order",
    _NO_COLUMN: "tests a column that it lacks",
    _WRONG_TEST: "has a test that does not suit its column or its branches",
    _NO_VALUE: "names a value that its column lacks",
    _WRONG_SUM: "has counts that do not add up",
}


def fault_of(tree: Tree) -> str | None:
    """The first thing that is wrong with a tree, if any is."""
    counts, schema = tree.counts, tree.schema
    if schema.kinds.max(initial=0) > max(Kind):
        return "has a column of no known kind"
    if not _are_within(tree.label, -1 if counts is None else 0, len(tree.labels)):
        return "has a label that it does not name"
    lists = tree.items if counts is None else counts.classes
    if not (isinstance(lists, Ragged) and _are_within(lists.values, 0, len(tree.labels))):
        return "lists a class or an item that it does not name"
    if counts is not None:
        weights = counts.counts if counts.weights is None else counts.weights
        if len(counts) != len(tree) or {len(counts.counts), len(weights)} != {len(lists.values)}:
            return "has counts that are cut short"
        is_positive = _are_within(counts.counts, 1, np.inf) and _are_within(weights, 0, np.inf)
        if not (is_positive and 0 < tree.weight_unit < np.inf):
            return "has a negative count"
    n_codes = np.where(schema.kinds == Kind.CATEGORICAL, np.diff(schema.categories.offsets), -1)
    nodes = tree.feature, tree.n_children, tree.threshold, tree.takes_missing, tree.n_rows
    arrays = *nodes, tree.weight, tree.categories.starts, tree.categories.values, n_codes
    return _FAULTS.get(
        _check_nodes(counts is not None, *(frozen(np.ascontiguousarray(it)) for it in arrays))
    )


def _are_within(values: np.ndarray, least: float, stop: float) -> bool:
    return not len(values) or bool(least <= values.min() and values.max() < stop)


@kernel(allocates=False)
def _check_nodes(
    is_additive: bool,
    feature: np.ndarray,
    n_children: np.ndarray,
    threshold: np.ndarray,
    takes_missing: np.ndarray,
    n_rows: np.ndarray,
    weight: np.ndarray,
    code_starts: np.ndarray,
    codes: np.ndarray,
    n_codes: np.ndarray,
) -> int:
    """A key of `_FAULTS`, or 0. `n_codes` is -1 for a real. An item may go down many branches."""
    first = 1
    for node in range(len(feature)):
        stop = first + n_children[node]
        if first <= node or stop > len(feature) or (feature[node] == -1) != (stop == first):
            return _NO_TREE
        if not -1 <= feature[node] < len(n_codes):
            return _NO_COLUMN
        is_real = stop > first and n_codes[feature[node]] < 0
        if is_real != (threshold[node] > -np.inf) or (is_real and stop - first != 2):
            return _WRONG_TEST
        rows_below = weight_below = 0
        for child in range(first, stop):
            own = codes[code_starts[child] : code_starts[child + 1]]
            if (len(own) == 0) != is_real or (takes_missing[child] and not is_real):
                return _WRONG_TEST
            for code in own:
                if not 0 <= code < n_codes[feature[node]]:
                    return _NO_VALUE
            rows_below, weight_below = rows_below + n_rows[child], weight_below + weight[child]
        is_short = rows_below < n_rows[node] or (is_additive and weight_below != weight[node])
        if n_rows[node] < 0 or (stop > first and is_short):
            return _WRONG_SUM
        first = stop
    return _WRONG_TEST if code_starts[1] or takes_missing[0] else 0
