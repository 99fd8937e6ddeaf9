"""Open a stored run as the object that made it."""

from typing import Any

from distdt.locations import Location
from distdt.runs import open_run


def load(location: Location, tree: str | None = None) -> Any:
    """A `TreeClassifier`, or the result of `identify`. `tree` chooses among a run's trees."""
    run = open_run(location)
    if run.tree(tree).items is None:
        from distdt.estimators import TreeClassifier
        from distdt.model import Model

        return TreeClassifier.of(Model.load(run, tree))
    from distdt.identification import Key

    return Key.from_run(run, tree)
