"""A QAOA tree on two Ray workers against one, start-up aside."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from distdt import QAOA
from distdt.cart.options import Options
from distdt.cart.rows.local import LocalRows
from distdt.engine import open_engine
from distdt.fit import fit
from scripts.benchmarks.harness import Row, once, seconds
from scripts.benchmarks.qaoa_quality import adult_categories, dataset_of


def rows() -> Iterator[Row]:
    dataset = adult_categories().dataset
    cases = {
        "depth 10": Options(10, solver=QAOA()),
        "depth 10, p = 20": Options(10, solver=QAOA(layers=20)),
        "depth 4, variational": Options(4, solver=QAOA(mixer="plain", variational=True)),
    }
    times: dict[tuple[str, int], float] = defaultdict(lambda: math.inf)
    wide, long = dataset_of("birdstrikes").dataset, Options(10, solver=QAOA(layers=50))
    for workers in (1, 2) * 3:  # in turns, since the machine's speed drifts
        with open_engine("ray", workers) as engine:
            rows = LocalRows(dataset, engine)
            for name, settings in cases.items():
                time = seconds(partial(fit, rows, settings))
                times[name, workers] = min(times[name, workers], time)
            rows = LocalRows(wide, engine)
            fit(rows, replace(long, max_depth=2))
            times["wide", workers] = min(times["wide", workers], once(partial(fit, rows, long)))
    work = "QAOA tree on bird strikes, depth 10, p = 50, two Ray workers"
    yield Row.speedup(work, "one", times["wide", 2], times["wide", 1], 1.8)
    for name in cases:
        work = f"QAOA tree on Adult's categories, {name}, two Ray workers"
        yield Row.speedup(work, "one", times[name, 2], times[name, 1], 1.7)
