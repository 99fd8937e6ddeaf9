"""Trees to draw, and the tables that they were grown on."""

import datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa

from distdt.cart.options import Options
from distdt.cart.predict import apply
from distdt.data.columns import columns_of
from tests.cart.fitting import grow, rows_of

AWKWARD = ["R&D", "<5", "O'Hara", '"x"', "</script>", "=1+1", "a\\nb", "&amp;", "[red]", "é,ü"]


def tree_of(columns, **settings):
    """The target is the column `y`."""
    return grow(rows_of(pa.table(columns), "y"), Options(**settings))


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


def mixed_table(seed, n_rows, n_values, *, is_new=False):
    """Every kind of column, with blanks. More values than in training makes some unseen."""
    rng = np.random.default_rng(seed)

    def with_blanks(values, kind=None):
        share = 0.1 if is_new else rng.choice([0, 0.01, 0.2])
        return pa.array(values, kind, mask=rng.random(n_rows) < share)

    def steps(most):
        return rng.integers(most, size=n_rows)

    def hundredths(most):
        return np.array([Decimal(10 * int(step)).scaleb(-2) for step in steps(most)])

    start, tiny = np.datetime64(datetime.datetime(2024, 1, 1), "s"), rng.normal(size=n_rows) * 1e-9
    if is_new:
        tiny[:30] = [np.inf, -np.inf, np.nan] * 10
    return pa.table(
        {
            "text": with_blanks(rng.choice([*AWKWARD, "r&d", "R&D."][:n_values], n_rows)),
            "code": with_blanks(steps(n_values)).dictionary_encode(),
            "rate": with_blanks(hundredths(3 * n_values), pa.decimal128(5, 2)).dictionary_encode(),
            "flag": with_blanks(rng.random(n_rows) < 0.5),
            'tenths "x"': with_blanks(rng.integers(-2 * n_values, 20, n_rows) / 10),
            "price": with_blanks(hundredths(5 * n_values), pa.decimal128(9, 2)),
            "tiny": with_blanks(tiny),
            "day": with_blanks(start.astype("M8[D]") + steps(4 * n_values)),
            "when": with_blanks(start + steps(8 * n_values) * 6 * 3600),
            "zoned": with_blanks(
                start + steps(8 * n_values) * 1800, pa.timestamp("s", "Asia/Tokyo")
            ),
            "clock": with_blanks(steps(4 * n_values) * 900 * 10**6, pa.time64("us")),
            "y": rng.choice(AWKWARD[:3], n_rows),
        }
    )
