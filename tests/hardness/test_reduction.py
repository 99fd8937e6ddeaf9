from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse

import distdt
from distdt import InputError, identify
from distdt.hardness import (
    Formula,
    Reduction,
    least_gap,
    planted,
    to_3sat5,
    unsatisfiable,
    violation,
)
from distdt.identification import check_tree
from distdt.runs import open_run

DATA = Path(__file__).parent / "data"

# items, sets, tests, fewest unsatisfied clauses, K, smallest cover, C, optimum, greedy
KNOWN = {
    "sat3": (48, 41, 164, 0, 8, 8, 338, 338, 338),
    "sat6": (96, 82, 328, 0, 16, 16, 1066, 1066, 1066),
    "sat9": (144, 123, 492, 0, 24, 24, 2178, 2178, 2179),
    "sat12": (192, 164, 656, 0, 32, 32, 3674, 3674, 3678),
    "unsat9": (144, 123, 492, 1, 24, 25, 2178, 2178, 2178),
    "unsat18": (288, 246, 984, 2, 48, 50, 7818, 7818, 7822),
    "unsat27": (432, 369, 1476, 3, 72, 75, 16914, 16915, 16931),
}


def reduction_of(name):
    return Reduction(Formula.read(DATA / f"{name}.cnf"))


def least_hitting(matrix, costs, least=1):
    constraint = optimize.LinearConstraint(matrix, lb=least)
    return round(optimize.milp(costs, constraints=constraint, integrality=1, bounds=(0, 1)).fun)


def smallest_cover(reduction):
    n_sets = len(reduction.sets)
    members = np.ones(6 * n_sets), reduction.sets.ravel(), np.arange(0, 6 * n_sets + 1, 6)
    return least_hitting(sparse.csc_array(members), np.ones(n_sets))


def fewest_unsatisfied(formula):
    literals = formula.clauses.values.reshape(-1, 3)
    signs = np.zeros((len(literals), formula.n_variables))
    np.put_along_axis(signs, np.abs(literals) - 1, np.sign(literals), axis=1)
    costs = [0] * formula.n_variables + [1] * len(literals)
    return least_hitting(
        np.hstack((signs, np.eye(len(literals)))), costs, 1 - (literals < 0).sum(1)
    )


@pytest.mark.parametrize("name", KNOWN)
def test_known_instances(name):
    reduction = reduction_of(name)
    *facts, optimum, greedy = KNOWN[name]
    instance, key = reduction.instance, identify(reduction.instance)
    assert facts == [
        *(len(instance.items), len(reduction.sets), len(instance.schema)),
        *(fewest_unsatisfied(reduction.formula), reduction.exact_size, smallest_cover(reduction)),
        reduction.cascade_cost,
    ]
    assert (key.cost, key.lower_bound) == (greedy, reduction.cascade_cost)
    assert (reduction.formula.solve() is None) == name.startswith("un")
    if len(instance.items) < 200:
        best = identify(instance, method="optimal")
        assert (best.cost, best.optimal) == (optimum, True)


def test_sat3_gives_its_matrix_cell_for_cell():
    instance = reduction_of("sat3").instance
    expected = pd.read_csv(DATA / "sat3_dt.csv", index_col=0)
    assert instance.items.to_pylist() == expected.index.tolist()
    assert instance.schema.names.to_pylist() == expected.columns.tolist()
    assert np.array_equal(instance.problem.cells.codes(np.arange(164)), expected)


def test_least_gap():
    gaps = {1: 0, 2: 0, 3: 0, 4: 1, 5: 3, 6: 6, 8: 17, 10: 32, 20: 180, 35: 627, 36: 666, 40: 836}
    assert {extra: least_gap(30, extra) for extra in gaps} == gaps


