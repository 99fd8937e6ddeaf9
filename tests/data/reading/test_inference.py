from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest

from distdt.data.schema import Kind, Schema
from distdt.errors import InputError


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e-9", "+2", ".5", "1700000001"], [1e-9, 2, 0.5, 1700000001]),
        (["1", "n/a", "NA", "", "?", "#DIV/0!", "NaN"], [1, *[None] * 6]),
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "0,25"], [1234.5, 0.25]),
        (["1\N{NARROW NO-BREAK SPACE}234,5", "7"], [1234.5, 7]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["\N{MINUS SIGN}1", "(2.5)", "3-"], [-1, -2.5, -3]),
        (["$1,200.50", "-$3", ""], [1200.5, -3, None]),
        (["12 kg", "7.5 kg"], [12, 7.5]),
        (["5%", "50%"], [5, 50]),
        (["NA", "None", "", "?", "red"], ["NA", "None", None, None, "red"]),
        (["007", "7", "01"], ["007", "7", "01"]),
        (["2", "3", "4", "5more"], ["2", "3", "4", "5more"]),
        (["1st", "2nd", "3rd"], ["1st", "2nd", "3rd"]),
        (["10-19", "20-29", "1.2.3"], ["10-19", "20-29", "1.2.3"]),
        (["TRUE", "true", "False"], ["true", "true", "false"]),
    ],
)
def test_cells(column, cells, expected):
    assert column(cells) == expected


@pytest.mark.parametrize("seed", range(8))
def test_numbers_survive_each_way_of_writing_them(column, seed):
    values = np.round(np.random.default_rng(seed).normal(size=200) * 10.0**seed, 2).tolist()
    grouping, mark = [("", "."), (",", "."), (".", ","), (" ", ",")][seed % 4]
    style = str.maketrans({",": grouping, ".": mark})
    assert column([f"{value:,.2f}".translate(style) for value in values], ";") == values


def test_a_mark_that_could_be_either_is_settled_by_other_columns_or_the_option(read, column):
    assert read("x;z;y\n1.200;0,5;a\n").table["x"].to_pylist() == [1200]
    assert read("x;z;y\n1,200;0,5;a\n").table["x"].to_pylist() == [1.2]
    assert read("x;z;y\n1,200;0.5;a\n").table["x"].to_pylist() == [1200]
    for cell, separator in [("1,200", ","), ("1.200", ";")]:
        with pytest.raises(InputError, match=f"data row 2: '{cell}'.*--decimal"):
            column(["7", cell], separator)
    assert column(["1,200"], decimal=",") == [1.2]
    assert column(["1.200"], decimal=",") == [1200]


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        (["10", "11", "12 kg"], "12 kg"),
        ([*map(str, range(5000)), "12 kg"], "12 kg"),
        (["1", "2", "1", "2", "oops"], "oops"),
        ([*map(str, range(30)), *["unknown"] * 50], "unknown"),
        (["1.5", "2.5", "3,5"], "3,5"),
    ],
)
def test_a_stray_cell_among_numbers_is_named(column, cells, stray):
    with pytest.raises(InputError, match=f"'x', data row {cells.index(stray) + 1:,}: '{stray}'"):
        column(cells)
    assert column(cells, missing=(stray,))[-1] is None
    assert column(cells, categorical=("x",)) == cells


@pytest.mark.parametrize(
    "style",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y",
     "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M:%S.%f"],
)  # fmt: skip
def test_dates(column, style):
    days = [datetime(2024, 2, 1), datetime(2023, 12, 31)]
    assert column([*(day.strftime(style) for day in days), "NA"]) == [*days, None]


def test_a_missing_number_is_matched_by_value(column):
    assert column(["-999", "-999.00", "1.5"], missing=("-999", "none")) == [None, None, 1.5]
    assert column(["-999,0", "1,5"], ";", missing=("-999",)) == [None, 1.5]


def test_dates_with_a_zone_move_to_utc(column):
    assert column(["2024-01-01T01:00:00+02:00"]) == [datetime(2023, 12, 31, 23)]


