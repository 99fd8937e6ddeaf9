"""The greedy rule on a million items, against Figure 1 of the paper in vectorised NumPy."""

import tracemalloc
from collections.abc import Iterator

import numpy as np

from distdt import identify
from scripts.benchmarks.harness import Row, once, seconds


def figure_1(table: np.ndarray) -> int:
    """The cost of the greedy tree. It is not even stored."""
    cost, waiting = 0, [np.arange(len(table))]
    while waiting:
        items = waiting.pop()
        rows = table[items]
        ones = rows.sum(axis=0, dtype=np.int32)
        is_one = rows[:, np.minimum(ones, len(items) - ones).argmax()]
        cost += len(items)
        waiting += [side for side in (items[is_one], items[~is_one]) if len(side) > 1]
    return cost


def rows() -> Iterator[Row]:
    table = np.random.default_rng(0).integers(2, size=(1_000_000, 256), dtype=bool)
    work, costs = "Greedy, 1,000,000 items x 256 tests", []
    ours = seconds(lambda: costs.append(identify(table).cost))
    theirs = once(lambda: costs.append(figure_1(table)))
    assert len(set(costs)) == 1
    yield Row.speedup(f"{work}, packing included", "Figure 1 in NumPy", ours, theirs, 25)
    shared = seconds(lambda: identify(table, workers=2))
    yield Row.speedup(f"{work}, 2 threads", "1 thread", shared, ours)

    tracemalloc.start()
    identify(table)
    peak = table.nbytes + tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    detail = f"{peak / 1e6:.0f} MB / {table.nbytes / 1e6:.0f} MB"
    yield Row(
        f"{work}, peak arrays with the input",
        "the input",
        peak / table.nbytes,
        2,
        detail,
        at_most=True,
    )
