"""Contents for runs of many trees or settings: `reproduce`, `compare` and `tune`."""

import re
from collections.abc import Iterator, Sequence

from distdt.experiments.work import TITLES
from distdt.report.blocks import Contents, Fact, Row, Table, View, text_of
from distdt.report.charts import Chart, means
from distdt.report.rows import OVER_SEEDS, grouped, metrics_table, views_of
from distdt.runs import Run

_Q_TREE = "Q_tree is the share of positions at which a tree agrees with the exact one."


def reproduce_contents(run: Run) -> Contents:
    rows = run.metrics.to_pylist()
    controls = {
        name: f"{found[1].replace('qaoa', 'QAOA')}, {found[2]} shots"
        for name in rows[0]
        if (found := re.fullmatch(r"q_tree_(\w+)_(\d+)", name))
    }
    shown = {"height": "h", "exact_nodes": "nodes", "q_tree": "Q_tree"}
    shown |= {"exact_splits": "exact splits"} if "exact_splits" in rows[0] else {}
    shown |= controls
    over = f"as means over {rows[0]['seeds']} seeds" if "seeds" in rows[0] else "for one seed"
    return Contents(
        "Mannapov's experiments",
        f"{_Q_TREE} Beside the paper's setting are QAOA and its controls at a few shots, {over}.",
        [_identical("QAOA", rows), Fact("Shots", text_of(rows[0]["shots"]), "for each circuit")],
        [
            View(f"{name}, h = {h}", (f"{name}-h{h}-exact", f"{name}-h{h}-qaoa"))
            for name, h in ((row["dataset"], row["height"]) for row in rows)
        ],
        above=[
            Table.of(
                name.capitalize(),
                [{title: row[column] for column, title in shown.items()} for row in group],
                shaded=["Q_tree", *controls.values()],
            )
            for name, group in grouped(rows, "dataset").items()
        ],
    )


def compare_contents(run: Run) -> Contents:
    rows = run.metrics.to_pylist()
    sampled = [row for row in rows if row["solver"] != "exact"]
    titles = {"height": "h", "q_tree": "Q_tree", "low": "95% from", "high": "to"}
    titles["exact_splits"] = "exact splits"
    summary = [{titles.get(k, k): row[k] for k in row} for row in run.table("summary").to_pylist()]
    by_height = means(sampled, "solver", "height", "q_tree")
    contents = Contents(
        f"QAOA against the exact tree: {rows[0]['dataset']}",
        f"{_Q_TREE} Of the controls, uniform draws the same shots blindly, and hill and anneal "
        "score shots × p splits.",
        [
            *(_identical(name, group) for name, group in grouped(sampled, "solver").items()),
            Fact("Shots", text_of(sampled[0]["shots"]), "for each circuit"),
        ],
        views_of(sorted(rows, key=lambda row: -row["height"])),
        above=[
            Table.of("Q_tree", summary, shaded=["Q_tree"]),
            Chart.of("Q_tree by height", by_height, ("height", "Q_tree"), OVER_SEEDS),
        ],
        tables=[metrics_table("Every tree", rows)],
    )
    if run.has("splits"):
        contents.below += _evidence(run)
    return contents


def tune_contents(run: Run) -> Contents:
    rows = run.metrics.to_pylist()
    caption = "Medians on tables that were not used for fitting."
    charts = []
    for layers, group in grouped(rows, "layers").items():
        lines = [
            {"angles": name, "qubits": row["qubits"], "chance": row[column]}
            for row in group
            for column, name in (("after", "fitted"), ("before", "initial"), ("uniform", "uniform"))
        ]
        series = means(lines, "angles", "qubits", "chance")
        names = "qubits", "probability of the best split"
        charts.append(Chart.of(f"p = {layers}", series, names, caption, log_y=True))
    return Contents("Fitted QAOA angles", above=[*charts, Table.of("Metrics", rows, caption)])


def _identical(solver: str, rows: Sequence[Row]) -> Fact:
    count = sum(row["q_tree"] == 1 for row in rows)
    name = "QAOA" if solver == "qaoa" else solver[0].upper() + solver[1:]
    return Fact(f"{name} trees", f"{count:,} of {len(rows):,}", "are identical to the exact tree")


def _evidence(run: Run) -> Iterator[Chart | Table]:
    splits = run.table("splits").select(["qubits", "p_best", "p_best_uniform"]).to_pylist()
    chances = [
        {"solver": solver, "qubits": row["qubits"], "chance": row[column]}
        for row in splits
        for solver, column in (("qaoa", "p_best"), ("uniform", "p_best_uniform"))
    ]
    if series := means(chances, "solver", "qubits", "chance"):
        caption = "Mean and range over the circuits of the tallest tree."
        names = "qubits", "probability of the best split"
        yield Chart.of("Chance that one shot is the best split", series, names, caption, log_y=True)
    stored = run.table("work").to_pylist()
    work = [{title: row[key] for key, title in TITLES.items() if key in row} for row in stored]
    caption = "Score evaluations for one tree by each method, and the size of its widest circuit."
    yield Table.of("Work", work, caption)
