"""One CASE expression that predicts what the tree does, missing and unseen values included.

SQLite's parser gives up at about 15 nested CASEs, so they do not nest as the tree does. At each
node, every child but the most deeply nested gets a WHEN, and that child's WHENs follow in the
same CASE. A chain of any length is then one flat CASE, and a tree needs 2^k leaves to nest k deep.
Levels beyond `_MAX_NESTING` are joined by AND instead.
"""

import math
import re
from collections.abc import Iterator
from datetime import timedelta

from distdt.drawing.outline import Outline
from distdt.drawing.wording import EPOCH

_MAX_NESTING = 10
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_BOOLEAN_SPELLINGS = {"true": ("True", "TRUE", "1", "1.0"), "false": ("False", "FALSE", "0", "0.0")}


def sql_lines(outline: Outline) -> Iterator[str]:
    children, tests = outline.children, _Tests(outline)
    if not children[0]:
        yield _result(outline, 0)
        return
    nesting, last_child = _nesting(outline)

    yield "CASE"
    # Finished lines, and nodes to write: each with its indent, and what must hold to reach it.
    stack: list[str | tuple[int, str, str]] = ["END", (0, "  ", "")]
    while stack:
        entry = stack.pop()
        if isinstance(entry, str):
            yield entry
            continue
        node, indent, premise = entry
        if not children[node]:
            opening = f"WHEN {premise} THEN" if premise else "ELSE"
            yield f"{indent}{opening} {_result(outline, node)}"
            continue
        stack.append((last_child[node], indent, premise))
        for child in reversed(children[node]):
            if child == last_child[node]:
                continue
            test = f"{premise} AND {tests.of(child)}" if premise else tests.of(child)
            if 0 < nesting[child] < _MAX_NESTING:
                stack += [
                    f"{indent}END",
                    (child, f"{indent}  ", ""),
                    f"{indent}WHEN {test} THEN CASE",
                ]
            else:
                stack.append((child, indent, test))


def _nesting(outline: Outline) -> tuple[list[int], list[int]]:
    """How many CASEs deep each node is (its Strahler number), and its child that goes last."""
    nesting, last_child = [0] * outline.size, [0] * outline.size
    for node in reversed(range(outline.size)):
        if children := outline.children[node]:
            *_, runner_up, last = sorted(children, key=nesting.__getitem__)
            nesting[node], last_child[node] = max(nesting[last], nesting[runner_up] + 1), last
    return nesting, last_child


def _result(outline: Outline, node: int) -> str:
    labels = outline.labels[node]
    return _literal(", ".join(labels)) if labels else "NULL"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || char(0) || '") + "'"


class _Tests:
    """For each node, an expression that is true for just the rows that its parent sends there."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._default_child = outline.tree.default_child[: outline.size].tolist()
        self._columns = {
            f: '"' + name.replace('"', '""') + '"' for f, name in outline.names.items()
        }
        self._spellings: dict[int, dict[str, list[str]]] = {}

    def of(self, node: int) -> str:
        parent = self._outline.parent[node]
        is_categorical = math.isnan(self._outline.threshold[parent])
        test, takes_null = (self._membership if is_categorical else self._comparison)(node, parent)
        is_null = f"{self._columns[self._outline.feature[parent]]} IS NULL"
        if not takes_null:
            return test
        return f"({test} OR {is_null})" if test else is_null

    def _comparison(self, node: int, parent: int) -> tuple[str, bool]:
        outline = self._outline
        feature, threshold = outline.feature[parent], outline.threshold[parent]
        first, second = outline.children[parent]
        column, operator = self._columns[feature], "<" if node == first else ">="
        saw_missing = outline.takes_missing[first] or outline.takes_missing[second]
        takes_null = (
            outline.takes_missing[node] if saw_missing else node == self._default_child[parent]
        )
        if threshold == math.inf:
            return f"{column} IS NOT NULL" if node == first else "", takes_null
        if feature in outline.dates:
            moment = EPOCH + timedelta(milliseconds=math.ceil(threshold * 1000))
            return f"julianday({column}) {operator} julianday('{moment}')", takes_null
        return f"{column} {operator} {threshold!r}", takes_null

    def _membership(self, node: int, parent: int) -> tuple[str, bool]:
        outline = self._outline
        feature, values, operator = outline.feature[parent], outline.categories[node], "IN"
        takes_null = None in values
        if node == self._default_child[parent]:
            siblings = (child for child in outline.children[parent] if child != node)
            values = [value for sibling in siblings for value in outline.categories[sibling]]
            operator, takes_null = "NOT IN", None not in values

        column, spellings = self._columns[feature], self._other_spellings(feature)
        texts = [t for v in values if v is not None for t in (v, *spellings.get(v, ()))]
        if not texts:
            return "" if operator == "IN" else f"{column} IS NOT NULL", takes_null
        subject = f"CAST({column} AS TEXT)" if spellings else column
        return f"{subject} {operator} ({', '.join(map(_literal, texts))})", takes_null

    def _other_spellings(self, feature: int) -> dict[str, list[str]]:
        """How a database may write the categories that it stores as numbers or booleans."""
        if feature not in self._spellings:
            values = set(self._outline.tree.schema.values(feature).drop_null().to_pylist())
            is_boolean = values <= _BOOLEAN_SPELLINGS.keys()
            self._spellings[feature] = {
                value: [
                    other
                    for other in (_BOOLEAN_SPELLINGS[value] if is_boolean else [f"{value}.0"])
                    if other not in values and (is_boolean or _NUMBER.fullmatch(other))
                ]
                for value in values
                if is_boolean or _NUMBER.fullmatch(value)
            }
        return self._spellings[feature]
