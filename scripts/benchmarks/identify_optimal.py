"""The largest instances that `optimal` proves within a time, one seed for each size."""

from collections.abc import Iterator
from itertools import count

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
        # From the target down, since a failure takes the whole time and a success far less.
        for quarters in count(8, -1):
            if quarters == 2:
                break
            key = identify(*instance(family, n_items * quarters // 4, SEED), None, "optimal", limit)
            if key.optimal and key.seconds <= limit:
                detail = f"{len(key.instance.items)} items in {duration(key.seconds)}"
                ratio = quarters / 4
                break
        yield Row(
            f"`optimal`, {family}, items within {limit} s", f"{n_items} items", ratio, 2, detail
        )
