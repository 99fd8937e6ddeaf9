import numpy as np
import pandas as pd
import pytest

from distdt import QAOA, best_split, q_tree
from distdt.cart.options import Options
from distdt.cart.split.tables import tables_of
from distdt.data.reading import ReadOptions, read_table
from distdt.experiments.compare import interval
from distdt.experiments.evidence import evidence_of, shots_needed
from distdt.fit import fit
from distdt.runs import open_run
from tests.cart.fitting import rows_of
from tests.cart.sampled import slow

SAMPLED = "qaoa", "uniform", "hill", "anneal"


@pytest.fixture
def data(tmp_path):
    random = np.random.default_rng(0)
    widths = {"wide": 9, "narrow": 3, "middle": 6}
    codes = {name: random.integers(width, size=400) for name, width in widths.items()}
    frame = pd.DataFrame({name: [f"v{code}" for code in column] for name, column in codes.items()})
    frame["real"] = random.normal(size=400).round(1)
    frame["y"] = (codes["wide"] * codes["narrow"] + random.integers(2, size=400)) % 4
    frame.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


@pytest.fixture
def compare(cli, data, tmp_path):
    def run(*options):
        outcome = cli("compare", data, "--target", "y", "--out", tmp_path / "run", *options)
        assert outcome.status == 0, outcome.err
        return outcome, open_run(tmp_path / "run")

    return run


def test_metrics_describe_the_stored_trees(compare):
    outcome, run = compare("--heights", "2,4", "--shots", 2, "--seeds", 3, "--seed", 5)
    metrics = run.metrics.to_pandas()
    assert metrics["solver"].value_counts().to_dict() == {"exact": 2} | dict.fromkeys(SAMPLED, 6)
    assert set(metrics["seed"]) == {5, 6, 7}
    for row in metrics.itertuples():
        exact, tree = run.tree(f"h{row.height}-exact"), run.tree(row.tree)
        assert (row.nodes, row.q_tree) == (len(tree), q_tree(exact, tree))
        assert pd.isna(row.parts_at_node) == (row.q_tree == 1)
        if row.q_tree < 1:
            node = int(row.parts_at_node)
            assert np.array_equal(tree.score[:node], exact.score[:node], equal_nan=True)
            assert not tree.score[node] > exact.score[node]
    summary = run.table("summary").to_pandas().set_index(["height", "solver"])
    means = metrics.groupby(["height", "solver"])["q_tree"].mean()
    np.testing.assert_allclose(summary["q_tree"], means[summary.index])
    assert "The uniform tree of seed" in outcome.out


@pytest.mark.parametrize("backend", ["native", "aer"])
def test_evidence_matches_the_tree_and_brute_force(compare, backend):
    _, run = compare("--heights", "1,3", "--shots", 2, "--seeds", 1, "--backend", backend)
    splits, tree = run.table("splits").to_pandas(), run.tree("h3-qaoa")
    chosen = splits[splits["chosen"]]
    assert len(chosen)
    np.testing.assert_allclose(chosen["score_found"], tree.score[chosen["node"]])
    assert 0 < splits["found_best"].mean() < 1
    for row in splits.itertuples():
        counts = np.stack(row.counts)
        assert (*counts.shape, counts.sum()) == (row.qubits, row.classes, row.n_rows)
        scores, chances = slow.scores(counts), QAOA().probabilities(counts)
        best = best_split(counts).right @ 2 ** np.arange(row.qubits)
        near = scores >= 0.99 * scores.max()
        assert (row.score_best, row.p_best, row.p_near, row.p_near_uniform) == pytest.approx(
            (scores.max(), 2 * chances[best], chances[near].sum(), near.mean())
        )
        assert row.p_best_uniform == 2 / 2**row.qubits

    root = run.table("work").to_pylist()[0]
    assert root["problems"] == 3
    assert (root["by_subsets"], root["by_groupings"]) == (255 + 3 + 31, 7 * (8 + 2 + 5))
    assert (root["by_cheaper"], root["by_qaoa"]) == (56 + 3 + 31, 3 * 2 * 6 + 256 + 4 + 32)
    assert (root["by_local_search"], root["for_angles"]) == (3 * 2 * 5, 256 + 4 + 32)
    assert (root["qubits"], root["cx"]) == (9, 5 * 510)


