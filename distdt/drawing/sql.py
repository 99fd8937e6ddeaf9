"""One CASE expression that predicts what the tree does, missing and unseen values included.

SQLite's parser gives up at about 15 nested CASEs, so they do not nest as the tree does. At each
node, every child but the most deeply nested gets a WHEN, and that child's WHENs follow in the
same CASE. A chain of any length is then one flat CASE, and a tree needs 2^k leaves to nest k deep.
Levels beyond `_MAX_NESTING` are joined by AND instead.
"""

import math
from collections.abc import Iterator
from functools import cache

from distdt.data.categories import BOOLEANS, meaning_of, without_trailing_zeros
from distdt.data.schema import Kind
from distdt.drawing.conditions import Members, Range, condition_of
from distdt.drawing.dialects import Dialect
from distdt.drawing.outline import Outline

_MAX_NESTING = 10


def sql_lines(outline: Outline, dialect: str) -> Iterator[str]:
    children, writer = outline.children, _Writer(outline, Dialect(dialect))
    if outline.size < len(outline.tree):
        yield (
            f"/* The tree is cut at depth {outline.depth[-1]} of {outline.tree.height}, "
            "so this does not predict as the whole model does. */"
        )
    if not children[0]:
        yield writer.result(0)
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
            yield f"{indent}{opening} {writer.result(node)}"
            continue
        stack.append((last_child[node], indent, premise))
        for child in reversed(children[node]):
            if child == last_child[node]:
                continue
            test = f"{premise} AND {writer.test(child)}" if premise else writer.test(child)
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


class _Writer:
    def __init__(self, outline: Outline, dialect: Dialect) -> None:
        self._outline, self._dialect = outline, dialect
        self._literal, self._subject = cache(dialect.literal), cache(self._subject_of)
        self._spellings: dict[int, dict[str, list[str]]] = {}

    def result(self, node: int) -> str:
        labels = self._outline.labels[node]
        return self._literal(", ".join(labels)) if labels else "NULL"

    def test(self, node: int) -> str:
        """True for just the rows that the node's parent sends there."""
        feature = self._outline.feature[self._outline.parent[node]]
        condition, subject = condition_of(self._outline, node), self._subject(feature)
        if isinstance(condition, Range):
            demand = self._comparison(feature, condition)
        else:
            demand = self._membership(feature, condition)
        if not demand:
            return f"{subject} IS NULL"
        if condition.takes_missing:
            return f"({subject} {demand} OR {subject} IS NULL)"
        return f"{subject} {demand}"

    def _comparison(self, feature: int, span: Range) -> str:
        if span.low == math.inf:
            return ""
        operator, limit = ("<", span.high) if span.low is None else (">=", span.low)
        if limit is None:
            return "IS NOT NULL"
        kind, zone = self._outline.kinds[feature], self._outline.notations[feature].zone
        return f"{operator} {self._dialect.threshold(limit, kind, zone)}"

    def _membership(self, feature: int, members: Members) -> str:
        texts = [text for value in members.values for text in self._spellings[feature][value]]
        if not texts:
            return "IS NOT NULL" if members.is_negated else ""
        operator = "NOT IN" if members.is_negated else "IN"
        return f"{operator} ({', '.join(map(self._literal, texts))})"

    def _subject_of(self, feature: int) -> str:
        """The column, made ready to compare. For categories, this also settles their spellings."""
        outline, dialect = self._outline, self._dialect
        column, kind = dialect.column(outline.names[feature]), outline.kinds[feature]
        if kind != Kind.CATEGORICAL:
            return dialect.real(column, kind, outline.notations[feature].zone)
        values = outline.tree.schema.values(feature).drop_null().to_pylist()
        meanings = list(map(meaning_of, values))
        if len({*meanings, ""}) <= len(values):  # so only its own text matches a category
            self._spellings[feature] = {value: [value] for value in values}
            return dialect.text(column, trims=False, drops_zeros=False, lowers=False)
        is_boolean = set(meanings) <= {"0", "1"}
        drops_zeros = any(map(_is_numeral, meanings)) and all(
            without_trailing_zeros(meaning) == meaning for meaning in meanings
        )
        self._spellings[feature] = {
            value: _spellings(value, meaning, drops_zeros, is_boolean)
            for value, meaning in zip(values, meanings, strict=True)
        }
        return dialect.text(column, trims=True, drops_zeros=drops_zeros, lowers=is_boolean)


def _spellings(value: str, meaning: str, drops_zeros: bool, is_boolean: bool) -> list[str]:
    """How a database may write a category, once the column is trimmed."""
    trimmed = value.strip(" ")
    texts = [without_trailing_zeros(trimmed) if drops_zeros else trimmed, meaning]
    if meaning in ("0", "1"):
        word = BOOLEANS[int(meaning)]
        texts += [word] if is_boolean else [word, word.upper(), word.title()]
    elif meaning_of(f"{meaning} 00:00:00") == meaning:
        texts += [f"{meaning} 00:00:00{zeros}" for zeros in ("", ".000", ".000000")]
    return list(dict.fromkeys(texts))


def _is_numeral(meaning: str) -> bool:
    return meaning.lstrip("-").replace(".", "", 1).isdecimal()
