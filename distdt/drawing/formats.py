"""The formats by name, and drawings that show themselves in a notebook."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from distdt.checks import one_of
from distdt.drawing.dot import dot_lines
from distdt.drawing.outline import Outline, depth_within
from distdt.drawing.rules import rule_lines
from distdt.drawing.svg import svg_lines
from distdt.drawing.text import key_lines, text_lines
from distdt.drawing.wording import BRIEF
from distdt.errors import InputError
from distdt.tree import Tree

_PLAIN_FORMATS: dict[str, Callable[[Outline], Iterator[str]]] = {
    "text": text_lines,
    "rules": rule_lines,
    "key": key_lines,
    "dot": dot_lines,
    "svg": svg_lines,
}
FORMATS = (*_PLAIN_FORMATS, "sql")
_NOTEBOOK_NODES = 40


class Drawing(str):
    """Text that IPython shows as it stands or, if it is SVG, as a picture."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self)

    def _repr_svg_(self) -> str | None:
        return str(self) if self.startswith("<svg") else None


def draw(
    tree: Tree, format: str = "text", *, depth: int | None = None, dialect: str | None = None
) -> Drawing:
    """The tree in one of `FORMATS`, down to `depth` if that is given. `dialect` is for SQL."""
    return Drawing("\n".join(drawing_lines(tree, format, depth=depth, dialect=dialect)))


def drawing_lines(
    tree: Tree, format: str, *, depth: int | None = None, dialect: str | None = None
) -> Iterator[str]:
    """`draw`, a line at a time."""
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    if depth is not None and depth < 0:
        raise InputError(f"The depth must be 0 or more, not {depth}.")
    if format == "sql":
        from distdt.drawing.dialects import DIALECTS
        from distdt.drawing.sql import sql_lines

        one_of("The dialect", dialect or "sqlite", DIALECTS)
        return sql_lines(Outline(tree, depth), dialect or "sqlite")
    if dialect is not None:
        raise InputError(f"A dialect is for the format sql, and this is {format}.")
    return _PLAIN_FORMATS[format](Outline(tree, depth))


def summary_text(tree: Tree, n_nodes: int) -> str:
    """The top of the tree in about so many lines, with long lists and values cut short."""
    lines = text_lines(Outline(tree, depth_within(tree, n_nodes)), BRIEF)
    shown = list(islice(lines, 2 * n_nodes))
    rest = sum(1 for _ in lines)
    return "\n".join([*shown, f"... and {rest:,} more branches"] if rest else shown)


def notebook_svg(tree: Tree) -> str:
    """As many levels of the tree as fit a notebook's cell."""
    return str(draw(tree, "svg", depth=depth_within(tree, _NOTEBOOK_NODES)))