def test_ambiguous_dates_need_the_option(column):
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(InputError, match=r"row 2: '01/02/2024'.*--date-format '%d/%m/%Y' or"):
        column(cells)
    assert column(cells, date_format="%m/%d/%Y")[1] == datetime(2024, 1, 2)
    assert column(["20240131"], date_format="%Y%m%d") == [datetime(2024, 1, 31)]


@pytest.mark.parametrize("stray", ["31/02/2024", "soon", "1/2/24"])
def test_a_stray_cell_among_dates_is_named(column, stray):
    with pytest.raises(InputError, match=f"data row 4: '{stray}' is not a date"):
        column(["13/01/2024", "14/01/2024", "15/01/2024", stray, "16/01/2024"])


def test_labels_are_kept_as_typed_and_whole_numbers_sort_by_value(read):
    assert read("x,y\n1,020\n2,20\n").table["y"].to_pylist() == ["020", "20"]
    assert read("x,y\n1,10\n2,9\n3,NA\n").table["y"].to_pylist() == [10, 9]


@pytest.mark.parametrize(("n_rows", "step"), [(30, 0.25), (150, 1000)])
def test_a_continuous_target_is_refused(read, n_rows, step):
    content = "x,y\n" + "".join(f"1,{n * step}\n" for n in range(n_rows))
    with pytest.raises(InputError, match="'y' is continuous"):
        read(content)
    assert len(read(content, categorical=("y",)).table) == n_rows


def test_names_and_ids_are_left_out_until_asked_for(read):
    content = "name,PassengerId,x,paid,y\n" + "".join(f"n{n},{n},{n},{n},a\n" for n in range(30))
    reading = read(content)
    assert reading.table.column_names == ["x", "paid", "y"]
    assert reading.columns[0].kind == "left out"
    assert "--categorical" in reading.columns[0].detail
    assert read(content, categorical=("name",), numeric=("passengerid",)).table.num_columns == 5


def test_values_that_occur_three_times_are_used_as_they_are(column):
    cells = [f"v{n // 3}" for n in range(135)]
    assert column(cells) == cells


def test_values_that_differ_only_in_case_are_pointed_out(read):
    (note,) = read("x,y\nOslo,a\nOSLO,b\n").notes
    assert "'x' has both 'Oslo' and 'OSLO'" in note


LIKE = Schema.of(
    ["doors", "Body mass", "day", "ok"],
    [Kind.CATEGORICAL, Kind.REAL, Kind.DATE, Kind.CATEGORICAL],
    [["2", "3", "5more", "?", "WD "], [], [], ["false", "true"]],
)


def test_columns_are_matched_to_a_model_by_name_kind_and_spelling(read):
    content = "Title\nok,extra,BODY_MASS,doors\nTRUE,,007,2\nNA,,,3.0\nno,,1,WD\n,,2,?\n"
    assert read(content, None, like=LIKE).table.to_pydict() == {
        "doors": ["2", "3", "WD ", "?"],
        "Body mass": [7, None, 1, 2],
        "ok": ["true", None, "no", None],
    }


def test_columns_may_be_empty_when_predicting(read):
    table = read("doors,body mass,day,z\n,,,z\n", None, like=LIKE).table
    assert table.to_pylist() == [{"doors": None, "Body mass": None, "day": None}]


def test_the_target_is_spelled_as_the_model_does(read):
    reading = read("doors,y\n2,1.0\n3,0.0\n", like=LIKE, labels=pa.array(["0", "1"]))
    assert reading.table["y"].to_pylist() == ["1", "0"]


@pytest.mark.parametrize(("name", "cause"), [("body mass", "not a number"), ("day", "not a date")])
def test_a_column_of_another_kind_than_the_model_knows_is_refused(read, name, cause):
    with pytest.raises(InputError, match=f"data row 1: '45352x1' is {cause}"):
        read(f"{name}\n45352x1\n", None, like=LIKE)
