"""Trees to draw, and the tables that they were grown on."""

import datetime

import numpy as np
import pyarrow as pa

from distdt.classification import Settings, apply, grow
from distdt.data.columns import columns_of
from distdt.data.encoding import encode

AWKWARD = ["R&D", "<5", "O'Hara", '"x"', "</script>", "=1+1", "a\\nb", "&amp;", "[red]", "é,ü"]


def tree_of(columns, **settings):
    """The target is the column `y`."""
    return grow(encode(pa.table(columns), "y"), Settings(**settings))


def predictions(tree, table):
    return tree.labels.take(tree.label[apply(tree, columns_of(table)).leaves]).to_pylist()


def woods():
    return tree_of(
        {
            "wood": ["oak", "oak", "oak", "elm", "elm", "ash", None, "oak"],
            "age": [10, 20, 50, 60, 70, None, None, None],
            "y": ["keep", "keep", "fell", "keep", "keep", "keep", "keep", "fell"],
        }
    )


def awkward():
    name = "a\"b'<c>&d\\"
    return tree_of({name: AWKWARD, "y": AWKWARD[::-1]}, branching="multiway")


def chain(n_rows=3000):
    return tree_of({"x": np.arange(n_rows), "y": np.arange(n_rows) % 2})


def mixed_table(seed, n_rows, n_values):
    """Every kind of column, with blanks. More values than in training makes some unseen."""
    rng = np.random.default_rng(seed)

    def with_blanks(values):
        return pa.array(values, mask=rng.random(n_rows) < rng.choice([0.01, 0.2]))

    start = np.datetime64(datetime.datetime(2024, 1, 1), "s")
    return pa.table(
        {
            "text": with_blanks(rng.choice(AWKWARD[:n_values], n_rows)),
            "code": with_blanks(rng.integers(n_values, size=n_rows)).dictionary_encode(),
            "flag": with_blanks(rng.random(n_rows) < 0.5),
            'tenths "x"': with_blanks(rng.integers(-2 * n_values, 20, n_rows) / 10),
            "tiny": with_blanks(rng.normal(size=n_rows) * 1e-9),
            "when": with_blanks(start + rng.integers(8 * n_values, size=n_rows) * 6 * 3600),
            "y": rng.choice(AWKWARD[:3], n_rows),
        }
    )
