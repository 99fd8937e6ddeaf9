"""Seeded identification instances of n distinct items and n/2 tests."""

import numpy as np

FAMILIES = ("p = 0.15", "disks", "p = 0.5, costs", "p = 0.15, costs", "disks, costs")


def instance(family: str, n_items: int, seed: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Bits that are 1 with chance p, or that say which points a random disk covers; and costs."""
    rng, n_tests = np.random.default_rng([seed, n_items]), n_items // 2
    table = np.zeros((0, n_tests), bool)
    while len(table) < n_items:
        if family.startswith("disks"):
            points, centres = rng.random((8 * n_items, 1, 2)), rng.random((n_tests, 2))
            table = np.linalg.norm(points - centres, axis=2) < rng.uniform(0.1, 0.5, n_tests)
        else:
            chance = float(family.removeprefix("p = ").removesuffix(", costs"))
            table = rng.random((8 * n_items, n_tests)) < chance
        table = table[np.sort(np.unique(table, axis=0, return_index=True)[1])[:n_items]]
    return table, rng.integers(1, 11, n_tests) if family.endswith("costs") else None
