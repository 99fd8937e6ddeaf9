"""Lay a problem out for the search."""

import numpy as np

from distdt.compiled import frozen
from distdt.errors import InputError
from distdt.identification.cells import UNKNOWN
from distdt.identification.draft import is_uniform
from distdt.identification.problem import Problem
from distdt.identification.search.bounds import balanced_table
from distdt.identification.search.stacks import Rules, Space
from distdt.tree import Ragged

MAX_CELLS = 2**30  # two bytes each


def prepare(
    problem: Problem, tests: np.ndarray, *, has_groups: bool | None, tolerance: float
) -> tuple[Space, Rules, np.ndarray]:
    """The space over some of the tests, its rules, and the gaps of its items.

    `has_groups` says whether some items cannot be told apart. None, for the greedy rule, which
    needs no bounds, leaves the items as they are.
    """
    if len(problem.cells) * len(tests) > MAX_CELLS:
        raise InputError(
            f"With item weights, unknown cells or many outcomes, a table may have {MAX_CELLS:,} "
            f"cells. This one has {len(problem.cells):,} items and {len(tests):,} tests."
        )
    codes, costs = problem.cells.codes(tests), problem.test_costs[tests]
    n_outcomes, weights = problem.cells.n_outcomes[tests], problem.item_weights
    has_unknown = bool(codes.min() == UNKNOWN)
    members = Ragged(np.arange(len(codes) + 1), np.arange(len(codes), dtype=np.int32))
    labels, node_price, depth_price = problem.labelling or (np.zeros(0, np.int32), 0.0, 0.0)
    gaps = np.zeros(len(codes))
    is_layered = False
    if problem.labelling is not None:
        order = np.argsort(labels, kind="stable").astype(np.int32)
        members, codes, labels = Ragged(members.starts, order), codes[order], labels[order]
    elif has_groups is not None and not has_unknown and (has_groups or not is_uniform(costs)):
        members, gaps = _sort_and_merge(codes, costs)
        codes = codes[members.values[members.starts[:-1]]]
        weights = np.add.reduceat(weights[members.values], members.starts[:-1])
        has_groups, is_layered = False, not is_uniform(costs)

    most_outcomes = max(2, int(n_outcomes.max()))
    sizes = np.arange(len(codes) + 1)
    is_plain, is_labelled = most_outcomes == 2 and not has_unknown, problem.labelling is not None
    all_equal = is_uniform(costs) and is_uniform(weights)
    arrays = Space(
        codes=codes,
        costs=costs,
        n_outcomes=n_outcomes,
        weights=weights,
        w_log_w=weights * np.log2(weights),
        labels=labels,
        member_starts=members.starts,
        members=members.values,
        zobrist=np.random.PCG64(0).random_raw((max(codes.shape) + 1, 2)),
        balanced=balanced_table(len(codes), most_outcomes),
        x_log_x=sizes * np.log2(sizes.clip(1)),
    )
    rules = Rules(
        is_plain=is_plain,
        has_unknown=has_unknown,
        is_weighted=has_unknown or not is_uniform(weights),
        is_even=is_plain and not is_labelled and all_equal and bool(costs[0]),
        is_labelled=is_labelled,
        is_layered=is_layered,
        is_separable=has_groups is False,
        most_outcomes=most_outcomes,
        least_cost=float(costs.min()),
        least_weight=0.0 if has_unknown else float(weights.min()),
        node_price=float(node_price),
        depth_price=float(depth_price),
        tolerance=tolerance,
    )
    return Space(*(frozen(np.ascontiguousarray(array)) for array in arrays)), rules, gaps


def sort_rows(codes: np.ndarray) -> np.ndarray:
    """An order in which the rows that agree on any first columns are adjacent. It is stable."""
    rows = np.ascontiguousarray(codes)
    return np.argsort(rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel(), kind="stable")


def _sort_and_merge(codes: np.ndarray, costs: np.ndarray) -> tuple[Ragged, np.ndarray]:
    """Sort the rows by their cheapest tests first. Returns the runs of equal rows, and gaps."""
    by_cost = np.argsort(costs, kind="stable")
    rows = codes.take(by_cost, axis=1)
    order = sort_rows(rows)
    rows = rows[order]
    differs = rows[1:] != rows[:-1]
    is_new = differs.any(axis=1)
    starts = np.concatenate(([0], np.flatnonzero(is_new) + 1, [len(rows)]))
    gaps = np.concatenate(([0.0], costs[by_cost[differs.argmax(axis=1)[is_new]]]))
    return Ragged(starts, order.astype(np.int32)), gaps
