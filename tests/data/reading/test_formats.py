import csv
import gzip
import io
import json
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io.arff import loadarff

from distdt.data.reading import ReadOptions, read_cells, read_table
from distdt.data.reading.declared import declared_cells
from distdt.data.reading.fragments import Fragment
from distdt.data.reading.table import typed
from distdt.data.schema import Kind, Schema
from distdt.errors import InputError


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "code": pa.array(["1", "2", "NA"], pa.large_string()),
        "x": [1.5, float("nan"), -999],
        "price": [Decimal("1.25"), None, Decimal("2")],
        "flag": [True, None, False],
        "day": [date(2024, 1, 1)] * 3,
        "nested": [[1], [], []],
        "y": [2, 1, None],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    reading = read_table(tmp_path / "t.parquet", ReadOptions(missing=("1.5",)), target="y")
    assert reading.table.to_pydict() == {
        "code": ["1", "2"],
        "price": [1.25, None],
        "flag": [True, None],
        "day": [date(2024, 1, 1)] * 2,
        "y": [2, 1],
    }
    kinds = ["category", "left out", "number", "category", "date", "left out", "target"]
    assert [column.kind for column in reading.columns] == kinds


def test_a_folder_of_parquet_files(tmp_path):
    with pytest.raises(InputError, match="no data files"):
        read_table(tmp_path)
    pq.write_to_dataset(pa.table({"x": [1, 2], "y": ["a", "b"]}), tmp_path, partition_cols=["y"])
    assert read_table(tmp_path, target="y").table.to_pydict() == {"x": [1, 2], "y": ["a", "b"]}


def test_the_index_of_a_frame_comes_first_and_is_no_feature(tmp_path):
    pd.DataFrame({"x": [1, 1], "y": [0, 1]}, index=["emu", "owl"]).to_parquet(tmp_path / "t.pq")
    assert read_cells(tmp_path / "t.pq").column(0).to_pylist() == ["emu", "owl"]
    assert read_table(tmp_path / "t.pq", target="y").table.column_names == ["x", "y"]


def test_parquet_text_is_converted_to_a_models_kinds(tmp_path):
    pq.write_table(pa.table({"x": ["1.5", None], "c": ["?", None]}), tmp_path / "t.parquet")
    like = Schema.of(["x", "c"], [Kind.REAL, Kind.CATEGORICAL], [[], ["a", None]])
    table = read_table(tmp_path / "t.parquet", like=like).table
    assert table.to_pydict() == {"x": [1.5, None], "c": [None, None]}


def test_excel(read):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes", "on the survey"])
    sheet = workbook.create_sheet("Data")
    for row in [
        ["Survey"],
        [],
        ["x", "doors", "code", "day", "ok", "y"],
        [1.234e-12, 2, "007", date(2024, 2, 1), True, 1],
        ["n/a", "5more", "7", datetime(2024, 2, 1, 9, 30), False, 2],
    ]:
        sheet.append(row)
    workbook.save(content := io.BytesIO())
    assert read(content.getvalue(), name="t.xlsx").table.to_pydict() == {
        "x": [1.234e-12, None],
        "doors": ["2", "5more"],
        "code": ["007", "7"],
        "day": [datetime(2024, 2, 1), datetime(2024, 2, 1, 9, 30)],
        "ok": ["true", "false"],
        "y": [1, 2],
    }
    with pytest.raises(InputError, match="has 'Sheet', 'Data'"):
        read(content.getvalue(), name="t.xlsx", sheet="Other")


@pytest.mark.parametrize(("token", "value"), [("''", ""), ("'?'", "?"), (r"'it\'s'", "it's")])
def test_a_sparse_arff_row_means_the_first_declared_value(read, token, value):
    header = f"@relation r\n@attribute a {{{token},b}}\n@attribute y {{p,q}}\n@data\n"
    sparse = read(header + "{1 q}\n{0 b}\n", name="t.arff").table.to_pydict()
    assert sparse == read(header + f"{token},q\nb,p\n", name="t.arff").table.to_pydict()
    assert sparse == {"a": [value, "b"], "y": ["q", "p"]}


