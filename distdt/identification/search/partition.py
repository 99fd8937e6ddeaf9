"""Cut a frame's part into its children, keeping the order of the items."""

import numpy as np

from distdt.compiled import subroutine
from distdt.identification.cells import UNKNOWN
from distdt.identification.draft import OTHER
from distdt.identification.search.bounds import least_nodes_cost, part_bound
from distdt.identification.search.stacks import Entries, Rules, Space, State


@subroutine(inline=True)
def divide(space: Space, rules: Rules, state: State, depth: int) -> None:
    """By the frame's current test. The children get their entries, size and outcome."""
    frame = state.frames[depth]
    if rules.is_plain:
        _divide_plain(space, rules, state, frame, state.ones[depth, frame["test"]])
    else:
        _divide_coded(space, rules, state, frame)


@subroutine(inline=True)
def _divide_plain(space: Space, rules: Rules, state: State, frame: np.void, ones: int) -> None:
    part, test = state.parts[frame["part"]], np.uint32(frame["test"])
    items, gaps = state.entries.items, state.entries.gaps
    first, second = state.parts[frame["children_start"]], state.parts[frame["children_start"] + 1]
    first["start"], first["size"], first["outcome"] = frame["entries_start"], part["size"] - ones, 0
    second["start"], second["size"], second["outcome"] = first["start"] + first["size"], ones, 1
    frame["children_end"] = frame["children_start"] + 2
    frame["entries_end"] = frame["entries_start"] + part["size"]

    left, right = first["start"], second["start"]
    left_gap = right_gap = np.inf
    for place in range(part["start"], part["start"] + part["size"]):
        item = items[np.uint64(place)]
        side = space.codes[np.uint32(item), test]
        target = np.uint64(left + ((right - left) & -side))
        items[target] = item
        left, right = left + 1 - side, right + side
        if rules.is_layered:
            gap = gaps[np.uint64(place)]
            left_gap, right_gap = min(left_gap, gap), min(right_gap, gap)
            gaps[target] = right_gap if side else left_gap
            left_gap, right_gap = (left_gap, np.inf) if side else (np.inf, right_gap)


@subroutine(inline=True)
def _divide_coded(space: Space, rules: Rules, state: State, frame: np.void) -> None:
    part, test, entries = state.parts[frame["part"]], frame["test"], state.entries
    start, end, n_outcomes = part["start"], part["start"] + part["size"], space.n_outcomes[test]
    counts = state.scratch.tallies[0]
    for slot in range(n_outcomes + 1):
        counts[slot] = 0
    for item in entries.items[start:end]:
        counts[space.codes[item, test] - UNKNOWN] += 1
    absent = 0
    for outcome in range(n_outcomes):
        absent += counts[outcome - UNKNOWN] == 0

    n_parts, target = frame["children_start"], frame["entries_start"]
    for outcome in range(n_outcomes + 1):
        # Outcomes that only unknown cells can give lead to the same items, so they share a child.
        if outcome == n_outcomes:
            if absent < 2 or counts[0] == 0:
                continue
        elif counts[outcome - UNKNOWN] == 0 and (absent > 1 or counts[0] == 0):
            continue
        merged = absent if outcome == n_outcomes else 1
        step_hash = (space.zobrist[test, 0] * np.uint64(2 * merged)) | np.uint64(1)
        child = state.parts[n_parts]
        child["start"], child["outcome"] = target, OTHER if outcome == n_outcomes else outcome
        gap = np.inf
        for place in range(start, end):
            code = space.codes[entries.items[place], test]
            if rules.is_layered:
                gap = min(gap, entries.gaps[place])
            if code != outcome and code != UNKNOWN:
                continue
            entries.items[target], entries.gaps[target], gap = entries.items[place], gap, np.inf
            if rules.has_unknown:
                entries.shares[target] = entries.shares[place]
                entries.path_hashes[target] = entries.path_hashes[place]
                if code == UNKNOWN:
                    entries.shares[target] *= merged / n_outcomes
                    entries.path_hashes[target] *= step_hash
            target += 1
        child["size"] = target - child["start"]
        n_parts += 1
    frame["children_end"], frame["entries_end"] = n_parts, target


@subroutine(inline=True)
def _weigh_and_hash(
    space: Space, rules: Rules, entries: Entries, part: np.void, depth: int
) -> None:
    """Give a part its weight and its hash."""
    start, size = part["start"], part["size"]
    weight, digest, check = 0.0, np.uint64(0), np.uint64(0)
    if rules.has_unknown:
        for place in range(start, start + size):
            item = entries.items[place]
            weight += space.weights[item] * entries.shares[place]
            digest += space.zobrist[item, 0] * entries.path_hashes[place]
            check += space.zobrist[item, 1] * entries.path_hashes[place]
    else:
        for item in entries.items[start : start + size]:
            weight += space.weights[np.uint32(item)]
            digest += space.zobrist[np.uint32(item), 0]
            check += space.zobrist[np.uint32(item), 1]
    if rules.depth_price > 0:
        digest += space.zobrist[-1, 0] * np.uint64(depth)
    part["weight"], part["digest"], part["check"] = weight, digest, check


@subroutine(inline=True)
def describe(
    space: Space, rules: Rules, state: State, part: np.void, depth: int, minority: int
) -> None:
    """Give a new part its weight, its hash and a first bound."""
    entries, start, size = state.entries, part["start"], part["size"]
    _weigh_and_hash(space, rules, entries, part, depth)
    if rules.is_labelled:
        changes = 0
        for place in range(start + 1, start + size):
            changes += space.labels[entries.items[place]] != space.labels[entries.items[place - 1]]
        part["bound"], part["is_solved"] = least_nodes_cost(rules, changes, depth), changes == 0
    elif size == 1:
        part["bound"], part["is_solved"] = 0.0, True
    else:
        part["bound"] = part_bound(space, rules, entries, state.scratch, part, minority)
        # The bound is exact for two items, and for three if all else is equal.
        part["is_solved"] = (
            size <= 2 + rules.is_even and rules.is_separable and not rules.has_unknown
        )
