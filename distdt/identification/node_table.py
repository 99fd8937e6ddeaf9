"""Read someone else's tree from a table with one row for each node, in any order.

`node` is any id, and `parent` is blank at the root. `test` names the test of an inner node,
`outcome` the parent's outcome that leads to the node, and `item` a leaf's item; a leaf of several
items takes a row for each. The table of a distdt tree is read too.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.categories import text_of
from distdt.errors import InputError
from distdt.identification.draft import LEAF, OTHER
from distdt.identification.instance import Instance

_COLUMNS = ("node", "parent", "test", "outcome", "item")
_OWN_COLUMNS = ("node", "parent", "feature", "categories", "items")


class NodeTable(NamedTuple):
    """In preorder, with siblings in the order of their outcomes."""

    ids: list[str]
    test: np.ndarray  # int32, or LEAF
    outcome: np.ndarray  # int32, or OTHER
    depth: np.ndarray  # int32
    names: list[list[str]]  # of the items that the table puts there


def read_nodes(table: pa.Table, instance: Instance) -> NodeTable:
    columns = _OWN_COLUMNS if set(_OWN_COLUMNS) <= set(table.column_names) else _COLUMNS
    if absent := [name for name in columns if name not in table.column_names]:
        raise InputError(f"A tree needs the columns {', '.join(_COLUMNS)}; {absent[0]} is absent.")
    ids, parents, test_names = (_texts(table[name]) for name in columns[:3])
    answers, items = (_text_lists(table[name]) for name in columns[3:])
    schema = instance.schema
    tests = pc.index_in(pa.array(test_names, pa.string()), schema.names).fill_null(LEAF).to_pylist()

    first_rows: dict[str | None, int] = {}
    children: dict[str | None, list[int]] = {}
    for row, node in enumerate(ids):
        if node is None:
            raise InputError(f"Row {row + 1} of the tree has no node id.")
        if tests[row] == LEAF and test_names[row] is not None:
            raise InputError(f"Node {node} asks {test_names[row]!r}, but there is no such test.")
        first = first_rows.setdefault(node, row)
        if first == row:
            children.setdefault(parents[row], []).append(row)
        elif all(column[row] == column[first] for column in (parents, tests, answers)):
            items[first] += items[row]
        else:
            raise InputError(f"Node {node} has two rows that differ in more than the item.")
    for parent in children.keys() - {None, *first_rows}:
        raise InputError(
            f"Node {ids[children[parent][0]]} has the parent {parent}, which is no node."
        )
    if len(roots := children.get(None, [])) != 1:
        raise InputError(f"A tree has one node without a parent, not {len(roots)}.")

    used = np.unique([test for test in tests if test != LEAF]).astype(np.int64)
    outcomes_of = dict(zip(used.tolist(), schema.categories.take(used).to_pylist(), strict=True))
    visited = []
    waiting = [(roots[0], 0, 0)]
    while waiting:
        row, outcome, depth = waiting.pop()
        visited.append((row, tests[row], outcome, depth))
        below = children.get(ids[row], [])
        if (tests[row] == LEAF) == bool(below):
            has, lacks = ("children", "test") if below else ("a test", "children")
            raise InputError(f"Node {ids[row]} has {has} but no {lacks}.")
        if below:
            codes = _branches(
                ids[row], [answers[child] for child in below], outcomes_of[tests[row]]
            )
            branches = sorted(zip(below, codes, strict=True), key=lambda b: (b[1] == OTHER, b[1]))
            waiting += [(child, code, depth + 1) for child, code in reversed(branches)]
    rows, test, outcome_codes, depths = np.array(visited, np.int32).T.copy()
    if len(rows) < len(first_rows):
        stray = min(set(first_rows.values()) - set(rows.tolist()))
        raise InputError(f"Node {ids[stray]} cannot be reached from the root.")
    return NodeTable([ids[r] for r in rows], test, outcome_codes, depths, [items[r] for r in rows])


def _branches(node: str, answers: list[list[str]], outcomes: list[str]) -> list[int]:
    """The outcome of each child. Only all the outcomes that are left may share one."""
    given = [answer for listed in answers for answer in listed]
    if strays := set(given).difference(outcomes):
        raise InputError(
            f"Node {node} has a branch for {min(strays)!r}, which its test cannot give."
        )
    shared = sum(len(listed) > 1 for listed in answers)
    if len(set(given)) < len(given) or not all(answers) or shared > (len(given) == len(outcomes)):
        raise InputError(f"Each child of node {node} needs one outcome of its own.")
    return [outcomes.index(listed[0]) if len(listed) == 1 else OTHER for listed in answers]


def _texts(column: pa.ChunkedArray) -> list[Any]:
    has_blanks = pa.types.is_string(column.type) and column.null_count
    if has_blanks and pc.all(pc.match_substring_regex(column, r"^\d+\.0$")).as_py():
        column = pc.utf8_slice_codeunits(column, 0, -2)  # pandas then writes 1 as 1.0
    if pa.types.is_integer(column.type) or pa.types.is_string(column.type):
        return list(column.cast(pa.string()).to_pylist())
    return [text_of(value) for value in column.to_pylist()]


def _text_lists(column: pa.ChunkedArray) -> list[list[str]]:
    if pa.types.is_nested(column.type):
        return [[str(text_of(value)) for value in listed or ()] for listed in column.to_pylist()]
    return [[] if text is None else [text] for text in _texts(column)]
