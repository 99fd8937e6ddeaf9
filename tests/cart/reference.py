"""Slow, obvious twins of the grower, in exact fractions. Rows are lists; None is missing."""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd


def shares(counts):
    return [Fraction(int(count), int(sum(counts))) for count in counts]


def twoing(left, right):
    """Mannapov's Equation 1."""
    p_left, p_right = shares([sum(left), sum(right)])
    spread = sum(abs(a - b) for a, b in zip(shares(left), shares(right), strict=True))
    return p_left * p_right / 4 * spread**2


def gain(impurity, left, right):
    p_left, p_right = shares([sum(left), sum(right)])
    both = [a + b for a, b in zip(left, right, strict=True)]
    return impurity(both) - p_left * impurity(left) - p_right * impurity(right)


def gini(left, right):
    return gain(lambda counts: 1 - sum(p * p for p in shares(counts)), left, right)


def entropy(left, right):
    bits = gain(lambda counts: -sum(p * math.log2(p) for p in shares(counts) if p), left, right)
    return round(bits, 11)


SCORES = {"twoing": twoing, "gini": gini, "entropy": entropy}


def brute_force(counts, criterion="twoing", min_leaf=1):
    """The best score of a table with no empty value, and the lowest z that has it."""
    best = 0, 0
    for z in range(2, 2 ** len(counts), 2):
        is_right = np.array([z >> value & 1 for value in range(len(counts))], bool)
        left, right = counts[~is_right].sum(axis=0).tolist(), counts[is_right].sum(axis=0).tolist()
        if min(sum(left), sum(right)) >= min_leaf:
            score = SCORES[criterion](left, right)
            best = (score, z) if score > best[0] else best
    return best


def real_candidates(cells):
    """Thresholds, and whether each cell goes right, in the order that breaks ties."""
    values = sorted({cell for cell in cells if cell is not None})
    has_missing = None in cells
    for lower, upper in pairwise(values):
        for missing_right in (True, False)[: 1 + has_missing]:
            sides = [missing_right if cell is None else cell >= upper for cell in cells]
            yield (lower + upper) / 2, sides
    if has_missing and values:
        yield math.inf, [cell is None for cell in cells]


def present(cells):
    return sorted(set(cells), key=lambda cell: (cell is None, cell))


def categorical_candidates(cells):
    values = present(cells)
    for z in range(2, 2 ** len(values), 2):
        yield None, [bool(z >> values.index(cell) & 1) for cell in cells]


def grow(
    columns,
    y,
    weights=None,
    *,
    max_depth=None,
    criterion="twoing",
    branching="binary",
    min_samples_split=2,
    min_samples_leaf=1,
):
    """Breadth-first nodes, as `nodes_of` gives them. Text columns are named c0, c1, ..."""
    classes, weights = sorted(set(y)), weights or [1] * len(y)

    def tally(rows):
        return [sum(weights[row] for row in rows if y[row] == label) for label in classes]

    def best_split(rows):
        best = 0, None
        for name, column in columns.items():
            cells, is_text = [column[row] for row in rows], name.startswith("c")
            is_multiway = is_text and branching == "multiway"
            if is_multiway and min(Counter(cells).values()) < min_samples_leaf:
                continue
            for threshold, sides in (categorical_candidates if is_text else real_candidates)(cells):
                parts = [
                    [row for row, side in zip(rows, sides, strict=True) if side == wanted]
                    for wanted in (False, True)
                ]
                score = SCORES[criterion](*map(tally, parts))
                if min(map(len, parts)) >= min_samples_leaf and score > best[0]:
                    if is_multiway:
                        parts = [[r for r in rows if column[r] == v] for v in present(cells)]
                    best = score, (name, threshold, parts)
        return best

    nodes, queue = [], [(list(range(len(y))), 0, [])]
    for rows, depth, categories in queue:
        counts = tally(rows)
        stops = depth == max_depth or len(rows) < min_samples_split
        score, split = (0, None) if stops else best_split(rows)
        name, threshold, parts = split or (None, None, [])
        label = classes[counts.index(max(counts))]
        nodes.append((depth, name, threshold, categories, len(rows), counts, str(label), score))
        for part in parts:
            values = present([columns[name][row] for row in part]) if threshold is None else []
            queue.append((part, depth + 1, values))
    return nodes


def nodes_of(tree):
    from distdt.tree.table import to_table

    fields = "depth", "feature", "threshold", "categories", "n_rows", "class_counts", "label"
    rows = to_table(tree).to_pylist()
    return [(*(row[field] for field in fields), row["score"] or 0) for row in rows]


def walk(tree, row):
    """The leaf of one row, given as a dict, by the documented rule."""
    node = 0
    while tree.n_children[node]:
        first = tree.first_child[node]
        children = range(first, first + tree.n_children[node])
        cell = row[tree.schema.name(tree.feature[node])]
        if math.isnan(tree.threshold[node]):
            names = tree.schema.values(tree.feature[node]).to_pylist()
            fitting = [c for c in children if cell in [names[code] for code in tree.categories[c]]]
        elif cell is None:
            fitting = [child for child in children if tree.takes_missing[child]]
        else:
            fitting = [first + (cell >= tree.threshold[node])]
        node = fitting[0] if fitting else max(children, key=lambda c: (tree.weight[c], -c))
    return node


def tie_heavy_table(seed, n_rows=None):
    """Few rows, values and classes, with missing cells and repeated columns."""
    rng = np.random.default_rng(seed)
    n_rows = n_rows or int(rng.integers(2, 50))
    columns = {}
    for number in range(rng.integers(1, 5)):
        is_text = rng.random() < 0.5
        codes = rng.integers(0, rng.integers(1, 7 if is_text else 14), n_rows).tolist()
        cells = ["bAa_éZ"[code] if is_text else code / 4 - 1 for code in codes]
        is_missing = rng.random(n_rows) < rng.choice([0, 0, 0.3])
        cells = [None if gone else cell for cell, gone in zip(cells, is_missing, strict=True)]
        columns[f"{'c' if is_text else 'x'}{number}"] = cells
        if rng.random() < 0.2:
            columns[f"{'c' if is_text else 'x'}{number}_again"] = cells
    return columns, rng.integers(0, rng.integers(2, 6), n_rows).tolist()


def frame_of(columns):
    return pd.DataFrame(
        {
            name: pd.Series(cells, dtype="str" if name.startswith("c") else float)
            for name, cells in columns.items()
        }
    )


def mixed_table(seed, n_rows):
    """A larger table with some signal: narrow and wide categories, reals and missing cells."""
    rng = np.random.default_rng(seed)
    narrow, wide = rng.integers(0, 4, n_rows), rng.integers(0, 40, n_rows)
    fine, coarse = rng.normal(size=n_rows).round(2), rng.integers(0, 9, n_rows)
    y = (narrow + wide % 3 + (fine > 0.3) + (rng.random(n_rows) < 0.3) * coarse) % 4
    frame = pd.DataFrame(
        {
            "narrow": np.array(list("wxyz"))[narrow],
            "wide": pd.Series([f"v{value}" for value in wide]).mask(rng.random(n_rows) < 0.05),
            "fine": np.where(rng.random(n_rows) < 0.1, np.nan, fine),
            "coarse": coarse,
        }
    )
    return frame, np.array(list("abcd"))[y]
