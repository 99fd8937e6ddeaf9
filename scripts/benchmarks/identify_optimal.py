"""The largest instances that `optimal` proves within a time, up to the target; one seed a size."""

from collections.abc import Iterator

from distdt import identify
from scripts.benchmarks.harness import Row, duration
from scripts.benchmarks.identify_families import instance

# What a plain memoised branch and bound in Numba reached, on other hardware: items and seconds.
PLAIN = [
    ("p = 0.5", 512, 0.01),
    ("disks", 512, 0.01),
    ("p = 0.15", 192, 1),
    ("p = 0.15", 256, 11),
    ("disks, costs", 128, 0.7),
    ("disks, costs", 192, 14),
    ("p = 0.15, costs", 64, 0.4),
    ("p = 0.15, costs", 96, 4),
]
SEED = 100


def rows() -> Iterator[Row]:
    identify(*instance("disks, costs", 64, SEED), method="optimal")
    for family, n_items, limit in PLAIN:
        detail, ratio = "none proven", 0.0
        for quarters in range(3, 9):
            table, costs = instance(family, n_items * quarters // 4, SEED)
            key = identify(table, costs, method="optimal", time_limit=limit)
            if not key.optimal or key.seconds > limit:
                break
            detail, ratio = f"{len(table)} items in {duration(key.seconds)}", quarters / 4
        yield Row(
            f"`optimal`, {family}, items within {limit} s", f"{n_items} items", ratio, 2, detail
        )