def test_arff(read):
    content = """% a comment
@relation r
@attribute 'the day' DATE "dd/MM/yyyy"
@attribute n {1, 2}
@attribute x integer
@attribute y {'a b', c}
@data
01/02/2024, 1, ?, 'a b'
{0 02/02/2024, 1 2, 3 c}
"""
    assert read(content, name="t.arff").table.to_pydict() == {
        "the day": [datetime(2024, 2, 1), datetime(2024, 2, 2)],
        "n": ["1", "2"],
        "x": [None, 0],
        "y": ["a b", "c"],
    }


def test_wekas_samples_agree_with_scipy(shared):
    paths = sorted(shared("formats/arff").glob("*.arff"))
    assert len(paths) == 8
    for path in paths:
        table = read_table(path, ReadOptions(categorical=("animal",) * (path.stem == "zoo"))).table
        # SciPy keeps the quotes of values that follow a space.
        rows, _ = loadarff(
            io.StringIO(
                path.read_text().replace("{ '", "{'").replace(", '", ",'").replace(" [0,9]", "")
            )
        )
        assert table.num_columns == len(rows.dtype.names)
        for column, name in zip(table.columns, rows.dtype.names, strict=True):
            cells = rows[name].astype("M8[us]") if rows[name].dtype.kind == "M" else rows[name]
            cells = [c.decode().strip("'") if isinstance(c, bytes) else c for c in cells.tolist()]
            assert column.to_pylist() == [None if c == "?" or c != c else c for c in cells]


def test_csv_spectrum(shared):
    paths = sorted(shared("formats/csv").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        rows = json.loads(path.with_suffix(".json").read_bytes())
        expected = [{name: cell.strip() or None for name, cell in row.items()} for row in rows]
        assert read_cells(path).to_pylist() == expected, path.name


def slow_column(cells):
    cells = [None if cell.strip() in ("", "?") else cell.strip() for cell in cells]
    try:
        return [None if cell in (None, "NA") else float(cell) for cell in cells]
    except ValueError:
        return cells


@pytest.mark.parametrize(
    "name",
    ["more/adult.csv.gz", "more/adult.data.gz", "more/ames.csv.gz", "more/flights.csv.gz",
     "more/soybean.csv.gz", "more/penguins.csv", "uci/car.data"],
)  # fmt: skip
def test_public_files_agree_with_a_plain_reading(shared, name):
    with (gzip.open if name.endswith(".gz") else open)(shared(name), "rt") as file:
        rows = [row for row in csv.reader(file) if row]
    has_header = ".data" not in name
    target = rows.pop(0)[-1] if has_header else str(len(rows[0]))
    table = read_table(shared(name), ReadOptions(header=has_header), target=target).table
    *features, labels = zip(*rows, strict=True)
    expected = [*map(slow_column, features), [label.strip() for label in labels]]
    assert list(table.to_pydict().values()) == expected


def test_a_fragment_of_a_data_set_may_be_empty(tmp_path):
    like = Schema.of(["x", "c", "d"], [0, 1, 2], [[], ["a"], []])
    for rows in ("", "1,a,2024-01-01,\n"):
        (tmp_path / "t.csv").write_text("x,c,d,y\n" + rows)
        cells, _ = Fragment(str(tmp_path / "t.csv")).cells(ReadOptions(), frozenset("y"))
        reading = typed(cells, target="y", like=like, is_fragment=True)
        assert (len(reading.table), reading.n_without_target) == (0, bool(rows))
    table = pa.table({"x": [1.0], "c": ["a"], "d": [None], "y": [None]})
    for fragment in (table, table[:0]):
        assert (
            len(typed(declared_cells(fragment), target="y", like=like, is_fragment=True).table) == 0
        )
        with pytest.raises(InputError, match=r"is empty|no data rows"):
            typed(declared_cells(fragment), target="y", like=like)


def test_categories_that_no_row_uses_do_not_make_an_id():
    names = pa.DictionaryArray.from_arrays([0, 1] * 15, [f"v{n}" for n in range(50)])
    assert (
        typed(declared_cells(pa.table({"c": names, "y": [0] * 30})), target="y").table.num_columns
        == 2
    )
