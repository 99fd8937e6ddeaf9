"""The words for a node: the *answer* that leads to it, and the *outcome* of ending there."""

import math
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from distdt.drawing.outline import Outline

EPOCH = datetime(1970, 1, 1)


class Bound(NamedTuple):
    """`x < threshold`, as people read it."""

    text: str
    below: str = "<"
    above: str = ">="


def visible(text: str) -> str:
    """Users' text with line breaks and other control characters written as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u200d" else repr(c)[1:-1] for c in text)


@lru_cache(maxsize=1 << 14)
def bound(threshold: float, is_date: bool) -> Bound:
    if is_date:
        return Bound(
            str(EPOCH + timedelta(seconds=threshold)).removesuffix(":00").removesuffix(" 00:00")
        )
    # The midpoint of 0.2 and 0.4 is 0.30000000000000004, and to be below it is to be <= 0.3.
    short = f"{threshold:.12g}"
    if float(short) == math.nextafter(threshold, -math.inf):
        return Bound(short, "<=", ">")
    if float(short) == math.nextafter(threshold, math.inf):
        return Bound(short)
    return Bound(repr(threshold).removesuffix(".0"))


class Wording:
    """Lists longer than `max_values` are cut short, for pictures."""

    def __init__(self, outline: Outline, max_values: int | None = None) -> None:
        self._outline = outline
        self._max_values = max_values
        self.names = {feature: visible(name) for feature, name in outline.names.items()}
        tree, size = outline.tree, outline.size
        self._share: list[float] | None = None
        if tree.class_counts is not None:
            commonest = tree.class_counts[np.arange(size), tree.label[:size]]
            self._share = (commonest / np.maximum(tree.weight[:size], 1)).tolist()

    def question(self, node: int) -> str:
        return self.names[self._outline.feature[node]]

    def condition(self, node: int) -> str:
        return f"{self.question(self._outline.parent[node])} {self.answer(node)}"

    def answer(self, node: int) -> str:
        outline = self._outline
        parent = outline.parent[node]
        threshold = outline.threshold[parent]
        if math.isnan(threshold):
            return self._membership(outline.categories[node])
        is_first = node == outline.children[parent].start
        if threshold == math.inf:
            return "is not missing" if is_first else "is missing"
        text, below, above = bound(threshold, outline.feature[parent] in outline.dates)
        missing = " or missing" if outline.takes_missing[node] else ""
        return f"{below if is_first else above} {text}{missing}"

    def label(self, node: int) -> str:
        """The class or the items; empty at an inner node of an identification tree."""
        labels = self._outline.labels[node]
        return visible(labels[0]) if len(labels) == 1 else self._listed(labels)

    def size(self, node: int) -> str:
        count = self._outline.n_rows[node]
        noun = "item" if self._share is None else "row"
        return f"{count:,} {noun}{'' if count == 1 else 's'}"

    def outcome(self, node: int) -> str:
        more = "" if self._outline.is_leaf[node] or self._outline.children[node] else " ..."
        if self._share is None:
            return self.label(node) or self.size(node) + more
        if not self._outline.n_rows[node]:
            return self.label(node) + more
        share = self._share[node]
        percent = "100" if share == 1 else min(round(100 * share), 99)
        return f"{self.label(node)} ({percent}% of {self.size(node)}){more}"

    def _membership(self, values: list[str | None]) -> str:
        present = [value for value in values if value is not None]
        if not present:
            return "is missing"
        listed = self._listed(present)
        text = f"= {listed}" if len(present) == 1 else f"in {{{listed}}}"
        return text if len(present) == len(values) else f"{text} or missing"

    def _listed(self, values: list[str]) -> str:
        shown = ", ".join(map(_distinguishable, values[: self._max_values]))
        rest = len(values) - (self._max_values or len(values))
        return f"{shown} and {rest:,} more" if rest > 0 else shown


@lru_cache(maxsize=1 << 14)
def _distinguishable(value: str) -> str:
    is_plain = value and value == value.strip() and "," not in value
    return visible(value) if is_plain else f'"{visible(value)}"'
