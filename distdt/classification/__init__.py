"""Classification trees: split rules, the grower, pruning and prediction."""

from distdt.classification.fitting import grow
from distdt.classification.prediction import accuracy, apply, leaves_of
from distdt.classification.settings import Settings
from distdt.classification.single import Split, best_split

__all__ = ["Settings", "Split", "accuracy", "apply", "best_split", "grow", "leaves_of"]
