"""A tree as text, rules, an identification key, DOT, SVG or SQL."""

from distdt.drawing.formats import FORMATS, Drawing, draw, drawing_lines, notebook_svg, summary_text

__all__ = ["FORMATS", "Drawing", "draw", "drawing_lines", "notebook_svg", "summary_text"]
