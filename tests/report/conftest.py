import shutil

import pytest

from distdt.report import render_report
from distdt.runs import open_run

# Chromium must look up and call no host by itself.
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def visit(chromium, tmp_path):
    """Open a run's report. The test fails if the page logs an error or asks for anything."""
    page, faults = chromium.new_page(), []
    page.set_default_timeout(10_000)
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("dialog", faults.append)
    path = tmp_path / "report.html"
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def visit(run):
        path.write_text(render_report(open_run(run)), "utf-8")
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert not faults
