"""Graphviz source."""

import textwrap
from collections.abc import Iterator

from distdt.drawing.colours import class_colour
from distdt.drawing.outline import Outline
from distdt.drawing.wording import Limits, Wording

_LIMITS, _LINE_WIDTH = Limits(40, 400), 32
# Graphviz reads backslash escapes and HTML entities inside a quoted label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def dot_lines(outline: Outline) -> Iterator[str]:
    wording, tree = Wording(outline, _LIMITS), outline.tree
    classes = [0] * outline.size if tree.counts is None else tree.label.tolist()
    yield "digraph tree {"
    yield '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];'
    yield "  edge [fontname=Helvetica, fontsize=11];"
    for node in range(outline.size):
        if outline.children[node]:
            yield f"  {node} [label={_label(wording.question(node), wording.size(node))}];"
        else:
            tint = class_colour(classes[node]) + "40"
            yield f'  {node} [label={_label(wording.outcome(node))}, fillcolor="{tint}"];'
        if node:
            yield f"  {outline.parent[node]} -> {node} [label={_label(wording.answer(node))}];"
    yield "}"


def _label(*parts: str) -> str:
    lines = [line.translate(_ESCAPES) for part in parts for line in _wrapped(part)]
    return '"' + "\\n".join(lines) + '"'


def _wrapped(text: str) -> list[str]:
    if len(text) <= _LINE_WIDTH:
        return [text]
    return textwrap.wrap(text, _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
