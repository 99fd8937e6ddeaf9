"""From a node's histogram to what the proposers need: a bound and a table for each column."""

import numpy as np

from distdt.cart.criteria import ENTROPY, TWOING
from distdt.cart.layout import Lists, code_of, row_of
from distdt.cart.nodes import Nodes
from distdt.cart.split.best import Contest, open_contest
from distdt.cart.split.tables import Tables
from distdt.compiled import int64, kernel, subroutine


@subroutine
def fill_bounds(contest: Contest, histogram: np.ndarray, n_cells: int) -> None:
    """Write a term for each cell into `bounds[0]`. No gain exceeds the sum of a column's terms.

    A side's d is the sum of its values' d, so by Cauchy-Schwarz its gain is at most
    Σ |d_v|² / (N n_v). For entropy, that sum with d_c² divided by n_c is the chi-squared
    statistic, which is at least the information. All columns are done at once, in vector loops.
    """
    criterion, m = contest.rules.criterion, contest.state[0]["m"]
    terms, weights = contest.bounds[0], contest.bounds[1]
    total = float(contest.node[m])
    for cell in range(n_cells):
        terms[cell] = weights[cell] = 0.0
    for c in range(m):
        cells = histogram[contest.classes[c]]
        for cell in range(n_cells):
            weights[cell] += cells[cell]
    for c in range(m):
        cells, in_class = histogram[contest.classes[c]], float(contest.node[c])
        scale = 1 / in_class if criterion == ENTROPY else 1.0
        rounding = 1e-15 * total
        for cell in range(n_cells):
            excess = abs(total * cells[cell] - weights[cell] * in_class) + rounding * cells[cell]
            terms[cell] += excess if criterion == TWOING else excess * excess * scale
    for cell in range(n_cells):
        squared = terms[cell] * terms[cell] if criterion == TWOING else terms[cell]
        terms[cell] = squared / (total * (1 - 1e-9) * max(weights[cell], 1.0))


@subroutine(inline=True)
def bound_of(contest: Contest, start: int, n_codes: int) -> float:
    bound = 0.0
    for term in contest.bounds[0, start : start + n_codes]:
        bound += term
    return bound


@subroutine
def count_list(contest: Contest, column: np.void, lists: Lists, node: int) -> int:
    """Make `contest.histogram` of a listed column's values present. Return their number."""
    histogram, m = contest.histogram, contest.state[0]["m"]
    n_values, last_code = 0, -1
    start, stop = lists.bounds[node]
    for entry in lists.entries[column["place"], start:stop]:
        if code_of(entry) != last_code:
            last_code = contest.codes[n_values] = code_of(entry)
            for c in range(m):
                histogram[contest.classes[c], n_values] = 0
            histogram[-1, n_values] = 0
            n_values += 1
        row, value = row_of(entry), np.uint64(n_values - 1)
        if contest.rules.weighted:
            histogram[lists.y[row], value] += lists.weights[row]
            histogram[-1, value] += 1
        else:
            histogram[lists.y[row], value] += 1
    return n_values


@subroutine
def tabulate(contest: Contest, column: np.void, histogram: np.ndarray, n_cells: int) -> int:
    """Fill `table` and `codes` with the column's values present. Return their number."""
    m, table, codes = contest.state[0]["m"], contest.table, contest.codes
    start, n_values = column["offset"], n_cells
    if not column["is_listed"]:
        weights = contest.in_group
        for cell in range(n_cells):
            weights[cell] = 0
        for c in range(m):
            cells = histogram[contest.classes[c], start : start + n_cells]
            for cell in range(n_cells):
                weights[cell] += cells[cell]
        n_values = 0
        for cell in range(n_cells):
            codes[np.uint64(n_values)] = cell
            n_values += weights[cell] > 0
    for value in range(n_values):
        place, weight = np.uint64(value if column["is_listed"] else start + codes[value]), 0
        for c in range(m):
            in_class = table[value, c] = histogram[np.uint64(contest.classes[c]), place]
            weight += in_class
        table[value, m] = weight
        table[value, m + 1] = histogram[-1, place] if contest.rules.weighted else weight
    return n_values


@subroutine
def table_of(
    contest: Contest, column: np.void, histogram: np.ndarray, lists: Lists, node: int
) -> int:
    """`tabulate` for a column of either layout."""
    n_cells = int64(column["n_codes"])
    if column["is_listed"]:
        n_cells = count_list(contest, column, lists, node)
    return tabulate(
        contest, column, contest.histogram if column["is_listed"] else histogram, n_cells
    )


def categorical_tables(
    contest: Contest,
    columns: np.ndarray,
    lists: Lists,
    nodes: Nodes,
    histograms: np.ndarray,
    max_values: int,
) -> tuple[Tables, np.ndarray]:
    """The tables of columns with up to `max_values` codes, and which (node, column) has one."""
    ids, _, counts = nodes
    widths = np.minimum(columns["n_codes"][~columns["is_real"]], max_values)
    cells = np.empty(len(ids) * int(widths.sum()) * (counts.shape[1] + 2), np.int64)
    shapes = np.zeros((2, len(ids), len(columns)), np.int64)
    _copy_tables(contest, columns, lists, ids, counts, histograms, max_values, cells, shapes)
    has_table = shapes[0] > 0
    n_values, n_classes = shapes[0][has_table], shapes[1][has_table]
    starts = np.append(0, np.cumsum(n_values * (n_classes + 2)))
    return Tables(cells[: starts[-1]], starts, n_values, n_classes), has_table


@kernel(allocates=False)
def _copy_tables(
    contest: Contest,
    columns: np.ndarray,
    lists: Lists,
    ids: np.ndarray,
    counts: np.ndarray,
    histograms: np.ndarray,
    max_values: int,
    cells: np.ndarray,
    shapes: np.ndarray,
) -> None:
    """Writes `cells` and `shapes`."""
    n_written = 0
    for place in range(len(ids)):
        open_contest(contest, counts[place])
        m = contest.state[0]["m"]
        for feature in range(len(columns)):
            if columns[feature]["is_real"] or columns[feature]["n_codes"] > max_values:
                continue
            n_values = table_of(contest, columns[feature], histograms[place], lists, ids[place])
            if n_values > 1:
                shapes[0, place, feature], shapes[1, place, feature] = n_values, m
                for value in range(n_values):
                    for c in range(m + 2):
                        cells[n_written] = contest.table[value, c]
                        n_written += 1
