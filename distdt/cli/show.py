"""`distdt show`"""

import sys
from typing import Annotated, Literal

from typer import Option

from distdt.cli import options


def show(
    run: options.Run,
    format: Annotated[
        Literal["text", "rules", "key", "dot", "svg", "sql"],
        Option("--format", help="key: numbered questions. sql: one CASE expression."),
    ] = "text",
    dialect: Annotated[
        Literal["sqlite", "duckdb", "postgres", "mysql", "spark", "bigquery"] | None,
        Option("--dialect", show_default="sqlite", help="Of SQL. mysql is for MariaDB too."),
    ] = None,
    depth: Annotated[
        int | None, Option("--depth", min=0, show_default="all", help="Levels to show.")
    ] = None,
    tree: options.TreeName = None,
) -> None:
    """Print a run's tree as text, rules, an identification key, DOT, SVG or SQL."""
    from distdt.drawing import drawing_lines
    from distdt.runs import open_run

    lines = drawing_lines(open_run(run).tree(tree), format, depth=depth, dialect=dialect)
    sys.stdout.writelines(f"{line}\n" for line in lines)
    sys.stdout.flush()
