"""The words for a node: the *answer* that leads to it, and the *outcome* of ending there."""

import math
from functools import cache, lru_cache
from typing import NamedTuple

from distdt.drawing.conditions import Condition, Members, as_trained
from distdt.drawing.outline import Outline
from distdt.drawing.thresholds import Bound, bound
from distdt.text import and_more, clipped, counted, percent, visible


class Limits(NamedTuple):
    """How much of users' text is shown; None is all of it."""

    n_values: int | None = None  # of one list
    length: int | None = None  # of one name or value


WHOLE, BRIEF = Limits(), Limits(8, 120)


class Wording:
    def __init__(self, outline: Outline, limits: Limits = WHOLE) -> None:
        self._outline, self._limits = outline, limits
        self.names = {feature: self.text(name) for feature, name in outline.names.items()}
        self._bound = cache(self._bound_of)
        self._label, self._figures = cache(self.text), cache(self._figures_of)
        tree = outline.tree
        self._share: list[float] | None = None
        if tree.counts is not None:
            self._share = tree.counts.pick(tree.counts.shares, tree.label)[: outline.size].tolist()
            self._of = "by weight," if tree.is_weighted else "of"

    def text(self, name: str) -> str:
        return visible(clipped(name, self._limits.length))

    def question(self, node: int) -> str:
        return self.names[self._outline.feature[node]]

    def condition(self, node: int) -> str:
        return f"{self.question(self._outline.parent[node])} {self.answer(node)}"

    def answer(self, node: int) -> str:
        """What the training rows that came here had."""
        outline = self._outline
        return self._demand(outline.feature[outline.parent[node]], as_trained(outline, node))

    def clause(self, feature: int, condition: Condition) -> str:
        """A whole condition, to stand between ANDs."""
        text = f"{self.names[feature]} {self._demand(feature, condition)}"
        if isinstance(condition, Members):
            is_compound = condition.values and condition.takes_missing != condition.is_negated
            return f"({text})" if is_compound else text
        low, high, takes_missing = condition
        if low == math.inf:
            return text
        if low is not None and high is not None:
            limit, _, operator = self._bound(feature, low)
            text = f"{limit} {'<' if operator == '>' else '<='} {text}"
        return f"({text})" if takes_missing else text

    def label(self, node: int) -> str:
        """The class or the items; empty at an inner node of an identification tree."""
        labels = self._outline.labels[node]
        return self._label(labels[0]) if len(labels) == 1 else self.listed(labels)

    def size(self, node: int) -> str:
        return counted(self._outline.n_rows[node], "item" if self._share is None else "row")

    def outcome(self, node: int) -> str:
        more = "" if self._outline.is_leaf[node] or self._outline.children[node] else " ..."
        if self._share is None:
            return self.label(node) or self.size(node) + more
        if not self._outline.n_rows[node]:
            return self.label(node) + more
        figures = self._figures(self._share[node], self._outline.n_rows[node])
        return f"{self.label(node)} {figures}{more}"

    def listed(self, values: list[str]) -> str:
        n_shown, length = self._limits
        shown = ", ".join(value_text(value, length) for value in values[:n_shown])
        return shown if n_shown is None else shown + and_more(len(values) - n_shown)

    def _figures_of(self, share: float, n_rows: int) -> str:
        return f"({percent(share)} {self._of} {counted(n_rows, 'row')})"

    def _demand(self, feature: int, condition: Condition) -> str:
        """The words after the column's name. Of two limits, they hold the upper."""
        if isinstance(condition, Members):
            return self._membership(condition)
        low, high, takes_missing = condition
        if low == math.inf:
            return "is missing"
        if high is not None:
            text, operator, _ = self._bound(feature, high)
        elif low is not None:
            text, _, operator = self._bound(feature, low)
        else:
            return "is not missing"
        return f"{operator} {text}{' or missing' if takes_missing else ''}"

    def _bound_of(self, feature: int, threshold: float) -> Bound:
        return bound(threshold, self._outline.kinds[feature], self._outline.notations[feature])

    def _membership(self, members: Members) -> str:
        """A missing cell is unequal to every value, so only its exclusion needs saying."""
        values, is_negated, takes_missing = members
        if not values:
            return "is not missing" if is_negated else "is missing"
        one, many = ("!=", "not in") if is_negated else ("=", "in")
        listed = self.listed(values)
        text = f"{one} {listed}" if len(values) == 1 else f"{many} {{{listed}}}"
        if is_negated:
            return text if takes_missing else f"{text} and not missing"
        return f"{text} or missing" if takes_missing else text


@lru_cache(maxsize=1 << 14)
def value_text(value: str, length: int | None) -> str:
    """In quotes where it could be taken for several values, or for words of the rule."""
    is_plain = value and value == value.strip() and not value.endswith(" missing")
    text = visible(clipped(value, length))
    return text if is_plain and "," not in value and " AND " not in value else f'"{text}"'
