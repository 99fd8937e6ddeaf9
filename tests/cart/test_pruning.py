from fractions import Fraction

import numpy as np
import pytest

from distdt import TreeClassifier, q_tree
from distdt.cart.grow.grower import grow
from distdt.cart.metrics import rightly_labelled
from distdt.cart.options import Options
from distdt.cart.predict import leaves_of
from distdt.cart.pruning import collapse_prices
from distdt.cart.pruning import prune as prune_by
from distdt.cart.rows.local import LocalRows
from distdt.cart.rows.sample import Sample
from distdt.data.columns import columns_of
from distdt.fit import fit, rows_of_table
from distdt.tree.table import to_table
from tests.cart.reference import mixed_table


def losses(tree):
    return tree.weight - rightly_labelled(tree)


def prune(tree, alpha):
    return prune_by(tree, losses(tree), alpha)


def members(sample, y):
    return sample.members(y, np.bincount(y))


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
    steps = np.unique(collapse_prices(tree, losses(tree)))
    assert len(steps) > 3
    for alpha in [*(steps + 1e-9), *(steps[1:] - 1e-9), 1 / 512]:
        assert q_tree(prune(tree, alpha), smallest_best_subtree(tree, Fraction(alpha))) == 1


def test_cross_validation_equals_pruning_and_testing_a_copy_of_each_fold():
    X, y = mixed_table(0, 600)
    options = Options(seed=3, ccp_alpha="cv", folds=4)
    rows = rows_of_table(columns_of(X), y, options)
    tree, path, dataset = grow(rows, options), fit(rows, options).path, rows.dataset
    right = np.zeros(len(path.alphas))
    for fold in Sample(3).folds(4):
        fold_tree = grow(LocalRows(dataset.take(members(fold, dataset.y))), options)
        assert to_table(fold_tree).equals(to_table(grow(rows, options, fold)))
        held_out = members(fold.held_out(), dataset.y)
        for place, alpha in enumerate(path.alphas):
            pruned = prune(fold_tree, alpha)
            predicted = pruned.label[leaves_of(pruned, dataset, held_out)]
            right[place] += np.count_nonzero(predicted == dataset.y[held_out])
    assert path.errors == pytest.approx(1 - right / 600)
    assert path.n_leaves.tolist() == [prune(tree, alpha).n_leaves for alpha in path.alphas]
    limit = path.errors.min() + path.standard_errors[path.errors.argmin()]
    assert path.errors[path.chosen] <= limit < path.errors[path.chosen + 1 :].min()


def test_the_pruned_tree_ignores_workers():
    X, y = mixed_table(1, 3000)
    model = TreeClassifier(ccp_alpha="cv").fit(X, y)
    again = TreeClassifier(ccp_alpha="cv", n_jobs=2).fit(X, y)
    assert q_tree(model.tree_, again.tree_) == 1
    assert model.pruning_path_.errors.tolist() == again.pruning_path_.errors.tolist()
    assert model.get_n_leaves() < TreeClassifier().fit(X, y).get_n_leaves() / 4


@pytest.mark.parametrize("seed", range(5))
def test_samples_part_the_rows_evenly_by_class_and_need_only_a_position(seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(4, 1000, p=[0.6, 0.3, 0.09, 0.01]).astype(np.uint16)
    totals, training = np.bincount(y), Sample(seed, 0.2)
    test = members(training.held_out(), y)
    folds = [members(fold.held_out(), y) for fold in training.folds(5)]
    assert sorted(np.concatenate([test, *folds])) == list(range(1000))
    assert [len(part) for part in (test, *folds)] == [200, *[160] * 5]
    assert np.abs(np.bincount(y[test], None, 4) - 0.2 * totals).max() <= 1
    for fold, held_out in zip(training.folds(5), folds, strict=True):
        assert np.abs(np.bincount(y[held_out], None, 4) - 0.16 * totals).max() <= 2
        assert set(members(fold, y)) == set(members(training, y)) - set(held_out)
    later = training.held_out().members(y[300:], totals, np.bincount(y[:300], None, 4))
    assert (later + 300).tolist() == test[test >= 300].tolist()
    assert len(np.intersect1d(test, members(Sample(seed + 9, 0.2).held_out(), y))) < 70


def test_neighbours_share_a_fold_as_often_as_chance_has_it():
    y = np.zeros(5000, np.uint16)
    folds = np.empty(5000, int)
    for number, fold in enumerate(Sample(1).folds(10)):
        folds[members(fold.held_out(), y)] = number
    for lag in 1, 2, 10, 64:
        assert np.mean(folds[lag:] == folds[:-lag]) == pytest.approx(0.1, abs=0.02)
