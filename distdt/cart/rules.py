"""The options as kernels see them."""

from typing import NamedTuple

from distdt.compiled import subroutine

MOST_ENUMERATED = 40  # the greatest `subset_limit`


class Rules(NamedTuple):
    criterion: int
    max_depth: int
    min_split: int
    min_leaf: int  # rows
    min_leaf_weight: int
    multiway: bool
    weighted: bool  # histograms then have one more plane, which counts rows
    subset_limit: int  # most values whose subsets are enumerated
    grouping_limit: int  # most classes whose groupings are enumerated
    work_limit: int  # for the exact search of one column at one node, beside its rows' share


@subroutine(inline=True)
def is_open(rules: Rules, depth: int, n_rows: int, n_classes_present: int) -> bool:
    """Whether a node may be split."""
    is_large = n_rows >= max(rules.min_split, 2 * rules.min_leaf)
    return n_classes_present > 1 and depth < rules.max_depth and is_large


@subroutine(inline=True)
def is_too_small(rules: Rules, weight: int, n_rows: int) -> bool:
    """Whether a child breaks the minimum leaf size."""
    return n_rows < rules.min_leaf or weight < rules.min_leaf_weight