@pytest.mark.parametrize("n", [3, 6, 30, 300])
def test_from_an_assignment_to_the_cascade_and_back(n):
    for seed in range(4):
        formula, assignment = planted(n, seed)
        assert formula.n_satisfied(assignment) == len(formula.clauses)
        reduction = Reduction(formula)
        cover = reduction.exact_cover(assignment)
        assert sorted(reduction.sets[cover].ravel()) == list(range(16 * n))
        cascade = reduction.cascade(cover)
        cost = check_tree(reduction.instance, cascade.tree).cost
        assert cost == cascade.cost == (64 * n**2 + 152 * n) // 3 - 6 == reduction.cascade_cost
        assert np.array_equal(reduction.cover_of(cascade.tree), cover)
        assert np.array_equal(reduction.assignment_of(cover), assignment)


def test_any_tree_gives_an_assignment_within_theorem_3():
    rng = np.random.default_rng(0)
    for seed in range(20):
        reduction = Reduction(unsatisfiable(12, seed) if seed % 2 else planted(12, seed)[0])
        costs = rng.uniform(1, 1 + seed / 10, 4 * len(reduction.sets))
        cover = reduction.cover_of(identify(reduction.instance, costs).tree)
        failed = 20 - reduction.formula.n_satisfied(reduction.assignment_of(cover))
        assert seed % 2 <= failed <= 2 * (len(cover) - reduction.exact_size)


def test_what_is_no_assignment_or_cover_is_refused():
    reduction = reduction_of("sat3")
    with pytest.raises(InputError, match="fails clause 4"):
        reduction.exact_cover([False] * 3)
    with pytest.raises(InputError, match="needs 3 values"):
        reduction.exact_cover([1, -2, 3])
    with pytest.raises(InputError, match="leave item b1_1 uncovered"):
        reduction.assignment_of([0])
    with pytest.raises(InputError, match="exact cover has 8 sets"):
        reduction.cascade(np.arange(41))


@pytest.mark.parametrize("n", [9, 12, 15, 21])
def test_generated_formulas_fail_one_clause_for_nine_variables(n):
    assert violation(unsatisfiable(n, 1)) is None
    assert fewest_unsatisfied(unsatisfiable(n, 1)) == n // 9
    assert (
        unsatisfiable(n, 1).to_dimacs()
        == unsatisfiable(n, 1).to_dimacs()
        != unsatisfiable(n, 2).to_dimacs()
    )


def formula_of(n_variables, clauses):
    body = "".join(" ".join(map(str, [*clause, 0])) + "\n" for clause in clauses)
    return Formula.parse(f"p cnf {n_variables} {len(clauses)}\n{body}")


def test_conversion_to_3sat5_keeps_satisfiability():
    rng = np.random.default_rng(0)
    for _ in range(150):
        n, lengths = rng.integers(1, 5), rng.choice(4, rng.integers(9), p=[0.02, 0.18, 0.4, 0.4])
        clauses = [rng.integers(1, n + 1, k) * rng.choice([-1, 1], k) for k in lengths]
        formula = formula_of(n, clauses)
        models = [
            v
            for v in product([False, True], repeat=n)
            if all(any(v[abs(x) - 1] == (x > 0) for x in c) for c in clauses)
        ]
        converted = to_3sat5(formula)
        assert violation(converted.formula) is None
        assignment = converted.formula.solve()
        assert (assignment is None) == (not models)
        assert assignment is None or tuple(converted.original_assignment(assignment)) in models


def test_all_eight_clauses_convert_to_207_variables():
    formula = to_3sat5(formula_of(3, list(product((1, -1), (2, -2), (3, -3))))).formula
    assert (formula.n_variables, len(formula.clauses), formula.solve()) == (207, 345, None)


