"""`distdt report`"""

import os
from typing import Annotated

from typer import Option

from distdt.cli import options
from distdt.errors import InputError


def report(
    run: options.Run,
    out: Annotated[
        str | None,
        Option("--out", metavar="FILE", show_default="RUN.html", help="Where to write the page."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a file that is not an earlier report.")
    ] = False,
) -> None:
    """Write one self-contained HTML page about a run."""
    from distdt.data.writing import replacing
    from distdt.locations import check_output, is_uri, resolve, shown
    from distdt.report import render_report
    from distdt.runs import open_run

    stored = open_run(run)
    if out is None:
        folder, name = os.path.split(resolve(run)[1])
        out = f"{name}.html" if is_uri(run) else os.path.join(folder, f"{name}.html")
    check_output(out, stored.file_locations, overwrite=True)
    if not overwrite:
        _refuse_other_file(out)
    page = render_report(stored)
    with replacing(out) as sink:
        sink.write(page.encode())
    print(shown(out))


def _refuse_other_file(location: str) -> None:
    from distdt.locations import resolve, shown
    from distdt.report import is_report

    filesystem, path = resolve(location)
    if filesystem.get_file_info(path).is_file:
        with filesystem.open_input_stream(path) as file:
            if not is_report(file.read(100)):
                raise InputError(
                    f"{shown(location)} exists and is not a report. Pass another --out, or "
                    "--overwrite."
                )
