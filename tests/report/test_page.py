"""Each kind of run, in a real browser."""

import csv
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import distdt
from distdt.data import datasets
from distdt.report import trees
from distdt.runs import open_run
from distdt.tree import matching
from tests.drawing.trees import AWKWARD, mixed_table

CAR = Path(datasets.__file__).with_name("car.parquet")


@pytest.fixture
def make(cli, tmp_path):
    def make(*arguments, status=0):
        outcome = cli(*arguments, "--out", tmp_path / "run")
        assert outcome.status == status, outcome.err
        return tmp_path / "run"

    return make


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def facts(page):
    names, values = (page.locator(f".facts {tag}").all_inner_texts() for tag in ("span", "b"))
    return dict(zip(names, values, strict=True))


def section(page, title):
    return page.locator("section").filter(has=page.get_by_role("heading", name=title, exact=True))


def test_fit(make, visit):
    run = make("fit", CAR, "--target", "class", "--prune", "cv", "--test-size", 0.25)
    page, [row] = visit(run), open_run(run).metrics.to_pylist()
    assert facts(page)["Test accuracy"] == f"{row['test_accuracy']:.1%}"
    assert facts(page)["Leaves"] == str(row["leaves"])
    assert section(page, "Pruning").locator(".ring").count() == 1
    cells = section(page, "Test rows").locator("td[style]").all_inner_texts()
    assert sum(map(int, cells)) == 1728 // 4
    assert section(page, "Columns that matter").locator(".bars i").count() == 6


def test_folding_by_mouse_and_keys(make, visit):
    page = visit(make("fit", CAR, "--target", "class", "--max-depth", 3))
    rows = page.locator(".row")
    assert rows.count() == 7
    page.click("#collapse")
    assert rows.locator(".condition").all_inner_texts() == [
        "All rows", "persons = 2", "persons in {4, more}"
    ]  # fmt: skip
    rows.last.click()
    assert rows.count() == 5
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#details .path") == "persons != 2 AND safety != low"
    assert "acc 50.0%" in page.inner_text("#details")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    assert rows.count() == 3


def test_users_text_stays_text(make, visit, tmp_path):
    values = [*AWKWARD, "<!--<script>", "<img src=x onerror=alert(1)>", "{{ 7 * 7 }}"]
    rows = [("<b>x</b>", "</title><i>"), *zip(values * 4, values * 4, strict=True)]
    data = write_csv(tmp_path / "<u>.csv", rows)
    options = "--target", rows[0][1], "--branching", "multiway", "--test-size", 0.25
    page = visit(make("fit", data, *options))
    assert page.title() == "Predicting </title><i>"
    assert sorted(page.locator(".row .label").all_inner_texts()) == sorted(values)
    assert set(values) <= set(section(page, "Test rows").locator("th").all_inner_texts())
    assert page.locator(".row b").first.inner_text() == "<b>x</b>"
    assert page.locator("img, u").count() == 0


def test_a_deep_tree_of_10000_nodes_keeps_few_rows_in_the_document(visit, tmp_path):
    x = np.arange(5001)
    distdt.TreeClassifier().fit(pa.table({"x": x}), x % 2).save(tmp_path / "run")
    page = visit(tmp_path / "run")
    page.click("#expand")
    page.fill("#search", "x >= 4999.5")
    page.press("#search", "Enter")
    assert "10,001 nodes" in page.inner_text("#status")
    assert "depth 5,000" in page.inner_text("#details")
    assert page.locator(".row[aria-selected=true] .condition").inner_text() == "x >= 4999.5"
    assert page.locator(".row").count() < 100


def test_a_tree_too_large_for_the_page_is_cut_and_says_so(make, visit, monkeypatch):
    monkeypatch.setattr(trees, "NODES_A_TREE", 10)
    page = visit(make("fit", CAR, "--target", "class"))
    assert "levels down to 3" in page.inner_text("#status")
    assert page.locator(".row").count() == 7


def test_a_leafs_rule_is_the_one_that_show_prints(visit, tmp_path):
    table, weights = mixed_table(0, 60, 6), np.arange(1, 61)
    model = distdt.TreeClassifier(4).fit(table.drop_columns("y"), table["y"], weights)
    model.save(tmp_path / "run")
    page, rules = visit(tmp_path / "run"), []
    page.click("#expand")
    for leaf in page.locator(".row").filter(has=page.locator(".label")).all():
        leaf.click()
        rules.append(page.inner_text("#details .path"))
    assert rules == re.findall("IF (.*) THEN", distdt.draw(model.tree_, "rules"))
    assert "by weight" in page.inner_text("#details")
    assert "Training accuracy, by weight" in facts(page)


def test_every_value_of_a_wide_split_can_be_found_on_a_bounded_page(visit, tmp_path):
    x = [f"v{n}:{'.' * 10_000}" for n in range(3000)]
    model = distdt.TreeClassifier(categorical_features="all")
    model.fit(pa.table({"x": x}), np.arange(3000) % 2).save(tmp_path / "run")
    page = visit(tmp_path / "run")
    page.fill("#search", "v999:")
    page.press("#search", "Enter")
    assert "Found: 1 of 1" in page.inner_text("#status")
    assert "v999:" in page.inner_text("#details .path")
    assert (tmp_path / "report.html").stat().st_size < 5e6