def test_dimacs():
    formula = Formula.parse(
        "c hello\r\np cnf 3  2 \r\n 1 -2\r\nc between\r\n3 0 -1 0\r\n%\r\n0\r\n"
    )
    assert formula.to_dimacs() == "p cnf 3 2\n1 -2 3 0\n-1 0\n"
    assert violation(formula) == "clause 2 has 1 literals, not 3"
    assert violation(formula_of(3, [(1, 2, -1)])) == "clause 1 repeats a variable"
    assert violation(formula_of(3, [(1, 2, 3)])) == "variable 1 is in 1 clauses, not 5"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 0", "p cnf"),
        ("p cnf 2 1\n1 x 0", "no literal"),
        ("p cnf 2 1\n1 -3 0", "literal -3"),
        ("p cnf 2 2\n1 2 0", "2 clauses, but has 1"),
        ("p cnf 99999999999 1\n1 0", "the limit"),
        ("p cnf 4 1\n1 2 3 4 0", "Clause 1 has 4 literals"),
    ],
)
def test_bad_formulas_are_refused(cli, tmp_path, text, message):
    (tmp_path / "f.cnf").write_text(text)
    done = cli("reduce", tmp_path / "f.cnf")
    assert done.status == 2
    assert message in done.err


@pytest.mark.parametrize(
    "arguments",
    [[], ["--planted", 4], ["--unsatisfiable", 6], ["--planted", 3 * 10**9], ["absent.cnf"]],
)
def test_bad_options_are_refused(cli, arguments):
    assert cli("reduce", *arguments).status == 2


@pytest.mark.parametrize("name", ["uf20-01", "uf20-02", "uf20-03", "uf50-01", "uuf50-01"])
def test_satlib_formulas_go_through_the_whole_chain(cli, shared, tmp_path, name):
    path = shared(f"formats/cnf/{name}.cnf")
    assert cli("reduce", path, "--out", tmp_path / "run").status == 0
    run = open_run(tmp_path / "run")
    greedy, *cascade = run.metrics.to_pylist()
    assert greedy["cost"] >= greedy["lower_bound"] == greedy["cascade_cost"]
    assert greedy["satisfiable"] == bool(cascade) == run.has("assignment") == name.startswith("uf")
    if cascade:
        assert cascade[0]["cost"] == greedy["cascade_cost"]
        true = {
            row["variable"] * (1 if row["value"] else -1)
            for row in run.table("assignment").to_pylist()
        }
        lines = path.read_text().partition("p cnf")[2].partition("%")[0].strip().splitlines()[1:]
        assert len(lines) in (91, 218)
        assert all(true.intersection(map(int, line.split())) for line in lines)


def test_a_stored_instance_can_be_solved_and_checked(cli, tmp_path):
    hard, mine = tmp_path / "hard", tmp_path / "mine"
    assert "2,179" in cli("reduce", DATA / "sat9.cnf", "--out", hard).out
    assert (distdt.load(hard).cost, distdt.load(hard, "cascade").cost) == (2179, 2178)
    sets = open_run(hard).table("sets").to_pylist()
    assert sets[1] == {"name": "B1", "items": [0, 6, 7, 8, 9, 10]}
    assert "Cost: 2,178" in cli("identify", hard, "--method", "optimal", "--out", mine).out
    assert "Cost: 2,178" in cli("check", hard, mine).out
    assert "satisfies 15 of" in cli("check", hard, hard, "--tree", "cascade").out


def test_the_time_limit_bounds_the_sat_solver(cli, tmp_path):
    rng = np.random.default_rng(0)  # at this ratio, 600 variables would take years
    triples = [rng.choice(600, 3, replace=False) + 1 for _ in range(2600)]
    formula = Formula.of_triples(600, np.array(triples) * rng.choice([-1, 1], (2600, 3)))
    (tmp_path / "hard.cnf").write_text(formula.to_dimacs())
    assert "clauses, not solved." in cli("reduce", tmp_path / "hard.cnf", "--time-limit", 0.1).out


def test_ctrl_c_in_the_sat_solver_is_an_ordinary_stop(cli, monkeypatch):
    import pysolvers

    def interrupted(_):
        raise pysolvers.error("Caught keyboard interrupt")

    monkeypatch.setattr("pysat.solvers.Cadical195.solve_limited", interrupted)
    assert cli("reduce", DATA / "sat3.cnf").status == 130
