"""Filling the template. The page loads nothing, and its policy lets only its own script run."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from distdt.errors import InputError
from distdt.report import single, studies, sweeps
from distdt.report.blocks import Contents, text_of
from distdt.report.trees import browser
from distdt.runs import Run

_ASSETS = Path(__file__).with_name("assets")
_OPENING = "<!doctype html>\n<!-- distdt report -->\n"
_CONTENTS: dict[str, Callable[[Run], Contents]] = {
    "fit": single.fit_contents,
    "identify": single.identify_contents,
    "reduce": single.reduce_contents,
    "minimize": single.minimize_contents,
    "reproduce": studies.reproduce_contents,
    "compare": studies.compare_contents,
    "sweep": sweeps.sweep_contents,
    "tune": studies.tune_contents,
}


def render_report(run: Run) -> str:
    if run.kind not in _CONTENTS:
        raise InputError(f"This distdt has no report for a run of kind {run.kind!r}.")
    contents = _CONTENTS[run.kind](run)
    script = (_ASSETS / "tree.js").read_text("utf-8")
    templates = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return _OPENING + templates.get_template("page.html").render(
        run=run,
        contents=contents,
        browser=browser(contents.views, lru_cache(maxsize=4)(run.tree)),
        settings=list(_flattened(run.options)),
        results=list(_flattened(run.details)),
        versions=list(_flattened(run.versions)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def is_report(start: bytes) -> bool:
    """Whether a file that starts with these bytes is a page that `render_report` made."""
    return start.startswith(_OPENING.encode())


def _flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif text := text_of(value):
            yield prefix + name, text if len(text) <= 400 else f"{text[:400]} ..."
