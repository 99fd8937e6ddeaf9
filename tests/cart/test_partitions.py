import numpy as np
import pytest

from distdt import InputError, best_split
from distdt.cart.options import Options
from distdt.cart.single import search_table
from tests.cart.reference import SCORES, brute_force


def z_of(split):
    return sum(1 << int(value) for value in np.flatnonzero(split.right))


def random_table(rng, n_values, n_classes, most):
    counts = rng.integers(0, most + 1, (n_values, n_classes))
    counts[np.arange(n_values), rng.integers(0, n_classes, n_values)] += 1
    return counts


def rules(criterion="twoing", **limits):
    return Options(criterion=criterion).rules(0)._replace(**limits)


@pytest.mark.parametrize("method", [{"subset_limit": 0}, {"grouping_limit": 0}], ids=str)
def test_both_exact_methods_agree_with_brute_force(method):
    rng = np.random.default_rng(0)
    for trial in range(300):
        n_classes = int(rng.integers(2, 6))
        criterion = rng.choice(list(SCORES)) if n_classes == 2 else "twoing"
        counts = random_table(rng, rng.integers(2, 8), n_classes, rng.choice([1, 2, 9]))
        if trial % 3 == 0 and criterion != "entropy":
            # Ties, and near-ties that floats cannot tell apart.
            counts = counts * 3_000_017 + (trial % 2) * rng.integers(0, 2, counts.shape)
        split = search_table(counts, rules(criterion, **method))
        score, z = brute_force(counts, criterion)
        assert (z_of(split), split.proven) == (z, True)
        assert split.score == pytest.approx(float(score), abs=1e-10)


@pytest.mark.parametrize("criterion", list(SCORES))
def test_bounds_skip_no_winning_subset(criterion):
    rng = np.random.default_rng(2)
    for trial in range(60):
        counts = random_table(rng, rng.integers(6, 10), rng.integers(3, 6), rng.choice([0, 1, 9]))
        counts *= [1, rng.geometric(0.2, (len(counts), 1)), 50_021][trial % 3]
        min_leaf = int(rng.choice([1, counts.sum() // 3]))
        split = search_table(counts, rules(criterion, grouping_limit=0, min_leaf=min_leaf))
        assert (z_of(split), split.proven) == (brute_force(counts, criterion, min_leaf)[1], True)


def best_prefix_score(counts):
    """Every class grouping, sorted and scanned with no bound."""
    sizes, total, best = counts.sum(axis=1), counts.sum(), 0
    for grouping in range(1, 2 ** (counts.shape[1] - 1)):
        in_group = counts @ (grouping >> np.arange(counts.shape[1]) & 1)
        order = np.argsort(in_group / sizes)
        left, grouped = sizes[order].cumsum()[:-1], in_group[order].cumsum()[:-1]
        excess = (total * grouped - left * in_group.sum()).astype(float)
        best = max(best, (excess**2 / (left * (total - left))).max() / total**2)
    return best


@pytest.mark.parametrize("seed", range(40))
def test_bounds_skip_no_winning_grouping(seed):
    rng = np.random.default_rng(seed)
    counts = random_table(rng, rng.integers(25, 300), rng.integers(3, 9), rng.choice([0, 1, 50]))
    if seed % 2:
        counts *= rng.geometric(0.02, (len(counts), 1))
    split = best_split(counts)
    assert split.proven
    assert split.score == pytest.approx(best_prefix_score(counts), rel=1e-12)
    sides = counts[~split.right].sum(axis=0).tolist(), counts[split.right].sum(axis=0).tolist()
    assert split.score == pytest.approx(float(SCORES["twoing"](*sides)), rel=1e-12)


@pytest.mark.parametrize("criterion", list(SCORES))
def test_proven_keeps_its_word(criterion):
    rng = np.random.default_rng(1)
    verdicts, n_best = [], 0
    for _ in range(150):
        counts = random_table(rng, rng.integers(4, 8), rng.integers(2, 5), rng.choice([2, 9]))
        min_leaf = int(rng.choice([1, counts.sum() // 3 + 1]))
        options = {"criterion": criterion, "min_samples_leaf": min_leaf}
        score, z = brute_force(counts, criterion, min_leaf)
        assert z_of(best_split(counts, **options)) == z
        limited = best_split(counts, exact_limit=3, **options)
        assert z_of(limited) == z or not limited.proven
        assert limited.score <= score + 1e-10
        verdicts.append(limited.proven)
        n_best += limited.score >= score - 1e-10
    assert set(verdicts) == {False, True}
    assert n_best >= 135


def test_empty_values_and_classes_are_ignored():
    split = best_split([[0, 0, 0], [5, 0, 0], [0, 0, 0], [0, 0, 5]])
    assert (split.right.tolist(), split.score) == ([False, False, False, True], 0.25)
    for solver in ("exact", "qaoa", "uniform"):
        assert not best_split([[3, 3], [1, 1]], solver).right.any()
        assert best_split([[3, 1]], solver).score == 0
        assert best_split([[0, 0], [4, 0], [0, 4]], solver).right.tolist() == [False, False, True]


@pytest.mark.parametrize("counts", [[1, 2], [[1, -1]], [[0.5, 1]], [[0, 0]], [[2**31, 1]], [["a"]]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(InputError, match="counts must"):
        best_split(counts)
