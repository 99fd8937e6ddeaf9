from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

import distdt
from distdt import InputError
from distdt.hardness import (
    boolean_tree,
    counterexample,
    equivalent,
    smallest_consistent,
    smallest_equivalent,
    xor_factors,
    xor_power,
    xor_product,
)
from distdt.identification import refine


def inputs(n):
    return np.array(list(product((0, 1), repeat=n)))


def value(tree, assignment):
    """The label for a dict of variables' values; an absent one is 0."""
    node = 0
    while tree.n_children[node]:
        node = tree.first_child[node] + assignment.get(tree.schema.name(tree.feature[node]), 0)
    return tree.labels[tree.label[node]].as_py()


def truth(tree, names):
    return [value(tree, dict(zip(names, row, strict=True))) == "true" for row in inputs(len(names))]


def fewest(table, labels, objective):
    """The least leaves or path length, by trying every tree."""

    @cache
    def solve(rows, depth):
        if len({labels[row] for row in rows}) == 1:
            return 1 if objective == "leaves" else depth
        splits = (
            [tuple(r for r in rows if table[r, t] == v) for v in (0, 1)]
            for t in range(table.shape[1])
        )
        return min(solve(a, depth + 1) + solve(b, depth + 1) for a, b in splits if a and b)

    return solve(tuple(range(len(table))), 0)


def size(smallest):
    return smallest.leaves if smallest.objective == "leaves" else smallest.path_length


def random_nested(rng, names, depth):
    if depth == 0 or rng.random() < 0.15:
        return bool(rng.integers(2))
    return str(rng.choice(list(names))), *(random_nested(rng, names, depth - 1) for _ in range(2))


def test_functions_of_three_variables_by_their_fewest_leaves():
    leaves = Counter()
    for labels in inputs(8):
        smallest = smallest_consistent(inputs(3), labels, method="optimal")
        leaves[smallest.leaves] += 1
        full = boolean_tree(
            (
                "a",
                *(
                    ("b", *(("c", *pair.tolist()) for pair in half))
                    for half in labels.reshape(2, 2, 2)
                ),
            )
        )
        assert smallest_equivalent(full, method="optimal").leaves == smallest.leaves
    assert [leaves[count] for count in range(1, 9)] == [2, 6, 24, 94, 72, 40, 16, 2]


@pytest.mark.parametrize("objective", ["leaves", "path-length"])
@pytest.mark.parametrize("in_passes", [False, True])
def test_condt_agrees_with_brute_force(objective, in_passes, monkeypatch):
    if in_passes:
        monkeypatch.setattr(refine, "_FIRST_TRY_WORK", 0)
        monkeypatch.setattr(refine, "_FIRST_EXACT_SIZE", 4)
        monkeypatch.setattr("distdt.identification.search.driver._PAUSE_WORK", 1)
    rng = np.random.default_rng(0)
    for _ in range(30):
        table = np.unique(rng.integers(2, size=(rng.integers(1, 40), rng.integers(1, 8))), axis=0)
        labels = rng.integers(rng.integers(2, 5), size=len(table))
        results = [
            smallest_consistent(table, labels, objective, method)
            for method in ("optimal", "refine", "greedy")
        ]
        assert results[0].optimal
        assert (
            fewest(table, labels, objective)
            == size(results[0])
            <= size(results[1])
            <= size(results[2])
        )
        for result in results:
            rows = ({f"x{t}": bit for t, bit in enumerate(row)} for row in table)
            assert [value(result.tree, row) for row in rows] == list(map(str, labels))
            assert (
                result.tree.class_counts[0].tolist()
                == np.unique(labels, return_counts=True)[1].tolist()
            )


@pytest.mark.parametrize("objective", ["leaves", "path-length"])
@pytest.mark.parametrize("in_passes", [False, True])
def test_mindt_agrees_with_brute_force(objective, in_passes, monkeypatch):
    if in_passes:
        monkeypatch.setattr(refine, "_FIRST_TRY_WORK", 0)
        monkeypatch.setattr(refine, "_FIRST_EXACT_SIZE", 4)
        monkeypatch.setattr("distdt.identification.search.driver._PAUSE_WORK", 1)
    rng = np.random.default_rng(1)
    for _ in range(30):
        tree = boolean_tree(random_nested(rng, "abcdef", 6))
        expected = truth(tree, "abcdef")
        best, quick = (smallest_equivalent(tree, objective, m) for m in ("optimal", "greedy"))
        assert truth(best.tree, "abcdef") == truth(quick.tree, "abcdef") == expected
        assert best.optimal
        assert fewest(inputs(6), expected, objective) == size(best) <= size(quick)
        assert objective != "leaves" or quick.leaves <= tree.n_leaves


@pytest.mark.parametrize("method", ["greedy", "refine", "optimal"])
def test_parity_works_though_no_split_gains(method):
    assert smallest_consistent(inputs(6), inputs(6).sum(axis=1) % 2, method=method).leaves == 64


