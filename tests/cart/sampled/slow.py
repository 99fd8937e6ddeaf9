"""Scores of every split of a count table, straight from their definitions."""

import numpy as np

from distdt.cart.options import Options
from tests.cart.reference import SCORES

RULES = Options().rules(0)


def score(counts, z, criterion="twoing", min_leaf=1):
    right = (z >> np.arange(len(counts)) & 1) @ counts
    left = counts.sum(axis=0) - right
    if min(left.sum(), right.sum()) < min_leaf:
        return 0
    return SCORES[criterion](left.tolist(), right.tolist())


def scores(counts, criterion="twoing", min_leaf=1):
    return np.array([float(score(counts, z, criterion, min_leaf)) for z in range(2 ** len(counts))])


def best_of(counts, candidates, min_leaf=1):
    return max(sorted({0, *candidates}), key=lambda z: score(counts, z, min_leaf=min_leaf))


def random_table(seed, n_values, n_classes=3, most=20):
    """With no empty value and no empty class."""
    counts = np.random.default_rng(seed).integers(0, most + 1, (n_values, n_classes))
    counts[~counts.any(axis=1), 0] = 1
    counts[0, ~counts.any(axis=0)] = 1
    return counts
