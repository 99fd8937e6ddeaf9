"""Run the examples of every page, in order, in a new process and an empty folder.

Python blocks run as they stand, and so does each `$` line of a console block. A block after
`<!-- not run -->` is skipped. So are a released page's examples if today's page has the same.
"""

import re
import shlex
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = "bbc2bf1"
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(python|console)\n(.*?)^```", re.M | re.S)


def program_of(text):
    lines = []
    for language, block in BLOCK.findall(text):
        if language == "python":
            lines.append(block)
            continue
        for command in re.findall(r"^\$ (?:scripts/)?distdt (.*)", block.replace("\\\n", ""), re.M):
            arguments = [sys.executable, "-m", "distdt", *shlex.split(command)]
            lines.append(f"__import__('subprocess').run({arguments!r}, check=True)")
    return "\n".join(lines)


def run(program, folder):
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def git(*arguments):
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"needs the commit {RELEASED}, which this copy lacks")
    return done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if program_of(page.read_text())], ids=lambda page: page.stem
)
def test_the_examples_run(page, tmp_path):
    run(program_of(page.read_text()), tmp_path)


@pytest.mark.slow
def test_the_released_examples_still_run_with_every_import_that_is_shown(tmp_path_factory):
    names = git("ls-tree", "-r", "--name-only", RELEASED, "README.md", "docs").split()
    texts = [git("show", f"{RELEASED}:{name}") for name in names if name.endswith(".md")]
    for program in set(map(program_of, texts)) - {program_of(page.read_text()) for page in PAGES}:
        run(program, tmp_path_factory.mktemp("released"))
    imports = re.findall(r"^from distdt\S* import [\w, ]+$", "\n".join(texts), re.M)
    assert len(imports) > 5
    run("\n".join(imports), ROOT)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