def test_the_search_finds_a_parity_among_other_variables():
    table = inputs(7)
    assert smallest_consistent(table, table[:, 4:].sum(axis=1) % 2).leaves == 8


@pytest.mark.parametrize(
    ("examples", "labels", "message"),
    [
        ([[0, 1], [1, 1], [0, 0], [1, 1]], "abac", "Rows 2 and 4"),
        ([[0], [1], [2]], "aba", "'x0' has 3 values"),
        ([[0], [None], [0]], "aba", "'x0' is missing in row 2"),
        ([[0], [1]], ["a", None], "label is missing in row 2"),
        ([[0], [1]], "a", "each needs one label"),
    ],
)
def test_bad_examples_are_refused(examples, labels, message):
    with pytest.raises(InputError, match=message):
        smallest_consistent(examples, list(labels))


def test_mindt_takes_a_fitted_tree_of_two_valued_features():
    table = pd.DataFrame({"x": [0, 0, 1, 1] * 2, "y": list("pqpq") * 2, "z": [0, 1, 2, 3] * 2})
    labels = [0, 0, 0, 1] * 2
    tree = distdt.TreeClassifier().fit(table[["x", "y"]], labels).tree_
    smaller = smallest_equivalent(tree).tree
    assert equivalent(tree, smaller)
    assert smaller.n_leaves == 3
    with pytest.raises(InputError, match="'z' is not two-valued"):
        smallest_equivalent(distdt.TreeClassifier().fit(table[["z"]], [0, 1, 0, 1] * 2).tree_)


def test_equivalence_agrees_with_truth_tables():
    rng, verdicts = np.random.default_rng(2), Counter()
    for _ in range(300):
        first, second = (boolean_tree(random_nested(rng, "abc", 2)) for _ in range(2))
        witness = counterexample(first, second)
        verdicts[witness is None] += 1
        assert (witness is None) == (truth(first, "abc") == truth(second, "abc"))
        if witness is not None:
            values = dict.fromkeys("abc", 1) | {name: int(bit) for name, bit in witness.items()}
            assert value(first, values) != value(second, values)
    assert min(verdicts[True], verdicts[False]) > 5


def test_products_multiply_the_fewest_leaves_and_give_their_factors_back():
    rng, groups = np.random.default_rng(3), ["abc", "def", "gh"]
    for _ in range(20):
        trees = [boolean_tree(random_nested(rng, names, 3)) for names in groups]
        whole = xor_product(trees)
        parts = [truth(tree, names) for tree, names in zip(trees, groups, strict=True)]
        assert truth(whole, "abcdefgh") == [sum(values) % 2 == 1 for values in product(*parts)]

        least = [smallest_equivalent(tree, method="optimal").leaves for tree in trees]
        smallest = smallest_equivalent(whole, method="optimal")
        assert smallest.leaves == np.prod(least)
        variables = [tree.schema.names.to_pylist() for tree in trees]
        for source in (whole, smallest.tree):
            factors = xor_factors(source, variables, [part[0] for part in parts])
            assert all(map(equivalent, factors, trees))
            assert np.prod([factor.n_leaves for factor in factors]) <= source.n_leaves
        assert equivalent(xor_product(xor_factors(whole, variables)), whole)


def test_powers_and_what_is_no_product():
    both = boolean_tree(("a", False, ("b", False, True)))
    assert xor_power(both, 4).n_leaves == 81
    assert xor_power(both, 2).schema.names.to_pylist() == ["a_1", "b_1", "a_2", "b_2"]
    with pytest.raises(InputError, match="Two factors have the variable 'a'"):
        xor_product([both, both])
    with pytest.raises(InputError, match="the limit"):
        xor_power(both, 20)
    with pytest.raises(InputError, match="not an XOR"):
        xor_factors(both, [["a"], ["b"]])
    with pytest.raises(InputError, match="'b' is in no factor"):
        xor_factors(both, [["a"]])


def test_minimize_command(cli, tmp_path):
    data = tmp_path / "xor.csv"
    data.write_text(
        "Parity\na,b,c,y\nNo,0,0,even\nNo,1,0,odd\nYes,0,1,odd\nYes,1,1,even\nYes,1,0,even\n"
    )
    done = cli("minimize", data, "--target", "Y", "--method", "optimal", "--out", tmp_path / "run")
    assert "Leaves: 4. Path length: 8. Proven smallest" in done.out
    assert cli("predict", tmp_path / "run", data).out.split()[1:] == [
        "even",
        "odd",
        "odd",
        "even",
        "even",
    ]
    assert "Accuracy: 1.0000" in cli("evaluate", tmp_path / "run", data).out
    assert "Leaves: 4." in cli("minimize", tmp_path / "run", "--objective", "path-length").out
    assert cli("minimize", data).status == cli("minimize", data, "--target", "z").status == 2
