"""Classification trees: split rules, the grower, pruning and prediction."""

from distdt.cart.grow.fitting import grow
from distdt.cart.options import Options
from distdt.cart.predict import accuracy, apply, leaves_of
from distdt.cart.split.single import Split, best_split

__all__ = ["Options", "Split", "accuracy", "apply", "best_split", "grow", "leaves_of"]
