"""Seeded property tests against the slow twins."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from distdt import identify
from distdt.engine import open_engine
from distdt.identification import greedy, refine
from distdt.identification.certificate import least_total_depth
from distdt.identification.search import driver
from tests.identification import naive

KINDS = {
    "binary": {},
    "three outcomes": {"outcomes": 3},
    "many outcomes": {"outcomes": 7},
    "unknown": {"unknown": 0.25, "items": (1, 7), "tests": (1, 6)},
    "both": {"outcomes": 6, "unknown": 0.2, "items": (1, 7), "tests": (1, 5)},
}


def prices(rng, table):
    costs = rng.integers(0, 5, table.shape[1]) if rng.random() < 0.6 else None
    weights = rng.integers(1, 9, len(table)) if rng.random() < 0.5 else None
    return costs, weights


def harmonic(n):
    return sum(Fraction(1, k) for k in range(1, n + 1))


@pytest.mark.parametrize("kind", KINDS)
def test_bound_optimal_refine_and_greedy_are_in_order(kind):
    rng = np.random.default_rng(1)
    for _ in range(120):
        table = naive.random_table(rng, **KINDS[kind])
        costs, weights = prices(rng, table)
        keys = [
            identify(naive.as_cells(table), costs, weights, method)
            for method in ("optimal", "refine", "greedy")
        ]
        best = float(naive.optimum(table, costs, weights))
        assert keys[0].optimal
        assert keys[0].cost == pytest.approx(best)
        assert keys[0].cost <= keys[1].cost + 1e-9 <= keys[2].cost + 2e-9
        for key in keys:
            assert key.lower_bound <= best + 1e-9
            assert key.cost == pytest.approx(naive.walked_cost(key.tree, table, costs, weights))
        if keys[2].guarantee:
            assert keys[2].cost <= harmonic(len(table)) * best <= keys[2].guarantee * best + 1e-9


@pytest.mark.parametrize("kind", KINDS)
def test_every_pass_keeps_the_tree_valid_and_ends_at_the_optimum(kind, monkeypatch):
    """Without the first glance, and with a memo that forgets nearly everything."""
    rng = np.random.default_rng(2)
    sizes = {"items": (8, 13), "tests": (4, 7)} if "unknown" in KINDS[kind] else {}
    for _ in range(12):
        table = naive.random_table(
            rng, **{**KINDS[kind], "items": (30, 60), "tests": (9, 13)} | sizes
        )
        cells, (costs, weights) = naive.as_cells(table), prices(rng, table)
        costs = None if costs is None else costs / 7
        direct = identify(cells, costs, weights, "optimal")
        with monkeypatch.context() as patch:
            patch.setattr(refine, "_FIRST_TRY_WORK", 0)
            patch.setattr(refine, "_FIRST_EXACT_SIZE", 4)
            patch.setattr(driver, "_PAUSE_WORK", 1)
            patch.setattr(driver, "_MEMO_ENTRIES", 64)
            key = identify(cells, costs, weights, "optimal", workers=2)
        assert key.optimal
        assert key.cost == pytest.approx(direct.cost)
        assert key.cost == pytest.approx(naive.walked_cost(key.tree, table, costs, weights))


def test_optimal_agrees_with_brute_force_where_bounds_do_the_pruning():
    rng = np.random.default_rng(3)
    for _ in range(12):
        table = (rng.random((20, 7)) < 0.3).astype(int)
        costs, weights = prices(rng, table)
        assert identify(table, costs, weights, "optimal").cost == naive.optimum(
            table, costs, weights
        )


@pytest.mark.parametrize("kind", KINDS)
def test_greedy_follows_the_rule_node_for_node(kind):
    rng = np.random.default_rng(4)
    for _ in range(60):
        table = naive.random_table(rng, **KINDS[kind] | {"items": (1, 25), "tests": (1, 9)})
        costs, weights = prices(rng, table)
        tests, cost = naive.greedy(table, costs, weights)
        key = identify(naive.as_cells(table), costs, weights)
        assert key.tree.feature.tolist() == tests
        assert key.cost == pytest.approx(cost)


def test_packed_sparse_and_general_kernels_grow_one_tree():
    rng = np.random.default_rng(5)
    for _ in range(150):
        n_items, n_tests = rng.integers(1, 700), rng.integers(1, 150)
        table = rng.random((n_items, n_tests)) < rng.choice([0.01, 0.1, 0.5, 0.97], n_tests)
        table &= rng.random(table.shape) < rng.choice([0.05, 1.0])
        costs = rng.integers(rng.integers(2), 4, n_tests) if rng.random() < 0.5 else None
        packed = identify(table, costs)
        assert naive.same_tree(packed.tree, identify(sparse.csr_array(table), costs).tree)
        problem = packed.instance.problem
        draft = driver.search(problem, driver.Effort()).draft
        assert naive.same_tree(packed.tree, draft.to_tree(packed.tree.schema, packed.tree.labels))


def test_pair_costs_sum_to_the_cost_and_obey_lemma_1():
    rng = np.random.default_rng(6)
    for _ in range(40):
        table = np.unique(naive.random_table(rng, items=(2, 14)), axis=0)
        costs = rng.integers(1, 5, table.shape[1])
        key, pairs = identify(table, costs), list(combinations(range(len(table)), 2))
        assert sum(key.pair_cost(*pair) for pair in pairs) == key.cost
        matrix = key.pair_costs()
        assert [matrix[pair] for pair in pairs] == [float(key.pair_cost(*pair)) for pair in pairs]

        # The lemma holds at the nodes of any valid tree, such as one for other costs.
        other = identify(table, rng.integers(1, 9, table.shape[1]), method="optimal")
        for node in np.flatnonzero(~other.tree.is_leaf):
            left, right = (other.items_under(other.tree.first_child[node] + s) for s in (0, 1))
            across = sum(key.pair_cost(x, y) for x in left for y in right)
            p, q = len(left), len(right)
            assert across <= int(costs[other.tree.feature[node]]) * (
                p * harmonic(q) + q * harmonic(p)
            )


def test_least_total_depth_solves_its_recurrence():
    for minority in range(1, 12):
        least = [0, 0]
        for k in range(2, 80):
            splits = range(1, min(minority, k // 2) + 1)
            least.append(k + min(least[a] + least[k - a] for a in splits))
            assert least_total_depth(k, minority) == least[k]


def engine_cases():
    rng = np.random.default_rng(7)
    bits = rng.random((3000, 40)) < 0.2
    unknown = np.where(rng.random((300, 30)) < 0.05, np.nan, rng.integers(3, size=(300, 30)))
    yield {"table": bits, "test_costs": rng.integers(1, 4, 40)}
    yield {"table": sparse.csr_array(bits)}
    yield {"table": unknown, "item_weights": rng.random(300) + 0.1}
    yield {"table": bits[:400], "method": "refine"}
    yield {"table": bits[:70, :24], "method": "optimal", "test_costs": rng.integers(1, 9, 24) / 10}


def assert_same_as_serial(engine, monkeypatch):
    monkeypatch.setattr(greedy, "_SHARED_CELLS", 0)
    monkeypatch.setattr(refine, "_FIRST_TRY_WORK", 0)
    monkeypatch.setattr(refine, "_PASS_WORK", 2**24)
    for case in engine_cases():
        serial, shared = identify(**case), identify(**case, engine=engine)
        assert naive.same_tree(serial.tree, shared.tree)
        assert (serial.cost, serial.lower_bound) == (shared.cost, shared.lower_bound)


def test_threads_give_the_serial_tree(monkeypatch):
    with open_engine("local", 3) as engine:
        assert_same_as_serial(engine, monkeypatch)


def test_ray_gives_the_serial_tree(ray_engine, monkeypatch):
    assert_same_as_serial(ray_engine, monkeypatch)


def test_rounding_does_not_break_ties_between_a_test_and_its_complement():
    rng = np.random.default_rng(8)
    half = rng.integers(2, size=(200, 12))
    key = identify(np.hstack((half, 1 - half)), item_weights=rng.random(200) + 0.1)
    assert key.tree.feature.max() < 12
