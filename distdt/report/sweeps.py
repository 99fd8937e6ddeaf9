"""Contents for a sweep. Only seeds are averaged: other settings get their own line or plot."""

import re
from collections.abc import Iterator, Sequence

from distdt.report.blocks import Contents, Fact, Row, Table, text_of
from distdt.report.charts import Chart, means
from distdt.report.rows import (
    OVER_SEEDS,
    SOLVER_SETTINGS,
    TREE_SETTINGS,
    described,
    grouped,
    metrics_table,
    varying,
    views_of,
)
from distdt.runs import Run

_CHARTS, _LINES = 24, 7
_OF_A_FAILURE = "dataset", "height", "solver", "layers", "shots", "noise", "method", "seed"


def sweep_contents(run: Run) -> Contents:
    rows = run.metrics.to_pylist()
    done = [row for row in rows if row.get("error") is None]
    trees, keys = ([row for row in done if row.get(name)] for name in ("solver", "method"))
    failures = [
        {"cell": described(row, _OF_A_FAILURE), "reason": row["error"]}
        for row in rows
        if row.get("error") is not None
    ]
    charts = [*_key_charts(keys), *_tree_charts(trees)]
    # Crowded plots come last, since a page may have no room for all.
    charts.sort(key=lambda chart: len(chart.lines) > _LINES)
    lead = "One tree for each combination of settings."
    if len(charts) > _CHARTS:
        lead += f" The first {_CHARTS} of {len(charts)} plots are shown."
    return Contents(
        f"A sweep of {len(rows):,} cells",
        lead,
        [
            Fact("Finished", f"{len(done):,}", f"{len(failures):,} failed"),
            Fact("Data sets", f"{len(grouped(rows, 'dataset')):,}"),
            Fact("Seconds", text_of(sum(row["seconds"] for row in done)), "of all cells together"),
        ],
        views_of(done),
        above=charts[:_CHARTS],
        tables=[
            *([Table.of("Failed cells", failures)] if failures else []),
            *([metrics_table("Classification", trees)] if trees else []),
            *([metrics_table("Identification", keys)] if keys else []),
        ],
    )


def _tree_charts(rows: Sequence[Row]) -> Iterator[Chart]:
    for of_dataset in grouped(rows, "dataset").values():
        sampled = [row for row in of_dataset if row["shots"]]
        charts = [
            c for x in ("shots", "layers", "noise", "height") for c in _along(sampled, x, "q_tree")
        ]
        yield from charts or _along(of_dataset, "height", "accuracy")


def _along(rows: Sequence[Row], x: str, y: str) -> Iterator[Chart]:
    if x == "noise":
        rows = list(_with_noise_rates(rows))
    of_plot, of_line = ([n for n in names if n != x] for names in (TREE_SETTINGS, SOLVER_SETTINGS))
    for group in grouped(rows, *of_plot).values():
        lines = grouped(group, *of_line).values()
        kept = [row for line in lines if varying(line, [x]) for row in line]
        if not kept:
            continue
        shots = {row["shots"] for row in kept}
        if x in ("layers", "noise"):
            flat = (row for row in group if row["solver"] != "qaoa" and row.get(x) is None)
            kept += [row for row in flat if row["shots"] in shots]
        named = list(dict.fromkeys(["solver", *varying(kept, of_line)]))
        series = means([{**row, "line": described(row, named)} for row in kept], "line", x, y)
        fixed = [n for n in ("height", "layers", "shots") if n != x and n not in named]
        title = described(kept[0], dict.fromkeys(["dataset", *varying(rows, of_plot), *fixed]))
        name = "Q_tree" if y == "q_tree" else "training accuracy"
        yield Chart.of(title, series, ("CX error rate" if x == "noise" else x, name), OVER_SEEDS)


def _with_noise_rates(rows: Sequence[Row]) -> Iterator[Row]:
    """The rows whose noise is none or a CX error rate. Other models have no place on an axis."""
    for row in rows:
        if rate := re.fullmatch(r"cx=([-\d.e]+)", row.get("noise") or "cx=0"):
            noise = float(rate[1]) if row["solver"] == "qaoa" else None
            yield {**row, "noise": noise, "backend": None}


def _key_charts(rows: Sequence[Row]) -> Iterator[Chart]:
    named = ["method", *varying(rows, ["time_limit"])]
    lines = [
        {**row, "line": described(row, named), "ratio": row["cost"] / row["lower_bound"]}
        for row in rows
        if row["lower_bound"]
    ]
    caption = "Mean over the instances of each size; a band is their range."
    for y, name in (("ratio", "cost / lower bound"), ("seconds", "seconds")):
        if series := means(lines, "line", "items", y):
            title = f"Identification: {name}"
            yield Chart.of(title, series, ("items", name), caption, log_y=y == "seconds")
