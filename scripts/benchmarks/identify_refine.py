"""How much of greedy's gap to the optimum `refine` closes, and how it gains from workers."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from distdt import identify
from distdt.identification.storing import read_instance
from scripts.benchmarks.harness import Row, race, shared
from scripts.benchmarks.identify_families import FAMILIES, instance

SEEDS = range(100, 110)


def rows() -> Iterator[Row]:
    for family in FAMILIES:
        tables = [instance(family, 64, seed) for seed in SEEDS]
        greedy, refined, best = (
            np.array([identify(table, costs, method=method).cost for table, costs in tables])
            for method in ("greedy", "refine", "optimal")
        )
        before, after = (100 * np.mean(costs / best - 1) for costs in (greedy, refined))
        detail = f"{before:.2f}% to {after:.2f}% above the optimum"
        work = f"`refine`, 64 items, {family}"
        yield Row(work, "greedy's mean gap", 100 * (1 - after / before), 90, detail, "%")

    words = read_instance(shared("identify/words5.csv.gz"))
    one, two = race(
        *(partial(identify, words, method="refine", workers=w) for w in (1, 2)), budget=5
    )
    yield Row.speedup("`refine`, five-letter words, 2 workers", "1 worker", two, one, 1.7)
