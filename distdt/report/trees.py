"""Trees as the JSON that assets/tree.js browses."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from distdt.drawing.colours import class_colour
from distdt.drawing.outline import Outline, depth_within
from distdt.drawing.wording import Wording, visible
from distdt.report.blocks import View, text_of
from distdt.tree import Tree, matching, q_tree

NODES_A_TREE, NODES_A_PAGE, VIEWS_A_PAGE = 100_000, 300_000, 200
_VALUES_SHOWN = 200


class Browser(NamedTuple):
    views: list[dict[str, Any]]
    trees: list[str]  # each as JSON, and only once however many views show it
    n_left_out: int


def browser(views: Sequence[View], load: Callable[[str | None], Tree]) -> Browser:
    """As many of the views as fit a page."""
    shown: list[dict[str, Any]] = []
    places: dict[str, int] = {}
    n_nodes = 0
    for view in views[:VIEWS_A_PAGE]:
        if n_nodes >= NODES_A_PAGE:
            break
        trees = [load(name) for name in view.trees]
        depth = min(
            (depth_within(tree, NODES_A_TREE) for tree in trees if len(tree) > NODES_A_TREE),
            default=None,
        )
        outlines = [Outline(tree, depth) for tree in trees]
        entry: dict[str, Any] = {"title": view.title, "names": view.trees, "depth": depth}
        indexes = []
        for outline in outlines:
            content = json.dumps(_nodes(outline), separators=(",", ":"))
            n_nodes += 0 if content in places else outline.size
            indexes.append(places.setdefault(content, len(places)))
        if len(trees) == 2:
            same = matching(*trees).same[: outlines[0].size]
            entry |= {"qTree": text_of(q_tree(*trees)), "differing": np.flatnonzero(~same).tolist()}
        shown.append(entry | {"trees": indexes})
    # Inside a script element, only "<" could end the data early.
    contents = [content.replace("<", "\\u003c") for content in places]
    return Browser(shown, contents, len(views) - len(shown))


def _nodes(outline: Outline) -> dict[str, Any]:
    tree, size = outline.tree, outline.size
    wording, nodes = Wording(outline, _VALUES_SHOWN), range(size)
    content: dict[str, Any] = {
        "names": list(wording.names.values()),
        "feature": np.where(
            tree.is_leaf[:size], -1, np.searchsorted(list(wording.names), tree.feature[:size])
        ).tolist(),
        "answer": ["", *map(wording.answer, nodes[1:])],
        "children": list(map(len, outline.children)),
        "rows": outline.n_rows,
    }
    if tree.class_counts is None:
        return content | {"items": list(map(wording.label, nodes))}
    counts = tree.class_counts[:size]
    owners, classes = np.nonzero(counts)
    return content | {
        "classes": list(map(visible, tree.labels.to_pylist())),
        "colours": list(map(class_colour, range(len(tree.labels)))),
        "label": tree.label[:size].tolist(),
        "score": [float(f"{score:.4g}") for score in np.nan_to_num(tree.score[:size]).tolist()],
        "unproven": np.flatnonzero(~tree.proven[:size]).tolist(),
        "countStarts": np.searchsorted(owners, np.arange(size + 1)).tolist(),
        "countClasses": classes.tolist(),
        "counts": counts[owners, classes].tolist(),
    }
