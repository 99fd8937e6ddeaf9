"""Running time, counted: what each way of splitting would do for the problems behind one tree.

With T values and M classes, subset enumeration scores 2^(T−1) − 1 splits, and class grouping
T − 1 prefixes for each of 2^(M−1) − 1 groupings. QAOA applies the score once in every layer of
every shot. Counts are floats, because 2^M has no bound.
"""

from typing import Any

import numpy as np

from distdt.cart.split.sampled import QAOA


def count_work(n_values: np.ndarray, n_classes: np.ndarray, solver: QAOA) -> dict[str, Any]:
    """Score evaluations of all problems together, and the size of the widest circuit."""
    from distdt.qaoa.circuits import gate_counts

    subsets = 2.0 ** (n_values - 1) - 1
    groupings = (2.0 ** (n_classes.clip(max=1000) - 1) - 1) * (n_values - 1)
    qubits = int(n_values.max(initial=0))
    cx, depth = gate_counts(solver.encoding, qubits, solver.layers) if qubits else (0, 0)
    return {
        "problems": len(n_values),
        "by_subsets": float(subsets.sum()),
        "by_groupings": float(groupings.sum()),
        "by_cheaper": float(np.minimum(subsets, groupings).sum()),
        "by_qaoa": float(len(n_values) * solver.shots * solver.layers),
        "qubits": qubits,
        "cx": cx,
        "circuit_depth": depth,
    }
