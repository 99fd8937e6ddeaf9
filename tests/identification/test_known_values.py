"""Values that are published, or that other programs computed."""

import csv
import gzip
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest

import distdt
from tests.identification import naive

DATA = Path(__file__).parent / "data"


def sorting(n_keys):
    orders = np.array(list(permutations(range(n_keys))))
    return np.column_stack([orders[:, i] < orders[:, j] for i, j in combinations(range(n_keys), 2)])


@pytest.mark.parametrize(
    ("name", "costs", "greedy", "optimum", "weighted"),
    [
        ("greedy_trap_6.csv", None, 17, 16, 52),
        ("greedy_trap_6.csv", [3, 1, 2, 1], 28, 28, 96),
        ("greedy_trap_12.csv", None, 47, 44, None),
    ],
)
def test_greedy_traps(name, costs, greedy, optimum, weighted):
    assert distdt.identify(DATA / name, costs).cost == greedy
    assert distdt.identify(DATA / name, costs, method="optimal").cost == optimum
    if weighted:
        assert distdt.identify(DATA / name, costs, range(1, 7), "optimal").cost == weighted


@pytest.mark.parametrize(("n_keys", "cost"), [(3, 16), (4, 112), (5, 832), (6, 6896)])
def test_greedy_sorts_up_to_six_keys_optimally(n_keys, cost):
    best = distdt.identify(sorting(n_keys), method="optimal")
    assert (distdt.identify(sorting(n_keys)).cost, best.cost, best.optimal) == (cost, cost, True)


def test_sorting_seven_keys():
    greedy, best = distdt.identify(sorting(7)), distdt.identify(sorting(7), method="optimal")
    assert (greedy.cost, greedy.lower_bound, greedy.optimal) == (62448, 62368, False)
    assert (best.cost, best.lower_bound, best.optimal) == (62416, 62416, True)


def test_greedy_on_eight_keys():
    assert distdt.identify(sorting(8)).cost == 621072


@pytest.mark.parametrize(
    ("name", "method", "n_leaves", "n_groups"),
    [
        ("zoo.csv", "optimal", 59, 19),
        ("words5.csv.gz", "greedy", 5757, 0),
        ("wiser.csv.gz", "greedy", None, 0),
    ],
)
def test_real_tables_lead_every_item_to_itself(
    cli, shared, tmp_path, name, method, n_leaves, n_groups
):
    path = shared(f"identify/{name}")
    assert cli("identify", path, "--method", method, "--out", tmp_path / "run").status == 0
    key = distdt.load(tmp_path / "run")
    with (gzip.open if name.endswith(".gz") else open)(path, "rt") as file:
        _, *rows = csv.reader(file)
    rng = np.random.default_rng(0)
    for place, (item, *cells) in enumerate(rows):
        for _ in range(10 if "u" in cells else 1):
            answers = [str(rng.integers(2)) if cell == "u" else cell for cell in cells]
            leaf, _ = naive.walk(key.tree, answers.__getitem__)
            assert place in key.tree.items[leaf]
            assert all(rows[other][1:] == cells for other in key.tree.items[leaf])
        assert key.tree.labels[place].as_py() == item
    assert len(key.groups) == n_groups
    assert n_leaves in (None, key.tree.n_leaves)
