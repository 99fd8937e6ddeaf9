"""A picture that needs no other program. The tree grows to the right, so that long names fit.

Each end has a row of its own, and each inner node stands midway between its outer children.
"""

import unicodedata
from collections.abc import Iterator
from html import escape
from operator import add

from distdt.drawing.colours import class_colour
from distdt.drawing.outline import Outline
from distdt.drawing.wording import BRIEF, Wording

_CHARACTER = 7.25  # the advance of a 12 px monospace font
_BOX_HEIGHT, _ROW, _GAP, _PADDING, _BAR, _MARGIN, _LEGEND_ROW = 44, 52, 24, 8, 5, 12, 20
_LEGEND_MIN_WIDTH = 480


def svg_lines(outline: Outline) -> Iterator[str]:
    wording, tree = Wording(outline, BRIEF), outline.tree
    nodes = range(outline.size)
    headings = ["all", *map(wording.condition, nodes[1:])]
    captions = [wording.size(n) if outline.children[n] else wording.outcome(n) for n in nodes]
    widths = [
        max(_text_width(heading), _text_width(caption)) + 2 * _PADDING
        for heading, caption in zip(headings, captions, strict=True)
    ]
    lefts = [_MARGIN]
    for parent in outline.parent[1:]:
        lefts.append(lefts[parent] + widths[parent] + _GAP)

    width = max(map(add, lefts, widths)) + _MARGIN
    classes = [] if tree.counts is None else list(map(wording.text, tree.labels.to_pylist()))
    legend, legend_width, legend_height = _legend(classes, max(width, _LEGEND_MIN_WIDTH))
    tops = _tops(outline, _MARGIN + legend_height)
    width, height = max(width, legend_width), max(tops) + _BOX_HEIGHT + _MARGIN
    colours = list(map(class_colour, range(len(classes))))
    segments = _bar_segments(outline)

    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Menlo,Consolas,monospace" font-size="12">'
    )
    yield '<rect width="100%" height="100%" fill="#fff"/>'
    yield from legend
    for node in nodes:
        left, top, box = lefts[node], tops[node], widths[node]
        if node:
            start, middle = tops[outline.parent[node]], _BOX_HEIGHT // 2
            yield (
                f'<path d="M{left - _GAP} {start + middle}h{_GAP // 2}V{top + middle}'
                f'H{left}" fill="none" stroke="#9aa4b1"/>'
            )
        inner = box - 2 * _PADDING
        bar = "".join(
            f'<rect x="{_PADDING + start * inner:.1f}" y="35" width="{share * inner:.1f}" '
            f'height="{_BAR}" fill="{colours[place]}"/>'
            for place, start, share in segments[node]
        )
        fill, weight = ("#fff", "normal") if outline.children[node] else ("#f1f4f8", "bold")
        yield (
            f'<g transform="translate({left} {top})"><rect width="{box}" height="{_BOX_HEIGHT}" '
            f'rx="5" fill="{fill}" stroke="#c3cad4"/>'
            f'<text x="{_PADDING}" y="15" fill="#1c2430">{escape(headings[node])}</text>'
            f'<text x="{_PADDING}" y="30" fill="#485464" font-weight="{weight}">'
            f"{escape(captions[node])}</text>{bar}</g>"
        )
    yield "</svg>"


def _text_width(text: str) -> int:
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return round(_CHARACTER * (len(text) + wide))


def _tops(outline: Outline, first: int) -> list[int]:
    tops = [0] * outline.size
    for row, node in enumerate(n for n in outline.preorder() if not outline.children[n]):
        tops[node] = first + row * _ROW
    for node in reversed(range(outline.size)):
        if children := outline.children[node]:
            tops[node] = (tops[children[0]] + tops[children[-1]]) // 2
    return tops


def _bar_segments(outline: Outline) -> list[list[tuple[int, float, float]]]:
    """For each node, each class in it, with the start and length of its share of the bar."""
    segments: list[list[tuple[int, float, float]]] = [[] for _ in range(outline.size)]
    if (counts := outline.tree.counts) is not None:
        drawn = slice(counts.classes.starts[outline.size])
        entries = counts.classes.owners[drawn], counts.classes.values[drawn], counts.shares[drawn]
        for node, place, share in zip(*(column.tolist() for column in entries), strict=True):
            _, start, length = segments[node][-1] if segments[node] else (0, 0.0, 0.0)
            segments[node].append((place, start + length, share))
    return segments


def _legend(classes: list[str], room: int) -> tuple[list[str], int, int]:
    """Its elements, width and height."""
    elements, left, top, width = [], _MARGIN, _MARGIN, 0
    for place, name in enumerate(classes):
        length = _text_width(name) + _GAP + _PADDING
        if left > _MARGIN and left + length > room:
            left, top = _MARGIN, top + _LEGEND_ROW
        elements.append(
            f'<rect x="{left}" y="{top}" width="10" height="10" fill="{class_colour(place)}"/>'
            f'<text x="{left + 15}" y="{top + 9}" fill="#1c2430">{escape(name)}</text>'
        )
        left += length
        width = max(width, left)
    return elements, width, top + _MARGIN if classes else 0
