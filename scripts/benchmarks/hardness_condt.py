"""Exact ConDT against STreeD (van der Linden, de Weerdt and Demirović), which must agree."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from distdt.data.datasets import load_dataset
from distdt.hardness import smallest_consistent
from scripts.benchmarks.harness import Row, once, seconds


def data_sets() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(0)
    cube = np.array(list(product((0, 1), repeat=11)))
    yield "11-bit multiplexer", cube, cube[np.arange(len(cube)), 3 + cube[:, :3] @ [4, 2, 1]]
    yield "parity of 5 bits among 9", cube[:512, 2:], cube[:512, 6:].sum(axis=1) % 2
    table = np.unique(rng.integers(2, size=(50, 14)), axis=0)
    yield "random labels, 50 x 14", table, rng.integers(2, size=len(table))
    *features, label = (
        c.indices.to_numpy()
        for c in load_dataset("car").table.combine_chunks().to_batches()[0].columns
    )
    rows = rng.choice(len(label), 60, replace=False)
    bits = np.hstack([column[rows, None] == np.unique(column) for column in features])
    yield (
        "60 rows of Car, one-hot",
        bits.astype(int),
        np.unique(label[rows], return_inverse=True)[1],
    )


def rows() -> Iterator[Row]:
    from pystreed import STreeDClassifier

    for name, table, labels in data_sets():
        ours = smallest_consistent(table, labels, method="optimal")
        # A node costs less than a mistake, so the best tree is the smallest consistent one. No
        # tree as small as ours can pass the depth limit.
        peer = STreeDClassifier(
            "cost-complex-accuracy",
            max_depth=min(table.shape[1], ours.leaves - 1),
            cost_complexity=1 / (len(table) * 2 * ours.leaves),
        )
        theirs = once(partial(peer.fit, table, labels))
        assert ours.optimal
        assert peer.score(table, labels) == 1
        assert peer.get_n_leaves() == ours.leaves, (peer.get_n_leaves(), ours.leaves)
        own = seconds(partial(smallest_consistent, table, labels, method="optimal"), budget=0.2)
        yield Row.speedup(
            f"Exact ConDT, {name}: {ours.leaves} leaves in both", "STreeD", own, theirs
        )
