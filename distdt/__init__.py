"""Decision trees as a batch service on Ray."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name loads on first use, so that the command line starts without NumPy or scikit-learn.
_HOMES = {
    "Anneal": "cart.split.sampled",
    "ClusterError": "errors",
    "HillClimb": "cart.split.sampled",
    "InputError": "errors",
    "Key": "identification",
    "QAOA": "cart.split.sampled",
    "SampledSolver": "cart.split.sampled",
    "Tree": "tree",
    "TreeClassifier": "estimators",
    "Uniform": "cart.split.sampled",
    "best_split": "cart.single",
    "draw": "drawing",
    "identify": "identification",
    "load": "loading",
    "q_tree": "tree",
}

__all__ = [
    "QAOA",
    "Anneal",
    "ClusterError",
    "HillClimb",
    "InputError",
    "Key",
    "SampledSolver",
    "Tree",
    "TreeClassifier",
    "Uniform",
    "best_split",
    "draw",
    "identify",
    "load",
    "q_tree",
]

if TYPE_CHECKING:
    from distdt.cart.single import best_split
    from distdt.cart.split.sampled import QAOA, Anneal, HillClimb, SampledSolver, Uniform
    from distdt.drawing import draw
    from distdt.errors import ClusterError, InputError
    from distdt.estimators import TreeClassifier
    from distdt.identification import Key, identify
    from distdt.loading import load
    from distdt.tree import Tree, q_tree


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'distdt' has no attribute {name!r}")
    return getattr(import_module(f"distdt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
