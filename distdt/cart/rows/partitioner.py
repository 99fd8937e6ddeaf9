"""Rearrange each split node's slice of the rows into its children's slices."""

from typing import NamedTuple

import numpy as np

from distdt.cart.layout import CACHED_CELLS, Lists, Matrix, code_of, first_at_least, row_of
from distdt.cart.splits import Splits
from distdt.compiled import int64, kernel, prefetch, subroutine

_ROWS_AHEAD = 64


class PartitionScratch(NamedTuple):
    child_of_code: np.ndarray
    child_of_row: np.ndarray
    order: np.ndarray  # room to sort each of these three
    entries: np.ndarray
    sparse: np.ndarray


@kernel(allocates=False)
def partition(splits: Splits, rows: Matrix, lists: Lists, scratch: PartitionScratch) -> None:
    """Apply the splits, parents first. Writes `rows.order` and `lists`."""
    columns, _, matrix, order = rows
    child_of_code, child_of_row, spare_order, spare_list, spare_sparse = scratch
    entries, slices, _, _, sparse, sparse_slices = lists
    n_children_read = n_codes_read = 0
    for split in splits.records:
        for child in range(split["n_children"]):
            for _ in range(splits.children[n_children_read + child]["n_codes"]):
                child_of_code[splits.codes[n_codes_read]] = child
                n_codes_read += 1
        n_children_read += split["n_children"]
        if not split["has_open_child"]:
            continue

        column = columns[split["feature"]]
        start, stop = slices[split["node"]]
        place = np.uint64(column["place"])
        if column["zero_code"] >= 0:
            zero_child = _side(split, column, column["zero_code"])
            for row in order[start:stop]:
                child_of_row[row] = zero_child
            first, last = sparse_slices[split["node"]]
            for entry in sparse[first_at_least(sparse, first, last, column["offset"]) : last]:
                code = code_of(entry) - column["offset"]
                if code >= column["n_codes"]:
                    break
                child_of_row[row_of(entry)] = _side(split, column, code)
        elif column["is_presorted"]:
            for entry in entries[place, start:stop]:
                code = code_of(entry)
                is_real = column["is_real"]
                child = _side(split, column, code) if is_real else child_of_code[np.uint64(code)]
                child_of_row[row_of(entry)] = child
        else:
            for code in range(column["n_codes"] if column["is_real"] else 0):
                child_of_code[code] = _side(split, column, code)
            own, ahead = order[start:stop], _ROWS_AHEAD * (matrix.size > CACHED_CELLS)
            for n in range(len(own)):
                if ahead and n + ahead < len(own):
                    coming = own[np.uint64(n + ahead)]
                    prefetch(matrix, coming * matrix.shape[1] + column["place"])
                    prefetch(child_of_row, coming)
                child_of_row[own[n]] = child_of_code[matrix[own[n], place]]

        children = slice(split["first_child"], split["first_child"] + split["n_children"])
        _sort_by_child(order, start, stop, child_of_row, spare_order, slices[children])
        for one in range(len(entries)):
            _sort_by_child(entries[one], start, stop, child_of_row, spare_list, slices[children])
        if len(sparse_slices):
            start, stop = sparse_slices[split["node"]]
            _sort_by_child(sparse, start, stop, child_of_row, spare_sparse, sparse_slices[children])


@subroutine(inline=True)
def _side(split: np.void, column: np.void, code: int) -> int:
    return split["missing_child"] if code == column["missing_code"] else int(code > split["low"])


@subroutine(inline=True)
def _sort_by_child(
    entries: np.ndarray,
    start: int,
    stop: int,
    child_of_row: np.ndarray,
    spare: np.ndarray,
    children: np.ndarray,
) -> None:
    """A stable sort of one slice, which also writes the slices of the `children`."""
    if len(children) == 2:
        # Write to both sides and advance one: a jump here would be mispredicted half the time.
        left = right = np.uint64(start)
        for entry in entries[start:stop]:
            goes_right = np.uint64(child_of_row[row_of(np.uint64(entry))])
            entries[left] = spare[right] = entry
            left += np.uint64(1) - goes_right
            right += goes_right
        tail, moved = entries[int64(left) : stop], spare[start:stop]
        for place in range(len(tail)):
            tail[place] = moved[place]
        children[0, 0], children[0, 1], children[1, 0], children[1, 1] = start, left, left, stop
        return
    for child in range(len(children)):
        children[child, 1] = 0
    for place in range(start, stop):
        spare[place] = entries[place]
        children[child_of_row[row_of(np.uint64(spare[place]))], 1] += 1
    next_start = start
    for child in range(len(children)):
        size = children[child, 1]
        children[child, 0] = children[child, 1] = next_start
        next_start += size
    for entry in spare[start:stop]:
        child = child_of_row[row_of(np.uint64(entry))]
        entries[children[child, 1]] = entry
        children[child, 1] += 1
