"""Propose partitions of many values by grouping the classes in two (Breiman et al., 1984).

Twoing is the best two-class score over all *groupings* of the classes. For two classes, every best
partition is a prefix of the values sorted by their share of one class. So the prefixes of 2^(M−1)
sorted orders hold every best partition.

With a_v the weight of value v in the group, n_v its whole weight and A = Σ a_v, the value's
*excess* is e_v = N a_v − A n_v. A set of values has two-class gain 4 (Σ e_v)² / (L R). Two
bounds on that spare most groupings their sort.
"""

from typing import NamedTuple

import numpy as np

from distdt.cart.criteria import is_two_class_gain
from distdt.cart.rules import is_too_small
from distdt.cart.split.best import Best, Candidate, Node, Table, spend
from distdt.cart.split.subsets import move, start_empty, try_candidate
from distdt.compiled import int64, subroutine, trailing_zeros

_BUCKETS = 32  # from which a grouping is bounded before its values are sorted
_SLACK = 1e-7  # far above the rounding error of either bound
_STARTS = 32  # of the heuristic
_ROUNDS = 8  # from each start
_BOUND_WORK, _SCAN_WORK = 2, 8  # for each value of a grouping
_STEPS_A_COUNT, _FAR = 256, 256


class GroupScratch(NamedTuple):
    grouping: np.ndarray  # (2, classes) of 0 or 1: the grouping at hand, and that of `in_group`
    gram: np.ndarray  # Q, and below it Qg
    in_group: np.ndarray  # for each value, a_v
    order: np.ndarray  # the values, by share
    buckets: np.ndarray  # (2, _) for sorting them
    reciprocals: np.ndarray  # 1 / n_v
    shares: np.ndarray  # a_v / n_v, scaled
    gains: np.ndarray  # of each prefix

    @classmethod
    def sized(cls, n_classes: int, n_grouped: int, n_values: int) -> "GroupScratch":
        whole = np.empty((4, max(n_values, _BUCKETS) + 1), np.int64)
        grouping, gram = np.empty((2, n_classes), np.int64), np.empty((n_grouped + 1, n_grouped))
        return cls(grouping, gram, whole[0], whole[1], whole[2:], *np.empty((3, n_values)))


@subroutine(inline=True)
def can_group(node: Node) -> bool:
    """Whether `enumerate_groupings` is exact here."""
    is_enough = node.m == 2 or is_two_class_gain(node.rules.criterion)
    return is_enough and node.m <= node.rules.grouping_limit


@subroutine
def grouping_work(n_values: int, m: int) -> int:
    """About the most that `enumerate_groupings` can spend."""
    return (m + (_BOUND_WORK + _SCAN_WORK) * n_values) << (m - 1)


@subroutine
def enumerate_groupings(
    node: Node, table: Table, candidate: Candidate, best: Best, scratch: GroupScratch
) -> bool:
    """Returns False if it gave up.

    By Cauchy-Schwarz no gain exceeds 4/N Σ e_v² / n_v. That is a quadratic form g'Qg in the
    grouping g, which follows a Gray code in O(M) a step.
    """
    m, n_values = node.m, len(table.codes)
    grouping, gram = scratch.grouping[0], scratch.gram
    _start_groupings(node, table, scratch)
    # With few groupings, Q costs more than it saves.
    has_gram = m > 4 or (m > 2 and n_values < _BUCKETS)
    margin = _SLACK * _fill_gram(node, table, scratch) if has_gram else np.inf
    pull, bound = gram[m], 0.0  # Qg and g'Qg
    for step in range(1, 1 << (m - 1)):
        if not step % _STEPS_A_COUNT and not spend(best, _STEPS_A_COUNT * m):
            return False
        moved = 1 + trailing_zeros(step)
        sign = 1.0 - 2.0 * grouping[moved]
        grouping[moved] ^= 1
        if has_gram:
            bound += 2.0 * sign * pull[moved] + gram[moved, moved]
            for c in range(m):
                pull[c] += sign * gram[np.uint64(moved), c]
        min_gain = best.state["min_gain"]
        if bound + margin >= min_gain:
            if not spend(best, _BOUND_WORK * n_values):
                return False
            _regroup(node, table, scratch)
            if n_values < _BUCKETS or _might_reach(node, table, scratch, min_gain):
                _scan(node, table, candidate, best, scratch)
    return True


