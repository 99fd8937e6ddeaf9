"""Options that several commands share."""

from typing import Annotated, Literal

from typer import Argument, Option

_RESULTS = "Results"
_ENGINE = "Engine"

Data = Annotated[
    str, Argument(metavar="DATA", help="A CSV, TSV, Parquet, Excel or ARFF file, or a URI.")
]
DataSet = Annotated[
    list[str],
    Argument(metavar="DATA...", help="A table; or a data set, as a folder, a glob or many files."),
]
Run = Annotated[str, Argument(metavar="RUN", help="The folder or URI of a stored run.")]
Target = Annotated[str, Option("--target", metavar="COL", help="The column to predict.")]
TreeName = Annotated[
    str | None, Option("--tree", metavar="NAME", help="Which tree, if the run has several.")
]
Seed = Annotated[int, Option("--seed", min=0, help="Seed of everything random.")]

Out = Annotated[
    str | None,
    Option("--out", metavar="RUN", help="Store the run here.", rich_help_panel=_RESULTS),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace a finished run.", rich_help_panel=_RESULTS)
]

Workers = Annotated[
    int | None,
    Option(
        "--workers",
        min=1,
        show_default="all cores",
        help="Threads or actors.",
        rich_help_panel=_ENGINE,
    ),
]
EngineKind = Annotated[
    Literal["auto", "local", "ray"],
    Option(
        "--engine",
        help="auto: Ray inside a Ray job or with --address, and threads otherwise.",
        rich_help_panel=_ENGINE,
    ),
]
Address = Annotated[
    str | None,
    Option("--address", metavar="HOST:PORT", help="A Ray cluster's head.", rich_help_panel=_ENGINE),
]

Criterion = Annotated[
    Literal["twoing", "gini", "entropy"], Option("--criterion", help="How a split is scored.")
]
Branching = Annotated[
    Literal["binary", "multiway"],
    Option("--branching", help="multiway: one child for each category."),
]
