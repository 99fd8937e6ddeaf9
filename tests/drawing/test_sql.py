import datetime
import sqlite3
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest

from distdt.drawing import draw, sql
from tests.drawing.trees import awkward, chain, mixed_table, predictions, tree_of


def in_sqlite(expression, table, declared=""):
    def stored(cell):
        return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.date) else cell

    columns = ['"' + name.replace('"', '""') + f'" {declared}' for name in table.column_names]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(columns)})")
        database.executemany(
            f"INSERT INTO t VALUES ({', '.join('?' * len(columns))})",
            [list(map(stored, row.values())) for row in table.to_pylist()],
        )
        return [label for (label,) in database.execute(f"SELECT {expression} FROM t")]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("branching", ["binary", "multiway"])
def test_sqlite_predicts_as_the_model_with_missing_and_unseen_values(seed, branching, monkeypatch):
    monkeypatch.setattr(sql, "_MAX_NESTING", (10, 2, 1)[seed % 3])
    tree = tree_of(mixed_table(seed, 250, 6), branching=branching)
    table = mixed_table(seed + 100, 600, 10)
    declared = ("", "NUMERIC", "REAL", "INTEGER")[seed % 4]
    assert in_sqlite(draw(tree, "sql"), table, declared) == predictions(tree, table)


def test_rows_at_and_beside_each_threshold():
    x = np.random.default_rng(0).normal(size=400) * 10.0 ** np.arange(-20, 20).repeat(10)
    tree = tree_of({"x": x, "y": np.arange(400) % 3})
    at = tree.threshold[~tree.is_leaf]
    table = pa.table({"x": np.concatenate([at, np.nextafter(at, 9e99), np.nextafter(at, -9e99)])})
    assert in_sqlite(draw(tree, "sql"), table) == predictions(tree, table)


def test_a_chain_of_depth_2999():
    table = pa.table({"x": [*range(0, 3000, 7), None]})
    tree = chain()
    assert in_sqlite(draw(tree, "sql"), table) == predictions(tree, table)


def test_a_complete_tree_stays_within_the_nesting_that_sqlite_parses():
    rows = np.arange(1 << 12)
    bits = {f"bit{place}": rows >> place & 1 for place in range(12)}
    tree = tree_of(bits | {"y": rows})
    expression = draw(tree, "sql")
    assert max(len(line) - len(line.lstrip()) for line in expression.splitlines()) == 20
    assert in_sqlite(expression, pa.table(bits)[::5]) == [str(row) for row in rows[::5]]


def test_depth_predicts_as_the_tree_cut_there():
    table = mixed_table(0, 300, 6)
    tree = tree_of(table)
    for depth in (0, 3):
        expected = predictions(tree.cut(tree.depth == depth), table)
        assert in_sqlite(draw(tree, "sql", depth=depth), table) == expected


def test_names_values_and_labels_stay_text():
    tree = awkward()
    table = pa.table({tree.schema.name(0): tree.schema.values(0)})
    assert in_sqlite(draw(tree, "sql"), table) == predictions(tree, table)
    table = pa.table({"x": ["a\0", "a", "a\nb"], "y": ["1\0", "2", "3"]})
    assert in_sqlite(draw(tree_of(table), "sql"), table) == ["1\0", "2", "3"]