@subroutine
def alternate(
    node: Node, table: Table, candidate: Candidate, best: Best, scratch: GroupScratch
) -> None:
    """A heuristic: from one class against the rest, take the best prefix, regroup, and repeat."""
    m, grouping = node.m, scratch.grouping[0]
    _start_groupings(node, table, scratch)
    for start in range(0, m, (m + _STARTS - 1) // _STARTS):
        for c in range(m):
            grouping[c] = c == start
        for _ in range(_ROUNDS):
            _regroup(node, table, scratch)
            length = _scan(node, table, candidate, best, scratch)
            start_empty(node, table, candidate)
            for place in range(length):
                move(node, table, candidate, scratch.order[place])
            has_changed = False
            for c in range(m):
                joins = node.stats[m] * candidate.stats[c] < candidate.stats[m] * node.stats[c]
                has_changed |= joins != grouping[c]
                grouping[c] = joins
            if not has_changed:
                break


@subroutine(inline=True)
def _start_groupings(node: Node, table: Table, scratch: GroupScratch) -> None:
    for c in range(node.m):
        scratch.grouping[0, c] = scratch.grouping[1, c] = 0
    for value in range(len(table.codes)):
        scratch.in_group[value] = 0
        scratch.reciprocals[value] = 1 / table.stats[value, node.m]


@subroutine(inline=True)
def _fill_gram(node: Node, table: Table, scratch: GroupScratch) -> float:
    """Write Q, and a row of zeros below it. Return its trace."""
    m, gram, whole = node.m, scratch.gram, node.stats
    excess = gram[m]
    for c in range(m):
        for other in range(m):
            gram[c, other] = 0.0
    for value in range(len(table.codes)):
        weight = table.stats[value, m]
        for c in range(m):
            excess[c] = whole[m] * table.stats[value, c] - weight * whole[c]
        scale = 4.0 / float(whole[m] * weight)
        for c in range(m):
            scaled = scale * excess[c]
            for other in range(m):
                gram[c, other] += scaled * excess[other]
    trace = 0.0
    for c in range(m):
        trace += gram[c, c]
        excess[c] = 0.0
    return trace


@subroutine
def _regroup(node: Node, table: Table, scratch: GroupScratch) -> None:
    """Bring `in_group` up to date with the grouping at hand."""
    for c in range(node.m):
        change = scratch.grouping[0, c] - scratch.grouping[1, c]
        scratch.grouping[1, c] = scratch.grouping[0, c]
        for value in range(len(table.codes) if change else 0):
            scratch.in_group[value] += change * table.stats[value, c]


@subroutine(inline=True)
def _group_weight(node: Node, scratch: GroupScratch) -> int:
    weight = 0
    for c in range(node.m):
        weight += scratch.grouping[0, c] * node.stats[c]
    return weight


@subroutine(inline=True)
def _fill_shares(scratch: GroupScratch, n_values: int, n_buckets: int) -> tuple[float, float]:
    """Scale the shares onto [0, n_buckets). Return the least share, and a bucket's width."""
    shares, in_group, reciprocals = scratch.shares, scratch.in_group, scratch.reciprocals
    # Floats from 0 up are ordered as their bits are. Integer comparisons vectorise, and so do
    # conversions from 32 bits.
    lowest, highest = 2**63 - 1, 0
    for value in range(n_values):
        share = shares[value] = np.int32(in_group[value]) * reciprocals[value]
        bits = int64(np.float64(share).view(np.int64))
        lowest, highest = min(lowest, bits), max(highest, bits)
    least, greatest = np.int64(lowest).view(np.float64), np.int64(highest).view(np.float64)
    width = max(greatest - least, 1e-6) * (1 + 1e-9) / n_buckets
    for value in range(n_values):
        shares[value] = (shares[value] - least) * (1 / width)
    return least, width


@subroutine(inline=True)
def _might_reach(node: Node, table: Table, scratch: GroupScratch, min_gain: float) -> bool:
    """Bound the prefixes from buckets of values with like shares, without sorting.

    Plot a prefix's weight in the group against its weight. Inside a bucket the slope lies between
    the bucket's least and greatest share, so the curve stays in a triangle. The gain is convex,
    so it peaks at a corner.
    """
    m, n_values, buckets = np.uint64(node.m), len(table.codes), scratch.buckets
    least, width = _fill_shares(scratch, n_values, _BUCKETS)
    for bucket in range(_BUCKETS):
        buckets[0, bucket] = buckets[1, bucket] = 0
    for value in range(n_values):
        place = np.uint64(int64(scratch.shares[value]))
        buckets[0, place] += table.stats[value, m]
        buckets[1, place] += scratch.in_group[value]
    total, needed = float(node.stats[m]), min_gain * (1 - _SLACK) / 4
    group_weight = _group_weight(node, scratch)
    weight = grouped = 0.0
    is_reached = False
    for bucket in range(_BUCKETS):
        low = least + bucket * width
        added, added_grouped = float(buckets[0, bucket]), float(buckets[1, bucket])
        flat = min(max(added - (added_grouped - low * added) / width, 0.0), added)
        for x, y in (
            (weight + flat, grouped + low * flat),
            (weight + added, grouped + added_grouped),
        ):
            excess = total * y - x * group_weight
            is_reached |= excess * excess > needed * x * (total - x)
        weight += added
        grouped += added_grouped
    return is_reached


@subroutine(inline=True)
def _sort_by_share(node: Node, table: Table, best: Best, scratch: GroupScratch) -> None:
    """Deal the values into buckets, then finish by insertion with exact comparisons."""
    m, order, firsts = np.uint64(node.m), scratch.order, scratch.buckets[0]
    n_values = len(table.codes)
    _fill_shares(scratch, n_values, n_values)
    for bucket in range(n_values + 1):
        firsts[bucket] = 0
    for value in range(n_values):
        firsts[int64(scratch.shares[value]) + 1] += 1
    for bucket in range(n_values):
        firsts[bucket + 1] += firsts[bucket]
    for value in range(n_values):
        bucket = int64(scratch.shares[value])
        order[firsts[bucket]] = value
        firsts[bucket] += 1
    for end in range(1, n_values):
        value, place = order[end], end
        grouped, weight = scratch.in_group[value], table.stats[value, m]
        while place > 0:
            before = order[place - 1]
            if scratch.in_group[before] * weight <= grouped * table.stats[before, m]:
                break
            order[place] = before
            place -= 1
        order[place] = value
        if end - place > _FAR:
            spend(best, end - place)


@subroutine
def _scan(node: Node, table: Table, candidate: Candidate, best: Best, scratch: GroupScratch) -> int:
    """Propose the prefixes. Return the length of the best one for this grouping."""
    m, n_values, group_weight = node.m, len(table.codes), _group_weight(node, scratch)
    spend(best, _SCAN_WORK * n_values)
    _sort_by_share(node, table, best, scratch)
    start_empty(node, table, candidate)
    total = node.stats[m]
    weight = grouped = n_moved = best_length = 0
    best_gain = 0.0
    for place in range(n_values - 1):
        value = scratch.order[place]
        weight += table.stats[value, m]
        grouped += scratch.in_group[value]
        excess = float(2 * (total * grouped - weight * group_weight))
        gain = excess * excess / float(weight * (total - weight))
        scratch.gains[place] = gain
        if gain > best_gain:
            best_gain, best_length = gain, place + 1
    # Under Twoing, a prefix short of the best matters only if the best makes too small a leaf.
    is_twoing = is_two_class_gain(node.rules.criterion)
    cutoff = 0.0 if is_too_small(node.rules, 1, 1) else best_gain * (1 - _SLACK)
    for place in range(n_values - 1):
        if not is_twoing or scratch.gains[place] >= max(cutoff, best.state["min_gain"]):
            while n_moved <= place:
                move(node, table, candidate, scratch.order[n_moved])
                n_moved += 1
            try_candidate(node, table, candidate, best)
    return best_length
