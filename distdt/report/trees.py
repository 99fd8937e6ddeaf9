"""Trees as the JSON that assets/tree.js browses."""

import json
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from distdt.drawing.colours import class_colour
from distdt.drawing.conditions import merged_conditions
from distdt.drawing.outline import Outline, depth_within
from distdt.drawing.wording import Limits, Wording, value_text
from distdt.report.blocks import View, text_of
from distdt.text import and_more, percent
from distdt.tree import Tree, matching, q_tree

NODES_A_TREE, NODES_A_PAGE, VIEWS_A_PAGE = 100_000, 300_000, 200
_CHARACTERS_A_PAGE = 2**25
_ENTRIES_A_TREE = 2**19  # values listed at its nodes, and classes present there
_TEXT_A_TREE = 2**22  # characters of distinct names and values
_SHORTEST, _LONGEST = 40, 2000  # that one of those is cut to
_LONGEST_LIST = 65_535


class Browser(NamedTuple):
    views: list[dict[str, Any]]
    trees: list[str]  # each as JSON, and only once however many views show it
    n_left_out: int


def browser(views: Sequence[View], load: Callable[[str | None], Tree]) -> Browser:
    """As many of the views as fit a page."""
    shown: list[dict[str, Any]] = []
    places: dict[str, int] = {}
    n_nodes = n_characters = 0
    for view in views[:VIEWS_A_PAGE]:
        if n_nodes >= NODES_A_PAGE or n_characters >= _CHARACTERS_A_PAGE:
            break
        trees = [load(name) for name in view.trees]
        depths = (fits for tree in trees if (fits := _depth_that_fits(tree)) < tree.height)
        depth = min(depths, default=None)
        outlines = [Outline(tree, depth) for tree in trees]
        entry: dict[str, Any] = {"title": view.title, "names": view.trees, "depth": depth}
        indexes = []
        for outline in outlines:
            content = json.dumps(_nodes(outline), separators=(",", ":"), ensure_ascii=False)
            if content not in places:
                n_nodes, n_characters = n_nodes + outline.size, n_characters + len(content)
            indexes.append(places.setdefault(content, len(places)))
        if len(trees) == 2:
            same = matching(*trees).same[: outlines[0].size]
            entry |= {"qTree": text_of(q_tree(*trees)), "differing": np.flatnonzero(~same).tolist()}
        shown.append(entry | {"trees": indexes})
    # Inside a script element, only "<" could end the data early.
    contents = [content.replace("<", "\\u003c") for content in places]
    return Browser(shown, contents, len(views) - len(shown))


def _depth_that_fits(tree: Tree) -> int:
    lists = [tree.categories, tree.counts.classes if tree.counts else tree.items]
    entries = np.cumsum(sum(it.lengths for it in lists if it is not None))
    return depth_within(tree, min(NODES_A_TREE, int(entries.searchsorted(_ENTRIES_A_TREE)) + 1))


class _PooledWording(Wording):
    """Writes each list as the numbers of its values between two NULs, for the page to fill in."""

    def __init__(self, outline: Outline) -> None:
        texts = set(chain(*outline.categories, *outline.labels))
        lengths = np.array([len(text or "") for text in (*texts, *outline.names.values())])
        self._length = _LONGEST
        while self._length > _SHORTEST and lengths.clip(max=self._length).sum() > _TEXT_A_TREE:
            self._length = max(self._length // 2, _SHORTEST)
        super().__init__(outline, Limits(length=self._length))
        self._places: dict[str, int] = {}
        self._room = 4 * _ENTRIES_A_TREE

    def listed(self, values: list[str]) -> str:
        n_shown = _LONGEST_LIST if self._room > 0 else 3
        self._room -= min(len(values), n_shown)
        places = (self._places.setdefault(value, len(self._places)) for value in values[:n_shown])
        rest = and_more(len(values) - n_shown)
        return f"\0{','.join(map(str, places))}\0{rest}" if values else ""

    def values(self) -> list[str]:
        return [value_text(value, self._length) for value in self._places]


def _nodes(outline: Outline) -> dict[str, Any]:
    tree, size = outline.tree, outline.size
    wording, nodes = _PooledWording(outline), range(size)
    content: dict[str, Any] = {
        "names": list(wording.names.values()),
        "feature": np.where(
            tree.is_leaf[:size], -1, np.searchsorted(list(wording.names), tree.feature[:size])
        ).tolist(),
        "answer": ["", *map(wording.answer, nodes[1:])],
        "children": list(map(len, outline.children)),
        "rows": outline.n_rows,
    }
    if tree.counts is None:
        content["items"] = list(map(wording.label, nodes))
    else:
        starts = tree.counts.classes.starts[: size + 1]
        shares, share_of = np.unique(tree.counts.shares[: starts[-1]], return_inverse=True)
        content |= {
            "classes": list(map(wording.text, tree.labels.to_pylist())),
            "colours": list(map(class_colour, range(len(tree.labels)))),
            "label": tree.label[:size].tolist(),
            "score": [float(f"{it:.4g}") for it in np.nan_to_num(tree.score[:size]).tolist()],
            "unproven": np.flatnonzero(~tree.proven[:size]).tolist(),
            "isWeighted": tree.is_weighted,
            "countStarts": starts.tolist(),
            "countClasses": tree.counts.classes.values[: starts[-1]].tolist(),
            "countShares": share_of.tolist(),
            "shares": [percent(share, 1) for share in shares.tolist()],
        }
    clauses = [""] * size
    for node, feature, condition in merged_conditions(outline):
        clauses[node] = wording.clause(feature, condition)
    return content | {"clause": clauses, "values": wording.values()}
