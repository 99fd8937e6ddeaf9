"""What is known about parts met before: exact costs, and bounds from searches that failed.

A part is known by a 128-bit hash. It has two places to be in; if both are taken, the entry that
took less work is lost, so the table never outgrows its memory.
"""

import numpy as np

from distdt.compiled import kernel, subroutine

ENTRY = np.dtype(
    [
        ("digest", np.uint64),
        ("check", np.uint64),
        ("bound", np.float64),
        ("work", np.float32),  # 0 in an empty place
        ("is_solved", np.bool_),
    ],
    align=True,
)


@subroutine(inline=True)
def _places(memo: np.ndarray, digest: int) -> tuple[np.int64, np.int64]:
    first = np.int64(digest >> np.uint64(32)) & (len(memo) - 2)
    return first, first + 1


@subroutine(inline=True)
def recall(memo: np.ndarray, part: np.void) -> None:
    """Raise the part's bound to what is remembered."""
    for place in _places(memo, part["digest"]):
        entry = memo[place]
        if entry["digest"] == part["digest"] and entry["check"] == part["check"]:
            part["bound"] = max(part["bound"], entry["bound"])
            part["is_solved"] = entry["is_solved"]


@subroutine(inline=True)
def remember(memo: np.ndarray, part: np.void, work: float) -> bool:
    """Store a part, or an entry of another table. Returns whether it took an empty place."""
    first, second = _places(memo, part["digest"])
    if memo[first]["digest"] == part["digest"] or memo[second]["digest"] == part["digest"]:
        entry = memo[first if memo[first]["digest"] == part["digest"] else second]
        work += entry["work"]
    else:
        entry = memo[first if memo[first]["work"] <= memo[second]["work"] else second]
    was_empty = entry["work"] == 0
    entry["digest"], entry["check"], entry["work"] = part["digest"], part["check"], work
    entry["bound"], entry["is_solved"] = part["bound"], part["is_solved"]
    return was_empty


@kernel(allocates=False)
def rehash(memo: np.ndarray, larger: np.ndarray) -> None:
    for entry in memo:
        if entry["work"] > 0:
            remember(larger, entry, entry["work"])
