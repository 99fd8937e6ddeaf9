"""What a branch, or a path of branches, demands of a column. Words and SQL are both made from this.

A condition is exact: it holds for just the cells that prediction sends that way, including those
that training never saw there, which follow the largest child.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from distdt.drawing.outline import Outline


class Range(NamedTuple):
    """`low <= x < high`, where None is no limit. A `low` of infinity admits no number."""

    low: float | None
    high: float | None
    takes_missing: bool

    def __and__(self, other: "Range") -> "Range":
        (low, high, takes_missing), (other_low, other_high, other_takes) = self, other
        if low is None or (other_low is not None and other_low > low):
            low = other_low
        if high is None or (other_high is not None and other_high < high):
            high = other_high
        return Range(low, high, takes_missing and other_takes)


class Members(NamedTuple):
    """One of `values` or, if `is_negated`, anything else."""

    values: list[str]
    is_negated: bool
    takes_missing: bool

    def __and__(self, other: "Members") -> "Members":
        takes_missing = self.takes_missing and other.takes_missing
        if self.is_negated and other.is_negated:
            return Members(self.values + other.values, True, takes_missing)
        kept, sieve = (self, other) if other.is_negated else (other, self)
        listed = set(sieve.values)
        values = [value for value in kept.values if (value in listed) != sieve.is_negated]
        return Members(values, False, takes_missing)


Condition = Range | Members


def as_trained(outline: Outline, node: int) -> Condition:
    """The cells that training sent to a node."""
    parent = outline.parent[node]
    threshold, takes_missing = outline.threshold[parent], outline.takes_missing[node]
    if math.isnan(threshold):
        values = outline.categories[node]
        present = [value for value in values if value is not None]
        return Members(present, False, len(present) < len(values))
    if node == outline.children[parent].start:
        return Range(None, None if threshold == math.inf else threshold, takes_missing)
    return Range(threshold, None, takes_missing)


def condition_of(outline: Outline, node: int) -> Condition:
    """The cells that prediction sends to a node."""
    parent, own = outline.parent[node], as_trained(outline, node)
    if node != outline.default_child[parent]:
        return own
    siblings = outline.children[parent]
    if isinstance(own, Range):
        return Range(own.low, own.high, not outline.takes_missing[siblings[node == siblings[0]]])
    others = [value for child in siblings if child != node for value in outline.categories[child]]
    values = [value for value in others if value is not None]
    return Members(values, True, takes_missing=len(values) == len(others))


def merged_conditions(outline: Outline) -> Iterator[tuple[int, int, Condition]]:
    """Each node but the root, in preorder, with its path's last column and all demands on that."""
    demands: dict[int, list[Condition]] = {}
    path: list[int] = []  # the columns tested
    for node in outline.preorder():
        if not node:
            continue
        while len(path) >= outline.depth[node]:
            demands[path.pop()].pop()
        path.append(outline.feature[outline.parent[node]])
        earlier, own = demands.setdefault(path[-1], []), condition_of(outline, node)
        earlier.append(earlier[-1] & own if earlier else own)  # type: ignore[operator]
        yield node, path[-1], earlier[-1]
