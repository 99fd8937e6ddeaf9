"""Histograms of the histogram columns: the weight of each class at each code.

With weights, one more plane counts rows.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from distdt.cart.layout import CACHED_CELLS, VECTOR_BYTES, Layout, Lists, Matrix
from distdt.cart.splits import Splits
from distdt.compiled import kernel, prefetch, subroutine

_ROWS_A_FLUSH = 255  # what a byte can count


def vector_space(layout: Layout, n_classes: int, is_weighted: bool) -> int:
    """The bytes that `count` needs to count by vectors; 0 where that would not pay."""
    n_columns = len(layout.offsets) - 1
    n_vectors = -(-n_columns // VECTOR_BYTES) * layout.most_counted
    pays = not is_weighted and layout.most_counted <= 256 and n_vectors < n_columns
    return n_classes * n_vectors * VECTOR_BYTES if pays else 0


@kernel(allocates=False)
def count(
    matrix: Matrix, lists: Lists, nodes: np.ndarray, space: np.ndarray, histograms: np.ndarray
) -> None:
    """Adds to `histograms`. `space` holds zeros, before and after."""
    codes, n_columns = matrix.codes, matrix.codes.shape[1]
    for place in range(len(nodes)):
        start, stop = lists.slices[nodes[place]]
        rows, histogram = matrix.order[start:stop], histograms[place]
        by_vectors = len(space) and len(rows) * n_columns > 2 * histogram.size
        for first in range(0, len(rows), _ROWS_A_FLUSH):
            chunk = rows[first : first + _ROWS_A_FLUSH]
            for row in chunk[: len(chunk) * (codes.size > CACHED_CELLS)]:
                prefetch(lists.y, row)
                prefetch(codes, row * n_columns)
                prefetch(codes, (row + 1) * n_columns - 1)
            if by_vectors:
                _count_by_vectors(matrix, lists.y, chunk, space, histogram)
            else:
                _count_by_cells(matrix, lists, chunk, histogram)


@kernel
def plan_subtraction(splits: Splits) -> tuple[np.ndarray, np.ndarray]:
    """The children to count; and for each open child its parent, and a range of those counted.

    The largest child is never counted: its histogram is its parent's less its siblings'. Any other
    has the parent -1, and its own histogram at the start of the range.
    """
    wanted = np.empty(len(splits.children), np.int64)
    sources = np.empty((len(wanted), 3), np.int64)
    n_open = n_wanted = first = 0
    for parent in range(len(splits.records)):
        children = splits.children[first : first + splits.records[parent]["n_children"]]
        first += len(children)
        largest, first_wanted = 0, n_wanted
        for child in range(1, len(children)):
            if children[child]["n_rows"] > children[largest]["n_rows"]:
                largest = child
        for child in range(len(children)):
            if children[child]["is_open"]:
                source = sources[n_open]
                source[0], source[1], source[2] = -1, n_wanted, n_wanted
                if child == largest:
                    source[0], source[1] = parent, first_wanted
                    source[2] = first_wanted + len(children) - 1
                n_open += 1
            if child != largest and (children[child]["is_open"] or children[largest]["is_open"]):
                wanted[n_wanted] = splits.records[parent]["first_child"] + child
                n_wanted += 1
    return wanted[:n_wanted], sources[:n_open]


@kernel(allocates=False)
def subtract_siblings(
    sources: np.ndarray, parents: np.ndarray, counted: np.ndarray, histograms: np.ndarray
) -> None:
    """Write the `histograms` of the open children."""
    for child in range(len(histograms)):
        parent, start, stop = sources[child, 0], sources[child, 1], sources[child, 2]
        own = histograms[child]
        cells, source = own.flat, (counted[start] if parent < 0 else parents[parent]).flat
        for cell in range(own.size):
            cells[cell] = source[cell]
        for sibling in range(start, stop):
            source = counted[sibling].flat
            for cell in range(own.size):
                cells[cell] -= source[cell]


@subroutine(inline=True)
def _count_by_cells(matrix: Matrix, lists: Lists, rows: np.ndarray, histogram: np.ndarray) -> None:
    offsets, weights = matrix.offsets, lists.weights
    for row in rows:
        codes, cells = matrix.codes[row], histogram[lists.y[row]]
        weight = weights[row] if len(weights) else 1
        for column in range(len(codes)):
            cells[offsets[column] + codes[column]] += weight
        if len(weights):
            cells = histogram[-1]
            for column in range(len(codes)):
                cells[offsets[column] + codes[column]] += 1


@subroutine(inline=True)
def _count_by_vectors(
    matrix: Matrix, y: np.ndarray, rows: np.ndarray, space: np.ndarray, histogram: np.ndarray
) -> None:
    """Compare 32 columns with one code at once, into byte counters at [class, code, column]."""
    offsets, n_columns = matrix.offsets, matrix.codes.shape[1]
    width = (n_columns + VECTOR_BYTES - 1) // VECTOR_BYTES * VECTOR_BYTES
    n_codes = len(space) // (len(histogram) * width)
    for first in range(0, n_columns, VECTOR_BYTES):
        for row in rows:
            counters, source = y[row] * n_codes * width + first, row * n_columns + first
            for code in range(n_codes):
                _add_matches(space, counters + code * width, matrix.codes, source, code)
    for c in range(len(histogram)):
        for column in range(n_columns):
            counter = np.uint64(c * n_codes * width + column)
            for cell in range(offsets[column], offsets[column + 1]):
                histogram[c, cell] += space[counter]
                counter += np.uint64(width)
    for place in range(len(space)):
        space[place] = 0


@intrinsic
def _add_matches(_: Any, counters: Any, at: Any, codes: Any, start: Any, code: Any) -> Any:
    """`counters[at : at + 32] += codes.flat[start : start + 32] == code`, on bytes, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(8), VECTOR_BYTES)

        def address(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, arguments[place])
            pointer = builder.gep(array.data, [arguments[place + 1]])
            return builder.bitcast(pointer, vector.as_pointer())

        indexes = ir.VectorType(ir.IntType(32), VECTOR_BYTES)
        single = builder.insert_element(vector(None), arguments[4], ir.IntType(32)(0))
        wanted = builder.shuffle_vector(single, single, indexes(None))
        matches = builder.icmp_unsigned("==", builder.load(address(2), align=1), wanted)
        total = builder.add(builder.load(address(0), align=1), builder.zext(matches, vector))
        builder.store(total, address(0), align=1)

    return numba.void(counters, numba.int64, codes, numba.int64, numba.uint8), generate