def test_a_lower_bound_is_never_rounded_up(visit, tmp_path):
    key = distdt.identify([[0], [1]], test_costs=[567.8619999 / 2])
    key.save(tmp_path / "run")
    assert facts(visit(tmp_path / "run"))["Lower bound"] == "567.861"


def test_a_plot_of_many_lines_is_drawn_with_its_bands(make, visit, tmp_path):
    grid = 'data = "car"\nheight = 3\nsolver = "qaoa"\nshots = [1, 2]\nseed = [0, 1]\n'
    (tmp_path / "grid.toml").write_text(f"[[classification]]\n{grid}layers = {list(range(1, 9))}")
    charts = visit(make("sweep", tmp_path / "grid.toml")).locator(".chart").all()
    assert [chart.locator("polygon").count() for chart in charts] == [2, 8]


def test_a_single_leaf(make, visit):
    page = visit(make("fit", CAR, "--target", "class", "--max-depth", 0, "--prune", "cv"))
    assert page.locator(".row .label").all_inner_texts() == ["unacc"]


def test_compare_marks_the_positions_that_differ(make, visit):
    run = make("compare", CAR, "--target", "class", "--heights", 4, "--shots", 2, "--seeds", 3)
    page, stored = visit(run), open_run(run)
    sampled = [row for row in stored.metrics.to_pylist() if row["shots"]]
    assert any(0 < row["q_tree"] < 1 for row in sampled)
    for index, row in enumerate(sampled):
        page.select_option("#view", index=index)
        page.click("#expand")
        assert page.locator("#names div").all_inner_texts() == ["h4-exact", row["tree"]]
        share = 1 - page.locator(".row.differs").count() / page.locator(".row").count()
        assert share == pytest.approx(row["q_tree"])
        if row["q_tree"] < 1:
            page.click("#difference")
            node = int(page.inner_text("#details .caption").split()[1])
            assert not matching(stored.tree("h4-exact"), stored.tree(row["tree"])).same[node]
    assert section(page, "Chance that one shot is the best split").locator("polyline").count() == 2


def test_reproduce(make, visit, monkeypatch):
    monkeypatch.setattr(datasets, "DATASETS", ("car",))
    page = visit(make("reproduce"))
    assert facts(page)["QAOA trees"] == "3 of 3"
    assert section(page, "Car").locator("td:nth-child(2)").all_inner_texts() == ["7", "19", "55"]
    assert page.inner_text("#status").startswith("The trees are identical.")


BIRDS = [("bird", "flies", "swims"), ("emu", 0, 0), ("duck", 1, 1), ("owl", 1, 0), ("jay", 1, 0)]


def test_identify(make, visit, tmp_path):
    page = visit(make("identify", write_csv(tmp_path / "birds.csv", BIRDS)))
    assert sorted(page.locator(".row .label").all_inner_texts()) == ["duck", "emu", "owl, jay"]
    assert (facts(page)["Cost"], facts(page)["Shared leaves"]) == ("7", "1")


def test_reduce(make, visit):
    page = visit(make("reduce", "--planted", 3))
    assert facts(page)["C"] == "338"
    assert page.locator("#view option").count() == 2


def test_minimize(make, visit, tmp_path):
    rows = [("a", "b", "y"), (0, 0, "no"), (0, 1, "yes"), (1, 0, "no"), (1, 1, "yes")]
    page = visit(make("minimize", write_csv(tmp_path / "t.csv", rows), "--target", "y"))
    assert facts(page) == {"Leaves": "2", "Path length": "2"}


def test_tune(make, visit):
    page = visit(make("tune", "--layers", 1, "--qubits", "2,3", "--tables", 2, "--steps", 1))
    assert section(page, "p = 1").locator("circle").count() == 6


def test_sweep(make, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(trees, "VIEWS_A_PAGE", 5)
    write_csv(tmp_path / "birds.csv", BIRDS)
    (tmp_path / "grid.toml").write_text(
        """
        [[classification]]
        data = "car"
        height = 3
        solver = ["qaoa", "uniform"]
        shots = [1, 64]
        seed = [0, 1]
        [[classification]]
        data = "car"
        height = 3
        solver = "qaoa"
        max_qubits = 2
        wide = "refuse"
        [[identification]]
        table = "birds.csv"
        """
    )
    page = visit(make("sweep", tmp_path / "grid.toml", status=1))
    plot = section(page, "car, height 3, layers 5")
    assert plot.locator(".legend span").all_inner_texts() == ["qaoa", "uniform"]
    assert plot.locator("circle title").all_text_contents()[1] == "shots 64: 1"
    assert "buying" in section(page, "Failed cells").inner_text()
    assert section(page, "Identification").locator("tbody tr").count() == 1
    assert "4 more trees do not fit" in page.inner_text("#browser")
