"""Run the examples of every page, in order, in a new process and an empty folder.

Python blocks run as they stand, and so does each `$` line of a console block. A block after
`<!-- not run -->` is skipped.
"""

import re
import shlex
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(python|console)\n(.*?)^```", re.M | re.S)


def program_of(page):
    lines = []
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            lines.append(block)
            continue
        for command in re.findall(r"^\$ (?:scripts/)?distdt (.*)", block.replace("\\\n", ""), re.M):
            arguments = [sys.executable, "-m", "distdt", *shlex.split(command)]
            lines.append(f"__import__('subprocess').run({arguments!r}, check=True)")
    return "\n".join(lines)


@pytest.mark.parametrize("page", list(filter(program_of, PAGES)), ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path):
    command = [sys.executable, "-c", program_of(page)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
