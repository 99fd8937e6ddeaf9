"""Propose partitions of many values by grouping the classes in two (Breiman et al., 1984).

Twoing is the best two-class score over all *groupings* of the classes. For two classes, every best
partition is a prefix of the values sorted by their share of one class. So the prefixes of 2^(M−1)
sorted orders hold every best partition.

With a_v the weight of value v in the group, n_v its whole weight and A = Σ a_v, the value's
*excess* is e_v = N a_v − A n_v. A set of values has two-class gain 4 (Σ e_v)² / (L R). Two
bounds on that spare most groupings their sort.
"""

import numpy as np

from distdt.cart.criteria import TWOING
from distdt.cart.split.best import BUCKETS, Contest, is_too_small, spend
from distdt.cart.split.subsets import move, start_empty, try_candidate
from distdt.compiled import int64, subroutine, trailing_zeros

_SLACK = 1e-7  # far above the rounding error of either bound
_STARTS = 32  # of the heuristic
_ROUNDS = 8  # from each start
_BOUND_WORK, _SCAN_WORK = 2, 8  # for each value of a grouping
_STEPS_A_COUNT, _FAR = 256, 256


@subroutine
def grouping_work(n_values: int, m: int) -> int:
    """About the most that `enumerate_groupings` can spend."""
    return (m + (_BOUND_WORK + _SCAN_WORK) * n_values) << (m - 1)


@subroutine
def enumerate_groupings(contest: Contest, feature: int, n_values: int) -> bool:
    """Exact for Twoing, and for any criterion when there are two classes; False if it gave up.

    By Cauchy-Schwarz no gain exceeds 4/N Σ e_v² / n_v. That is a quadratic form g'Qg in the
    grouping g, which follows a Gray code in O(M) a step.
    """
    state, m = contest.state[0], contest.state[0]["m"]
    grouping, gram = contest.grouping[0], contest.gram
    _start_groupings(contest, n_values)
    # With few groupings, Q costs more than it saves.
    has_gram = m > 4 or (m > 2 and n_values < BUCKETS)
    margin = _SLACK * _fill_gram(contest, n_values) if has_gram else np.inf
    pull, bound = gram[m], 0.0  # Qg and g'Qg
    for step in range(1, 1 << (m - 1)):
        if not step % _STEPS_A_COUNT and not spend(contest, _STEPS_A_COUNT * m):
            return False
        moved = 1 + trailing_zeros(step)
        sign = 1.0 - 2.0 * grouping[moved]
        grouping[moved] ^= 1
        if has_gram:
            bound += 2.0 * sign * pull[moved] + gram[moved, moved]
            for c in range(m):
                pull[c] += sign * gram[np.uint64(moved), c]
        if bound + margin >= state["floor"]:
            if not spend(contest, _BOUND_WORK * n_values):
                return False
            group_weight = _regroup(contest, n_values)
            if n_values < BUCKETS or _might_reach_floor(contest, n_values, group_weight):
                _scan(contest, feature, n_values, group_weight)
    return True


