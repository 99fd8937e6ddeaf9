from fractions import Fraction

import numpy as np
import pytest

from distdt import TreeClassifier, q_tree
from distdt.cart import Options, accuracy, grow
from distdt.cart.pruning import collapse_prices, cross_validate, prune
from distdt.cart.rows.sample import folds_of, train_and_test
from distdt.data.columns import columns_of
from distdt.data.encoder import encode_columns
from tests.cart.reference import mixed_table


def smallest_best_subtree(tree, alpha):
    cost, is_cut = {}, np.zeros(len(tree), bool)
    for node in reversed(range(len(tree))):
        counts = tree.class_counts[node]
        cost[node] = Fraction(int(counts.sum() - counts.max()), int(tree.weight[0])) + alpha
        if tree.n_children[node]:
            below = sum(cost[tree.first_child[node] + k] for k in range(tree.n_children[node]))
            is_cut[node], cost[node] = cost[node] <= below, min(cost[node], below)
    return tree.cut(is_cut)


@pytest.mark.parametrize("branching", ["binary", "multiway"])
@pytest.mark.parametrize("seed", range(4))
def test_pruning_gives_the_smallest_best_subtree(seed, branching):
    tree = TreeClassifier(branching=branching).fit(*mixed_table(seed, 512)).tree_
    steps = np.unique(collapse_prices(tree))
    assert len(steps) > 3
    for alpha in [*(steps + 1e-9), *(steps[1:] - 1e-9), 1 / 512]:
        assert q_tree(prune(tree, alpha), smallest_best_subtree(tree, Fraction(alpha))) == 1


def test_cross_validation_equals_pruning_and_testing_each_fold():
    X, y = mixed_table(0, 600)
    dataset, settings = encode_columns(columns_of(X), y), Options(seed=3)
    tree = grow(dataset, settings)
    folds = folds_of(dataset, 4, 3)
    path = cross_validate(tree, dataset, settings, folds)
    right = np.zeros(len(path.alphas))
    for fold in range(4):
        fold_tree = grow(dataset.take(np.flatnonzero(folds != fold)), settings)
        held_out = dataset.take(np.flatnonzero(folds == fold))
        right += [accuracy(prune(fold_tree, a), held_out) * len(held_out) for a in path.alphas]
    assert path.errors == pytest.approx(1 - right / 600)
    assert path.n_leaves.tolist() == [prune(tree, alpha).n_leaves for alpha in path.alphas]
    limit = path.errors.min() + path.standard_errors[path.errors.argmin()]
    assert path.errors[path.chosen] <= limit < path.errors[path.chosen + 1 :].min()


def test_the_pruned_tree_ignores_row_order_and_workers():
    X, y = mixed_table(1, 3000)
    model = TreeClassifier(ccp_alpha="cv").fit(X, y)
    again = TreeClassifier(ccp_alpha="cv", n_jobs=2).fit(X[::-1], y[::-1])
    assert q_tree(model.tree_, again.tree_) == 1
    assert model.pruning_path_.errors.tolist() == again.pruning_path_.errors.tolist()
    assert model.get_n_leaves() < TreeClassifier().fit(X, y).get_n_leaves() / 4


def test_the_test_part_is_stratified_and_seeded():
    X, y = mixed_table(2, 1000)
    dataset = encode_columns(columns_of(X), y)
    train, test = train_and_test(dataset, 0.2, 0)
    assert (len(train), len(test)) == (800, 200)
    assert np.abs(np.bincount(test.y) - 0.2 * np.bincount(dataset.y)).max() <= 1
    assert test.fingerprint() != train_and_test(dataset, 0.2, 1)[1].fingerprint()
