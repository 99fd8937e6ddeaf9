"""One rule for each leaf, with the tests on a column merged into one condition."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from distdt.drawing.outline import Outline
from distdt.drawing.wording import Bound, Wording, bound


class _Range(NamedTuple):
    """What a path demands of a real column."""

    low: Bound | None = None
    high: Bound | None = None
    takes_missing: bool = True


def rule_lines(outline: Outline) -> Iterator[str]:
    wording = Wording(outline)
    # For each column tested on the path to the current node, and how to undo each step of it.
    conditions: dict[int, str] = {}
    ranges: dict[int, _Range] = {}
    undo: list[tuple[int, str | None, _Range]] = []

    for node in outline.preorder():
        while undo and len(undo) >= outline.depth[node]:
            feature, earlier, ranges[feature] = undo.pop()
            if earlier is None:
                del conditions[feature]
            else:
                conditions[feature] = earlier
        if node:
            parent = outline.parent[node]
            feature = outline.feature[parent]
            span = ranges.get(feature, _Range())
            undo.append((feature, conditions.get(feature), span))
            if math.isnan(outline.threshold[parent]):
                # A node lists only values that reached it, so the last test implies the others.
                text = wording.condition(node)
            else:
                ranges[feature] = span = _narrowed(span, outline, node)
                text = _range_text(wording.names[feature], span) or wording.condition(node)
            conditions[feature] = f"({text})" if text.endswith(" or missing") else text
        if not outline.children[node]:
            premise = f"IF {' AND '.join(conditions.values())} THEN" if node else "ALWAYS"
            yield f"{premise} {wording.outcome(node)}"


def _narrowed(span: _Range, outline: Outline, node: int) -> _Range:
    parent = outline.parent[node]
    threshold, is_first = outline.threshold[parent], node == outline.children[parent].start
    takes_missing = span.takes_missing and outline.takes_missing[node]
    if threshold == math.inf:
        return _Range(span.low, span.high, False) if is_first else _Range()
    edge = bound(threshold, outline.feature[parent] in outline.dates)
    low, high = (span.low, edge) if is_first else (edge, span.high)
    return _Range(low, high, takes_missing)


def _range_text(name: str, span: _Range) -> str:
    low, high = span.low, span.high
    if high:
        start = f"{low.text} {low.above.replace('>', '<')} " if low else ""
        text = f"{start}{name} {high.below} {high.text}"
    elif low:
        text = f"{name} {low.above} {low.text}"
    else:
        return ""
    return f"{text} or missing" if span.takes_missing else text