@subroutine
def alternate(contest: Contest, feature: int, n_values: int) -> None:
    """A heuristic: from one class against the rest, take the best prefix, regroup, and repeat."""
    m, grouping = contest.state[0]["m"], contest.grouping[0]
    _start_groupings(contest, n_values)
    for start in range(0, m, (m + _STARTS - 1) // _STARTS):
        for c in range(m):
            grouping[c] = c == start
        for _ in range(_ROUNDS):
            length = _scan(contest, feature, n_values, _regroup(contest, n_values))
            start_empty(contest, n_values)
            for place in range(length):
                move(contest, contest.order[place])
            has_changed = False
            for c in range(m):
                joins = contest.node[m] * contest.side[c] < contest.side[m] * contest.node[c]
                has_changed |= joins != grouping[c]
                grouping[c] = joins
            if not has_changed:
                break


@subroutine(inline=True)
def _start_groupings(contest: Contest, n_values: int) -> None:
    for c in range(contest.state[0]["m"]):
        contest.grouping[0, c] = contest.grouping[1, c] = 0
    for value in range(n_values):
        contest.in_group[value] = 0
        contest.reciprocals[value] = 1 / contest.table[value, contest.state[0]["m"]]


@subroutine(inline=True)
def _fill_gram(contest: Contest, n_values: int) -> float:
    """Write Q, and a row of zeros below it. Return its trace."""
    m, gram, node = contest.state[0]["m"], contest.gram, contest.node
    excess = gram[m]
    for c in range(m):
        for other in range(m):
            gram[c, other] = 0.0
    for value in range(n_values):
        weight = contest.table[value, m]
        for c in range(m):
            excess[c] = node[m] * contest.table[value, c] - weight * node[c]
        scale = 4.0 / float(node[m] * weight)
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
def _regroup(contest: Contest, n_values: int) -> int:
    """Bring `in_group` up to date with the grouping at hand. Return A."""
    group_weight = 0
    for c in range(contest.state[0]["m"]):
        change = contest.grouping[0, c] - contest.grouping[1, c]
        contest.grouping[1, c] = contest.grouping[0, c]
        group_weight += contest.grouping[0, c] * contest.node[c]
        if change:
            for value in range(n_values):
                contest.in_group[value] += change * contest.table[value, c]
    return group_weight


@subroutine(inline=True)
def _fill_shares(contest: Contest, n_values: int, n_buckets: int) -> tuple[float, float]:
    """Scale the shares onto [0, n_buckets). Return the least share, and a bucket's width."""
    shares, in_group, reciprocals = contest.shares, contest.in_group, contest.reciprocals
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
def _might_reach_floor(contest: Contest, n_values: int, group_weight: int) -> bool:
    """Bound the prefixes from buckets of values with like shares, without sorting.

    Plot a prefix's weight in the group against its weight. Inside a bucket the slope lies between
    the bucket's least and greatest share, so the curve stays in a triangle. The gain is convex,
    so it peaks at a corner.
    """
    m, buckets = np.uint64(contest.state[0]["m"]), contest.buckets
    least, width = _fill_shares(contest, n_values, BUCKETS)
    for bucket in range(BUCKETS):
        buckets[0, bucket] = buckets[1, bucket] = 0
    for value in range(n_values):
        place = np.uint64(int64(contest.shares[value]))
        buckets[0, place] += contest.table[value, m]
        buckets[1, place] += contest.in_group[value]
    total, floor = float(contest.node[m]), contest.state[0]["floor"] * (1 - _SLACK) / 4
    weight = grouped = 0.0
    is_reached = False
    for bucket in range(BUCKETS):
        low = least + bucket * width
        added, added_grouped = float(buckets[0, bucket]), float(buckets[1, bucket])
        flat = min(max(added - (added_grouped - low * added) / width, 0.0), added)
        for x, y in (
            (weight + flat, grouped + low * flat),
            (weight + added, grouped + added_grouped),
        ):
            excess = total * y - x * group_weight
            is_reached |= excess * excess > floor * x * (total - x)
        weight += added
        grouped += added_grouped
    return is_reached


@subroutine(inline=True)
def _sort_by_share(contest: Contest, n_values: int) -> None:
    """Deal the values into buckets, then finish by insertion with exact comparisons."""
    m, order, firsts = np.uint64(contest.state[0]["m"]), contest.order, contest.buckets[0]
    _fill_shares(contest, n_values, n_values)
    for bucket in range(n_values + 1):
        firsts[bucket] = 0
    for value in range(n_values):
        firsts[int64(contest.shares[value]) + 1] += 1
    for bucket in range(n_values):
        firsts[bucket + 1] += firsts[bucket]
    for value in range(n_values):
        bucket = int64(contest.shares[value])
        order[firsts[bucket]] = value
        firsts[bucket] += 1
    for end in range(1, n_values):
        value, place = order[end], end
        grouped, weight = contest.in_group[value], contest.table[value, m]
        while place > 0:
            before = order[place - 1]
            if contest.in_group[before] * weight <= grouped * contest.table[before, m]:
                break
            order[place] = before
            place -= 1
        order[place] = value
        if end - place > _FAR:
            spend(contest, end - place)


@subroutine
def _scan(contest: Contest, feature: int, n_values: int, group_weight: int) -> int:
    """Propose the prefixes. Return the length of the best one for this grouping."""
    state, m = contest.state[0], contest.state[0]["m"]
    spend(contest, _SCAN_WORK * n_values)
    _sort_by_share(contest, n_values)
    start_empty(contest, n_values)
    total = contest.node[m]
    weight = grouped = n_moved = best_length = 0
    best_gain = 0.0
    for place in range(n_values - 1):
        value = contest.order[place]
        weight += contest.table[value, m]
        grouped += contest.in_group[value]
        excess = float(2 * (total * grouped - weight * group_weight))
        gain = excess * excess / float(weight * (total - weight))
        contest.shares[place] = gain
        if gain > best_gain:
            best_gain, best_length = gain, place + 1
    # Under Twoing, a prefix short of the best matters only if the best makes too small a leaf.
    is_twoing = contest.rules.criterion == TWOING
    cutoff = 0.0 if is_too_small(contest.rules, 1, 1) else best_gain * (1 - _SLACK)
    for place in range(n_values - 1):
        if not is_twoing or contest.shares[place] >= max(cutoff, state["floor"]):
            while n_moved <= place:
                move(contest, contest.order[n_moved])
                n_moved += 1
            try_candidate(contest, feature, n_values)
    return best_length
