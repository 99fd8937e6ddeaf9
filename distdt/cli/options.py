"""Options that several commands share."""

from typing import Annotated, Literal

from typer import Argument, Option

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

Criterion = Annotated[
    Literal["twoing", "gini", "entropy"], Option("--criterion", help="How a split is scored.")
]
Branching = Annotated[
    Literal["binary", "multiway"],
    Option("--branching", help="multiway: one child for each category."),
]