@pytest.mark.parametrize("branching", ["binary", "multiway"])
def test_evidence_covers_exactly_the_problems_that_were_solved(data, branching, monkeypatch):
    def each(tables):
        return [tuple(cells) for cells in np.split(tables.cells, tables.starts[1:-1])]

    solved, solve = [], QAOA.solve

    def recording(self, tables, *rest):
        solved.extend(each(tables))
        return solve(self, tables, *rest)

    monkeypatch.setattr(QAOA, "solve", recording)
    dataset = rows_of(read_table(data, ReadOptions(), target="y").table, "y")
    solver = QAOA(shots=1, wide="exact", max_qubits=8)
    settings = Options(7, branching=branching, solver=solver, min_samples_leaf=2)
    recorded = []
    tree, n_solved = fit(dataset, settings, solved=recorded).tree, len(solved)
    splits = evidence_of(recorded, settings)
    assert len(splits) == n_solved > 20
    tables = tables_of([np.array(counts) for counts in splits["counts"].to_pylist()])
    assert sorted(each(tables)) == sorted(solved[:n_solved])
    assert [np.sum(counts) for counts in splits["counts"].to_pylist()] == list(
        tree.n_rows[splits["node"].to_numpy()]
    )


def test_a_wide_attribute_is_refused_or_solved_exactly_on_record(cli, compare, data, tmp_path):
    narrow = "--max-qubits", 8, "--wide", "refuse"
    refused = cli("compare", data, "--target", "y", *narrow, "--out", tmp_path / "run")
    assert (refused.status, refused.out) == (2, "")
    assert "'wide' has 9 values" in refused.err
    assert not (tmp_path / "run").exists()
    _, run = compare("--max-qubits", 8, "--wide", "exact")
    assert run.details["wide_columns"] == ["wide"]
    splits = run.table("splits").to_pandas()
    assert splits["values"].max() <= 8
    assert splits.query("feature == 'wide'")["depth"].min() == 1


def test_a_decomposed_attribute_counts_all_its_circuits(compare):
    outcome, run = compare("--max-qubits", 6, "--heights", 1, "--seeds", 1)
    (wide,) = run.table("splits").to_pandas().query("feature == 'wide'").itertuples()
    assert (wide.values, wide.qubits, pd.isna(wide.p_best), wide.runs >= 6) == (9, 6, True, True)
    assert run.table("work")["runs"].to_pylist() == [wide.runs + 2]
    assert "0 of 1" in outcome.out  # splits that the exact solver found


@pytest.mark.parametrize("options", [("--heights", 0), ("--drop", "wide,narrow,middle")])
def test_trees_that_need_no_circuit(compare, options):
    _, run = compare(*options)
    assert run.table("splits").num_rows == 0
    assert set(run.metrics["q_tree"].to_pylist()) == {1}


def test_noise_from_the_command_line(compare):
    _, run = compare("--heights", 1, "--seeds", 1, "--drop", "wide,middle", "--noise", "cx=0.5")
    assert run.table("splits")["p_best"].to_pylist() == pytest.approx([0.25], abs=0.01)


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        ("compare", ("--heights", "3,x"), "--heights"),
        ("compare", ("--heights", "-1,3"), "--heights"),
        ("compare", ("--shots", 0), "shots"),
        ("compare", ("--noise", "loud"), "noise"),
        ("compare", ("--angles", "absent.json"), "absent.json"),
        ("fit", ("--solver", "qaoa", "--evaluations", 9), "Add --solver hill"),
        ("fit", ("--shots", 4), "--shots means nothing to the exact solver"),
        ("fit", ("--solver", "uniform", "--layers", 2), "--layers means nothing"),
    ],
)
def test_bad_options(cli, data, command, options, cause):
    outcome = cli(command, data, "--target", "y", *options)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_shots_needed():
    assert shots_needed(np.array([1, 0.99999, 0.5, 0.01, 0])).tolist() == [1, 1, 7, 459, np.inf]


def test_interval():
    assert interval([0.4, 0.6] * 5) == pytest.approx((0.5, 0.4246, 0.5754), abs=1e-4)
    assert interval([0.4, 0.6] * 4) == (0.5, None, None)
    assert interval([1.0] * 20) == (1, None, None)
