"""Choose the split of each node in a batch (Mannapov's Algorithms 2 and 3)."""

import numpy as np

from distdt.cart.criteria import TWOING, score_of
from distdt.cart.layout import Lists, code_of
from distdt.cart.nodes import Nodes, is_open
from distdt.cart.split.best import Contest, is_too_small, is_unbeatable, open_contest, spend
from distdt.cart.split.class_groups import alternate, enumerate_groupings, grouping_work
from distdt.cart.split.contingency import (
    bound_of,
    count_list,
    fill_bounds,
    table_of,
    tabulate,
)
from distdt.cart.split.numeric import scan_list, scan_table
from distdt.cart.split.subsets import (
    enumerate_subsets,
    polish,
    propose_sample,
    search_subsets,
    subset_work,
)
from distdt.cart.splits import SplitBuffer, Splits
from distdt.compiled import int64, kernel, subroutine

UNSAMPLED = -1  # in place of a sampled z: search this table exactly
NO_SAMPLES = np.empty((0, 0), np.int64)

_WORK_A_ROW, _MOST_ROW_WORK = 2**12, 2**30
_FEW_VALUES = 5  # whose subsets are quicker to score than to bound


def choose(
    contest: Contest,
    columns: np.ndarray,
    lists: Lists,
    nodes: Nodes,
    histograms: np.ndarray,
    samples: np.ndarray = NO_SAMPLES,
) -> tuple[Splits, np.ndarray]:
    """One record for each node, with children numbered from 0; and those children's counts.

    `samples[node, column]` is the z that a sampled solver found, 0 for none, or UNSAMPLED.
    """
    n_nodes, widest = len(nodes.ids), len(contest.codes)
    n_codes = n_nodes * widest
    if widest > 64:
        n_codes = int(np.minimum(nodes.sizes(contest.rules), widest).sum())
    n_children = max(2 * n_nodes, n_codes) if contest.rules.multiway else 2 * n_nodes
    buffer = SplitBuffer.sized(n_nodes, n_children, nodes.counts.shape[1], n_codes)
    n_children, n_codes = fill_splits(contest, columns, lists, nodes, histograms, samples, buffer)
    return buffer.written(n_nodes, n_children, n_codes), buffer.counts[:n_children]


@kernel(allocates=False)
def fill_splits(
    contest: Contest,
    columns: np.ndarray,
    lists: Lists,
    nodes: Nodes,
    histograms: np.ndarray,
    samples: np.ndarray,
    splits: SplitBuffer,
) -> tuple[int, int]:
    """Writes `splits`, and returns how many children and codes it wrote."""
    state, rules = contest.state[0], contest.rules
    n_children = n_codes = 0
    for place in range(len(nodes.ids)):
        node, histogram = nodes.ids[place], histograms[place]
        open_contest(contest, nodes.counts[place])
        for feature in contest.schedule[: _rank_columns(contest, columns, histogram, lists, node)]:
            z = samples[place, feature] if len(samples) else UNSAMPLED
            if z != UNSAMPLED:
                state["doubt"] = np.inf
            if contest.ceilings[feature] < state["floor"]:
                continue
            if feature < state["feature"] or not is_unbeatable(contest):
                _search_column(contest, feature, columns[feature], histogram, lists, node, z)

        split = splits.records[place]
        split["node"], split["depth"], split["first_child"] = node, nodes.depths[place], n_children
        split["feature"], split["missing_child"] = state["feature"], -1
        split["proven"] = state["doubt"] < state["floor"]
        if state["feature"] < 0:
            continue
        split["score"] = score_of(rules.criterion, state["gain"], contest.node[state["m"]])
        column, children = columns[state["feature"]], splits.counts[n_children:]
        if column["is_real"]:
            _write_threshold(contest, split, children)
        else:
            n_values = table_of(contest, column, histogram, lists, node)
            lengths, codes = splits.n_codes[n_children:], splits.codes[n_codes:]
            _write_partition(contest, n_values, split, children, lengths, codes)
            n_codes += n_values
        for child in range(split["n_children"]):
            split["has_open_child"] |= is_open(rules, nodes.depths[place] + 1, children[child])
        n_children += split["n_children"]
    return n_children, n_codes


@subroutine(inline=True)
def _rank_columns(
    contest: Contest, columns: np.ndarray, histogram: np.ndarray, lists: Lists, node: int
) -> int:
    """Fill `ceilings`, `starts` and `schedule`, and return how many columns that has.

    The most promising column goes first, so that its gain rules out most others. Columns that may
    need a heuristic go last and in order: its result depends on the gain to beat, which must
    therefore not depend on which columns are listed.
    """
    fill_bounds(contest, histogram, histogram.shape[1])
    schedule, ceilings = contest.schedule, contest.ceilings
    n_scheduled = favourite = 0
    most_values = contest.state[0]["sure"] = _most_values_always_exact(contest)
    highest, has_wide, cursor, stop = -1.0, False, 0, 0
    if len(lists.sparse_bounds):
        cursor, stop = lists.sparse_bounds[node]
    for feature in range(len(columns)):
        column = columns[feature]
        if column["zero_code"] >= 0:
            start, end = cursor, column["offset"] + column["n_codes"]
            while cursor < stop and code_of(lists.sparse[np.uint64(cursor)]) < end:
                cursor += 1
            if cursor == start:
                continue
            contest.starts[feature] = start
        ceilings[feature] = np.inf
        if not column["is_listed"]:
            ceilings[feature] = bound_of(contest, column["offset"], column["n_codes"])
        if column["is_real"] or column["n_codes"] <= most_values:
            if highest < ceilings[feature] < np.inf:
                highest, favourite = ceilings[feature], n_scheduled
            schedule[n_scheduled] = feature
            n_scheduled += 1
        else:
            has_wide = True
    schedule[0], schedule[favourite] = schedule[favourite], schedule[0]
    for feature in range(len(columns) if has_wide else 0):
        column = columns[feature]
        if not column["is_real"] and column["n_codes"] > most_values:
            schedule[n_scheduled] = feature
            n_scheduled += 1
    return n_scheduled


