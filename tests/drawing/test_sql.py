"""`predict`, the printed rules and the SQL give one answer."""

import datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
import sqlglot

from distdt import InputError, TreeClassifier
from distdt.drawing import draw, sql
from tests.drawing import databases
from tests.drawing.printed_rules import labels_by_rules
from tests.drawing.trees import awkward, chain, mixed_table, predictions, tree_of

pytestmark = pytest.mark.filterwarnings("ignore:.*never saw")


@pytest.fixture(scope="module", params=databases.DIALECTS)
def database(request):
    with databases.opened(request.param) as opened:
        yield opened


@pytest.fixture(scope="module")
def sqlite():
    with databases.opened("sqlite") as opened:
        yield opened


def answers(database, tree, table, depth=None, declared=None):
    expression = draw(tree, "sql", depth=depth, dialect=database.dialect)
    return database.evaluate(expression, table, declared)


@pytest.mark.parametrize("seed", range(8))
def test_one_answer_for_missing_unseen_infinite_dated_decimal_and_weighted(
    database, seed, monkeypatch
):
    monkeypatch.setattr(sql, "_MAX_NESTING", (10, 2, 1)[seed % 3])
    training, table = mixed_table(seed, 200, 6), mixed_table(seed + 100, 400, 12, is_new=True)
    weights = np.random.default_rng(seed).lognormal(0, 3, 200) if seed % 2 else None
    model = TreeClassifier(branching=("binary", "multiway")[seed // 4])
    tree = model.fit(training.drop_columns("y"), training["y"], weights).tree_
    expected = model.predict(table).tolist()
    assert labels_by_rules(draw(tree, "rules"), table) == expected
    assert answers(database, tree, table) == expected


@pytest.mark.parametrize("name", mixed_table(0, 1, 1).column_names[:-1])
def test_one_answer_for_each_kind_of_column(database, name):
    tree = tree_of(mixed_table(1, 150, 6).select([name, "y"]))
    table = mixed_table(2, 300, 12, is_new=True).select([name])
    assert len(tree) > 1
    assert labels_by_rules(draw(tree, "rules"), table) == predictions(tree, table)
    assert answers(database, tree, table) == predictions(tree, table)


@pytest.mark.parametrize("declared", ["", "NUMERIC", "REAL", "INTEGER", "TEXT COLLATE NOCASE"])
def test_sqlite_may_declare_a_column_as_anything(sqlite, declared):
    tree, table = tree_of(mixed_table(3, 250, 6)), mixed_table(4, 500, 12)
    assert answers(sqlite, tree, table, declared=declared) == predictions(tree, table)


@pytest.mark.parametrize("spread", ["magnitudes", "tenths"])
def test_rows_at_and_beside_each_threshold(database, spread):
    x = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-20, 20).repeat(5)
    tree = tree_of({"x": x if spread == "magnitudes" else np.arange(200) / 10, "y": [*"abcd"] * 50})
    at = tree.threshold[~tree.is_leaf]
    table = pa.table({"x": np.concatenate([at, np.nextafter(at, 9e99), np.nextafter(at, -9e99)])})
    assert answers(database, tree, table) == predictions(tree, table)
    assert labels_by_rules(draw(tree, "rules"), table) == predictions(tree, table)


def test_infinity_is_a_number_and_nan_is_missing(database):
    tree = tree_of({"x": [1, 2, None, None], "y": [*"aabb"]})
    table = pa.table({"x": [np.inf, -np.inf, np.nan, None]})
    assert predictions(tree, table) == [*"aabb"]
    assert (
        answers(database, tree, table) == labels_by_rules(draw(tree, "rules"), table) == [*"aabb"]
    )


@pytest.mark.parametrize(
    ("trained", "stored"),
    [
        (["0.30", "0.70", "7"], [Decimal("0.300"), Decimal("0.700"), Decimal("7.000")]),
        (["0.3", "10", "100"], [0.3, 10.0, 100.0]),
        (["true", "false"], [1, 0]),
        (["true", "false", "maybe"], ["TRUE", "False", "maybe"]),
        (["1", "0"], [True, False]),
        (["1.1", "1.10", "1.100"], ["1.1", "1.10", "1.100"]),
        (["oak", "Oak", "oak ", "öak"], ["oak", "Oak", "oak ", "öak"]),
        (["oak", "elm "], [" oak", "elm"]),
        (["2024-01-02", "2024-01-03"], [datetime.datetime(2024, 1, day) for day in (2, 3)]),
    ],
)
def test_equal_categories_match_in_any_type_and_others_never(database, trained, stored):
    labels = [*"abcd"][: len(trained)]
    tree, table = tree_of({"x": trained, "y": labels}), pa.table({"x": stored})
    assert answers(database, tree, table) == predictions(tree, table) == labels


def test_sqlite_takes_an_imported_blank_as_missing_and_refuses_what_is_no_date(sqlite):
    for x in [1, 2], ["u", "v"], [datetime.date(2024, 1, day) for day in (1, 2)]:
        tree = tree_of({"x": [*x, None], "y": [*"abc"]})
        assert answers(sqlite, tree, pa.table({"x": [*map(str, x), ""]})) == [*"abc"]
    with pytest.raises(sqlite.error, match="1/2/2024"):
        answers(sqlite, tree, pa.table({"x": ["1/2/2024"]}))


def test_an_absent_column_is_an_error(database):
    for x in [1.0, 2.0], ["a", "b"], [datetime.date(2024, 1, day) for day in (1, 2)]:
        with pytest.raises(database.error):
            answers(database, tree_of({"x": x, "y": [0, 1]}), pa.table({"renamed": x}))


def test_a_chain_of_depth_2999(database):
    table, tree = pa.table({"x": [*range(0, 3000, 70), None]}), chain()
    assert answers(database, tree, table) == predictions(tree, table)


def test_a_complete_tree_stays_within_the_nesting_that_sqlite_parses(sqlite):
    rows = np.arange(1 << 12)
    bits = {f"bit{place}": rows >> place & 1 for place in range(12)}
    tree = tree_of(bits | {"y": rows})
    assert max(len(line) - len(line.lstrip()) for line in draw(tree, "sql").splitlines()) == 20
    assert answers(sqlite, tree, pa.table(bits)[::5]) == [str(row) for row in rows[::5]]


def test_depth_predicts_as_the_tree_cut_there_and_says_so(database):
    table = mixed_table(0, 300, 6)
    tree = tree_of(table)
    for depth in (0, 3):
        assert answers(database, tree, table, depth) == predictions(
            tree.cut(tree.depth == depth), table
        )
        assert draw(tree, "sql", depth=depth).startswith(f"/* The tree is cut at depth {depth} ")
    assert "/*" not in draw(tree, "sql", depth=tree.height)


def test_names_values_and_labels_stay_text(database):
    tree = awkward()
    table = pa.table({tree.schema.name(0): tree.schema.values(0)})
    assert answers(database, tree, table) == predictions(tree, table)
    nul = "" if database.dialect == "postgres" else "\0"  # which has no such character
    table = pa.table({"`x` {0}": [f"a{nul}\\", "a", "a\nb"], "y": [f"1{nul}", "\\'; --", "🫨"]})
    assert answers(database, tree_of(table), table) == table["y"].to_pylist()


@pytest.mark.parametrize("dialect", ["spark", "bigquery"])
def test_the_other_dialects_parse_with_their_text_intact(dialect):
    for tree in awkward(), tree_of(mixed_table(0, 300, 6)):
        parsed = sqlglot.parse_one(f"SELECT {draw(tree, 'sql', dialect=dialect)} FROM t", dialect)
        names = {column.name for column in parsed.find_all(sqlglot.exp.Column)}
        assert names == set(tree.schema.names.take(tree.feature[~tree.is_leaf]).to_pylist())
        texts = {literal.name for literal in parsed.find_all(sqlglot.exp.Literal)}
        assert set(tree.labels.to_pylist()) <= texts


def test_a_dialect_must_be_known_and_for_sql():
    with pytest.raises(InputError, match="one of sqlite, duckdb"):
        draw(awkward(), "sql", dialect="oracle")
    with pytest.raises(InputError, match="for the format sql"):
        draw(awkward(), "rules", dialect="mysql")
