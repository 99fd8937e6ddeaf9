"""What a run records about a classification tree."""

from typing import Any

import numpy as np

from distdt.cart.options import Options
from distdt.cart.predict import accuracy
from distdt.tree import Tree


def metrics_row(
    dataset: str, tree: Tree, settings: Options, seconds: float, **more: Any
) -> dict[str, Any]:
    """A row of metrics.parquet. `accuracy` is on the training rows."""
    sampler = settings.sampler
    return {
        "dataset": dataset,
        "height": settings.max_depth,
        "solver": sampler.name if sampler else "exact",
        "shots": sampler.shots if sampler else None,
        "seed": settings.seed,
        "nodes": len(tree),
        "q_tree": None,
        "accuracy": accuracy(tree),
        "seconds": seconds,
        "leaves": tree.n_leaves,
        "unproven": int(np.count_nonzero(~tree.proven)),
    } | more


def class_details(classes: list[Any]) -> dict[str, Any]:
    """For run.json: a tree's labels are text, and this keeps numbers and booleans what they are."""
    values = [label.item() if isinstance(label, np.generic) else label for label in classes]
    is_plain = all(isinstance(label, str | int | float) for label in values)
    return {"classes": values} if is_plain else {}
