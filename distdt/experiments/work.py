"""Running time, counted: what each way of splitting would do for the problems behind one tree.

With T values and M classes, subset enumeration scores 2^(T−1) − 1 splits, and class grouping
T − 1 prefixes for each of 2^(M−1) − 1 groupings. Counts are floats, because those have no bound.
"""

from typing import Any

import numpy as np
import pyarrow as pa

from distdt.cart.split.sampled import QAOA, SampledSolver
from distdt.qaoa.backends import load_qiskit

TITLES = {
    "height": "h", "runs": "circuits", "by_subsets": "subsets", "by_groupings": "groupings",
    "by_cheaper": "the cheaper", "by_local_search": "hill, anneal", "by_qaoa": "QAOA",
    "for_angles": "for its angles", "qubits": "qubits", "cx": "CX", "circuit_depth": "depth",
}  # fmt: skip


def exact_work(splits: pa.Table) -> dict[str, float]:
    """`splits` is a table of evidence."""
    n_values, n_classes = splits["values"].to_numpy(), splits["classes"].to_numpy()
    subsets = 2.0 ** (n_values.clip(max=900) - 1) - 1
    groupings = (2.0 ** (n_classes.clip(max=900) - 1) - 1) * (n_values - 1)
    return {
        "by_subsets": float(subsets.sum()),
        "by_groupings": float(groupings.sum()),
        "by_cheaper": float(np.minimum(subsets, groupings).sum()),
    }


def sampled_work(splits: pa.Table, solver: SampledSolver) -> dict[str, Any]:
    """Of all runs together, and the size of the widest circuit. A wide table's count as full."""
    n_runs = np.bincount(splits["qubits"].to_numpy(), splits["runs"].to_numpy())
    by_width = [(width, n) for width, n in enumerate(n_runs.tolist()) if n]
    work: dict[str, Any] = {
        "runs": int(n_runs.sum()),
        "evaluations": float(sum(n * solver.evaluations_for(width) for width, n in by_width)),
    }
    if isinstance(solver, QAOA):
        load_qiskit()
        from distdt.qaoa.circuits import gate_counts

        qubits = by_width[-1][0] if by_width else 0
        cx, depth = gate_counts(solver.encoding, qubits, solver.layers) if qubits else (0, 0)
        for_angles = sum(n * solver.evaluations_for_angles(width) for width, n in by_width)
        work["for_angles"] = float(for_angles)
        work |= {"qubits": qubits, "cx": cx, "circuit_depth": depth}
    return work