@subroutine(inline=True)
def _search_column(
    contest: Contest,
    feature: int,
    column: np.void,
    histogram: np.ndarray,
    lists: Lists,
    node: int,
    z: int,
) -> None:
    n_cells, m = int64(column["n_codes"]), contest.state[0]["m"]
    spend(contest, (contest.node[m + 1] if column["is_listed"] else n_cells) * m)
    if column["is_listed"]:
        if column["is_real"]:
            scan_list(contest, feature, column, lists, node)
            return
        n_cells, histogram = count_list(contest, column, lists, node), contest.histogram
        fill_bounds(contest, histogram, n_cells)
        contest.ceilings[feature] = bound_of(contest, 0, n_cells)
        if contest.ceilings[feature] < contest.state[0]["floor"]:
            return
    n_values = tabulate(contest, column, histogram, n_cells)
    if column["is_real"]:
        scan_table(contest, feature, n_values, column["missing_code"])
    elif n_values > 1 and not _has_small_branch(contest, n_values):
        if z == UNSAMPLED:
            _search_partitions(contest, feature, n_values, n_values <= contest.state[0]["sure"])
        elif z > 0:
            propose_sample(contest, feature, n_values, z)


@subroutine(inline=True)
def _has_small_branch(contest: Contest, n_values: int) -> bool:
    m = contest.state[0]["m"]
    for value in range(n_values if contest.rules.multiway else 0):
        if is_too_small(contest.rules, contest.table[value, m], contest.table[value, m + 1]):
            return True
    return False


@subroutine(inline=True)
def _can_group(contest: Contest) -> bool:
    rules, m = contest.rules, contest.state[0]["m"]
    return m <= rules.grouping_limit and (rules.criterion == TWOING or m == 2)


@subroutine(inline=True)
def _allowance(contest: Contest) -> int:
    """It grows with the node's rows, so that a whole tree's work grows as its counting does."""
    n_rows = contest.node[contest.state[0]["m"] + 1]
    return contest.rules.work_limit + min(_WORK_A_ROW * n_rows, _MOST_ROW_WORK)


@subroutine(inline=True)
def _most_values_always_exact(contest: Contest) -> int:
    """A column of no more values is searched to the end here, whatever the gain to beat."""
    rules, m, allowance = contest.rules, contest.state[0]["m"], _allowance(contest)
    most = rules.subset_limit
    while most > _FEW_VALUES and subset_work(most, m) > allowance:
        most -= 1
    if _can_group(contest) and not is_too_small(rules, 1, 1) and m + 3 <= most:
        return max(most, allowance // grouping_work(1, m))
    return most


@subroutine(inline=True)
def _search_partitions(contest: Contest, feature: int, n_values: int, is_sure: bool) -> None:
    """The `exact` solver: the cheaper of two enumerations, or a heuristic that leaves doubt."""
    state, rules, m = contest.state[0], contest.rules, contest.state[0]["m"]
    can_enumerate, ceiling = n_values <= rules.subset_limit, contest.ceilings[feature]
    state["allowance"] = 2**62 if is_sure else _allowance(contest)
    has_grouped = False
    # A grouping costs as much as several subsets.
    if _can_group(contest) and (m + 3 < n_values or not can_enumerate):
        state["barred"] = 0.0
        if m << (m - 1) <= state["allowance"] and enumerate_groupings(contest, feature, n_values):
            # If the best prefix makes too small a leaf, the best legal split need not be a prefix.
            ceiling, has_grouped = state["barred"], True
            if ceiling < state["floor"]:
                return
    if n_values <= min(_FEW_VALUES, rules.subset_limit):
        enumerate_subsets(contest, feature, n_values)
    elif not (can_enumerate and search_subsets(contest, feature, n_values)):
        if not has_grouped:
            alternate(contest, feature, n_values)
        polish(contest, feature, n_values)
        state["doubt"] = max(state["doubt"], ceiling)


@subroutine(inline=True)
def _add_stats(contest: Contest, stats: np.ndarray, sign: int, counts: np.ndarray) -> None:
    m = contest.state[0]["m"]
    for c in range(m):
        counts[contest.classes[c]] += sign * stats[c]
    if contest.rules.weighted:
        counts[-1] += sign * stats[m + 1]


@subroutine(inline=True)
def _write_threshold(contest: Contest, split: np.void, children: np.ndarray) -> None:
    state = contest.state[0]
    split["n_children"], split["missing_child"] = 2, state["missing_child"]
    split["low"], split["high"] = state["low"], state["high"]
    _add_stats(contest, contest.best_side, 1, children[0])
    _add_stats(contest, contest.node, 1, children[1])
    _add_stats(contest, contest.best_side, -1, children[1])


@subroutine(inline=True)
def _write_partition(
    contest: Contest,
    n_values: int,
    split: np.void,
    children: np.ndarray,
    lengths: np.ndarray,
    codes: np.ndarray,
) -> None:
    multiway = contest.rules.multiway
    split["n_children"] = n_values if multiway else 2
    n_written = 0
    for side in range(1 if multiway else 2):
        for value in range(n_values):
            if multiway or contest.best_right[value] == side:
                child = value if multiway else side
                _add_stats(contest, contest.table[value], 1, children[child])
                lengths[child] += 1
                codes[n_written] = contest.codes[value]
                n_written += 1
