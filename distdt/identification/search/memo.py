"""What is known about parts met before: exact costs, and bounds from searches that failed.

A part is known by a 128-bit hash. It has two places to be in; if both are taken, the entry that
took less work is lost, so the table never outgrows its memory.
"""

import numpy as np

from distdt.compiled import kernel, subroutine

ENTRY = np.dtype(
    [
        ("key", np.uint64),
        ("check", np.uint64),
        ("bound", np.float64),
        ("work", np.float32),  # 0 in an empty place
        ("is_solved", np.bool_),
    ],
    align=True,
)


@subroutine(inline=True)
def _places(memo: np.ndarray, key: int) -> tuple[np.int64, np.int64]:
    first = np.int64(key >> np.uint64(32)) & (len(memo) - 2)
    return first, first + 1


@subroutine(inline=True)
def recall(memo: np.ndarray, part: np.void) -> None:
    """Raise the part's bound to what is remembered."""
    for place in _places(memo, part["key"]):
        entry = memo[place]
        if entry["key"] == part["key"] and entry["check"] == part["check"]:
            part["bound"] = max(part["bound"], entry["bound"])
            part["is_solved"] = entry["is_solved"]


@subroutine(inline=True)
def remember(memo: np.ndarray, part: np.void, work: float) -> bool:
    """Store a part, or an entry of another table. Returns whether it took an empty place."""
    first, second = _places(memo, part["key"])
    if memo[first]["key"] == part["key"] or memo[second]["key"] == part["key"]:
        entry = memo[first if memo[first]["key"] == part["key"] else second]
        work += entry["work"]
    else:
        entry = memo[first if memo[first]["work"] <= memo[second]["work"] else second]
    was_empty = entry["work"] == 0
    entry["key"], entry["check"], entry["work"] = part["key"], part["check"], work
    entry["bound"], entry["is_solved"] = part["bound"], part["is_solved"]
    return was_empty


@kernel(allocates=False)
def rehash(memo: np.ndarray, larger: np.ndarray) -> None:
    for entry in memo:
        if entry["work"] > 0:
            remember(larger, entry, entry["work"])
