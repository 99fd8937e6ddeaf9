"""Files that are easy to misread. The target is always `y`."""

import io
import lzma
from datetime import datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distdt import InputError, identify, load
from distdt.data.reading import ReadOptions, read_cells, read_table
from distdt.data.reading.fragments import fragments_of
from distdt.data.reading.table import typed
from distdt.hardness import Formula
from tests.conftest import CASES, ROOT


def case(name, **options):
    return read_table(CASES / name, ReadOptions(**options), target="y")


def test_two_digit_years_stay_in_one_century_in_later_files_too(cli, tmp_path):
    born = case("two-digit-year.csv").table["born"].to_pylist()
    assert [day.year for day in born] == [1955, 1962, 1975, 1980, 1999]
    cli("fit", CASES / "two-digit-year.csv", "--target", "y", "--out", tmp_path / "run")
    (tmp_path / "new.csv").write_text("born\n1/2/45\n1/2/03\n")
    assert cli("predict", tmp_path / "run", tmp_path / "new.csv").out.split()[1:] == [
        "old",
        "young",
    ]


@pytest.mark.parametrize(
    ("years", "options", "expected"),
    [
        ("32 55 79 99", {}, [1932, 1955, 1979, 1999]),
        ("68 70 85 05 20", {}, [1968, 1970, 1985, 2005, 2020]),
        ("27 29 31 34", {}, [2027, 2029, 2031, 2034]),
        ("22 45 70", {"first_year": 1920}, [1922, 1945, 1970]),
        ("55 62", {"date_format": "%d-%b-%y"}, [1955, 1962]),
    ],
)
def test_two_digit_years(column, years, options, expected):
    cells = [f"14-Mar-{year}" for year in years.split()]
    assert [day.year for day in column(cells, **options)] == expected


def test_clock_times_take_one_threshold(cli):
    assert (
        "at < 16:45 → in (100% of 18 rows)"
        in cli("fit", CASES / "clock-times.csv", "--target", "y").out
    )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["9:15 PM", "12:00 am", "12 PM"], [time(21, 15), time(0), time(12)]),
        (["8:00", "08:00:30.5", "NA"], [time(8), time(8, 0, 30, 500_000), None]),
        (["59:30", "1:02:10"], [3570, 3730]),
        (["1:23.5", "0:59.25"], [83.5, 59.25]),
        (["2024-03", "2023-12"], [datetime(2024, 3, 1), datetime(2023, 12, 1)]),
        (["Sept 2024", "March 2023"], [datetime(2024, 9, 1), datetime(2023, 3, 1)]),
        (["3/2024", "12/2023"], [datetime(2024, 3, 1), datetime(2023, 12, 1)]),
        (["12.30 am", "1.30 pm"], [time(0, 30), time(13, 30)]),
        (["Monday, January 01, 2024", ""], [datetime(2024, 1, 1), None]),
        (["Dec-99", "Jan-00"], [datetime(1999, 12, 1), datetime(2000, 1, 1)]),
        (["2024-Q2", "2023-Q4"], [datetime(2024, 4, 1), datetime(2023, 10, 1)]),
        (["2024-W05", "2020-W53"], [datetime(2024, 1, 29), datetime(2020, 12, 28)]),
        (["29-Feb", "1-Jan"], [datetime(2000, 2, 29), datetime(2000, 1, 1)]),
        (["1/13/24", "1/14/24 9:15 PM"], [datetime(2024, 1, 13), datetime(2024, 1, 14, 21, 15)]),
        (["2011-12", "2012-13", "2010-11"], ["2011-12", "2012-13", "2010-11"]),
        (["16:9", "4:3", "16:10"], ["16:9", "4:3", "16:10"]),
        (["1.2.24", "3.10.11"], ["1.2.24", "3.10.11"]),
    ],
)
def test_times_and_partial_dates_are_ordered_and_their_look_alikes_are_not(column, cells, expected):
    assert column(cells) == expected


def test_money():
    assert case("money-suffix.csv").table["sales"].to_pylist() == [1.5e6, 2.5e6, 3.1e6, 4e4, 9e4]
    assert case("dollar-thousands.csv").table["income"].to_pylist() == [65548, 48200]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["£1.1bn", "£950", "-£2m"], [1.1e9, 950, -2e6]),
        (["1,5M €", "40k €"], [1.5e6, 4e4]),
        (["1.2M", "40K", "950"], [1.2e6, 4e4, 950]),
        (["12kg", "7.5kg"], [12, 7.5]),
        (["USD 12.50", "USD 3"], [12.5, 3]),
        (["₹1,23,456", "₹7,000"], [123456, 7000]),
        (["($1,200)", "$3"], [-1200, 3]),
        (["$ (300.00)", "$ -", "$   5.50"], [-300, 0, 5.5]),
        (["$1.2T", "$500 billion"], [1.2e12, 5e11]),
        (["1 year", "2 years"], [1, 2]),
        (["12A", "14A", "3A"], ["12A", "14A", "3A"]),
        (["4K", "8K", "HD"], ["4K", "8K", "HD"]),
    ],
)
def test_amounts_and_their_look_alikes(column, cells, expected):
    assert column(cells) == expected


def test_more_rows_of_header_are_never_data(shared):
    assert case("second-header-row.csv").table["y"].to_pylist() == [*"abab"]
    assert identify(CASES / "key-units-row.csv").instance.items.to_pylist() == [
        "oak",
        "maple",
        "pine",
    ]
    steak = read_table(shared("surveys/steak.csv.gz"), target="Do you eat steak?").table
    assert not any("Response" in column.to_pylist() for column in steak.columns)


@pytest.mark.parametrize(
    "content",
    [
        "a,b,y\n[m],(kg),\n1,2,p\n3,4,q\n",
        "a,b,y\nm,kg,\n1,2,p\n3,4,q\n",
        'a,b,y\nLength?,Weight?,Kind?\n"{""ImportId"":1}","{""ImportId"":2}",\n1,2,p\n3,4,q\n',
        "a,b,y\n--,---,--\n1,2,p\n3,4,q\n",
        "a,b,y\n1,2,p\n3,4,q\nTotal (n=2),6,2\nAverage,3,1\nSource: us,,\n",
        "a,b,y\n1,2,p\n1 Total,2,1\n3,4,q\n3 Total,4,1\nGrand Total,6,2\n",
        "a,,y\nResponse,b,Response\n1,2,p\n3,4,q\n",
        "a,b,y\n1,2,p\n\ufeffa,b,y\n3,4,q\n",
    ],
)
def test_other_headers_and_footers(read, content):
    assert read(content).table.to_pydict() == {"a": [1, 3], "b": [2, 4], "y": ["p", "q"]}


def test_none_is_a_class():
    assert set(case("none-class.csv").table["y"].to_pylist()) == {"None", "1", "2"}


def test_a_marker_may_be_for_one_column_and_a_class_that_one_removes_is_named():
    table = case("missing-word.csv", missing=("age=Unknown",)).table
    assert table.to_pydict() == {"age": [20, None, 40, 50, 55], "y": [*"aab", *["Unknown"] * 2]}
    notes = case("missing-word.csv", missing=("Unknown",)).notes
    assert notes == ["Left out 2 rows without a target, counting 'Unknown' as missing."]
    with pytest.raises(InputError, match="Did you mean 'age'"):
        case("missing-word.csv", missing=("agee=Unknown",))
    cells = read_cells(CASES / "missing-word.csv", ReadOptions(missing=("age=Unknown",)))
    assert [column.null_count for column in cells.columns] == [1, 0]


def test_a_marker_for_one_column_carries_over_to_prediction(cli, tmp_path):
    run, data = tmp_path / "run", CASES / "missing-word.csv"
    cli("fit", data, "--target", "y", "--missing", "age=Unknown", "--out", run)
    assert "Accuracy: 1.0000 on 5 rows" in cli("evaluate", run, data).out


def test_arff_as_weka_reads_it(read):
    assert case("arff-integer.arff").table["x"].to_pylist() == [1.2, 1.8]
    assert case("arff-trailing-comma.arff").table.to_pydict() == {"x": [1, 2], "y": ["p", "q"]}
    content = r"""@RELATION r % the name
@attribute x REAL [0, 9] % a range
@attribute 'it\'s' string {0.5}
@attribute bag relational
  @attribute inner numeric
@end bag
@attribute y{p,"q %",'?'}
@data
1 'a,b' "1\n2" p, {5} % a weight
'2'	?	"3"	"q %"
{1 c, 3 '?'}, {0.5}
"""
    reading = read(content, name="t.arff")
    assert reading.table.to_pydict() == {
        "x": [1, 2, 0],
        "it's": ["a,b", None, "c"],
        "y": ["p", "q %", "?"],
    }
    assert reading.weights.to_pylist() == [5, 1, 0.5]


def test_the_weights_of_arff_rows_count(cli, tmp_path):
    content = "@relation r\n@attribute x real\n@attribute y {p,q}\n@data\n1,p,{5}\n1,q\n1,q\n"
    (tmp_path / "t.arff").write_text(content)
    assert "p (71% by weight, 3 rows)" in cli("fit", tmp_path / "t.arff", "--target", "y").out


@pytest.mark.parametrize("options", [(), ("--categorical", "y")])
def test_half_grades_are_classes(cli, tmp_path, options):
    cli("fit", CASES / "half-grades.arff", "--target", "y", *options, "--out", tmp_path / "run")
    assert load(tmp_path / "run").classes_.tolist() == ["0.5", "1.5"]


@pytest.mark.parametrize("how", ["file", "folder", "fragments"])
def test_parquet_times_and_decimals_are_as_stored(tmp_path, how):
    columns = {"at": [datetime(9999, 12, 31), datetime(1, 1, 2)], "y": [0, 1]}
    table = pa.table(
        columns | {"price": [Decimal("0.30"), Decimal("0.70")], "opens": [time(8)] * 2}
    )
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True)
    if how == "fragments":
        cells, _ = fragments_of([str(tmp_path)])[0].cells(ReadOptions(), frozenset())
        reading = typed(cells, target="y")
    else:
        reading = read_table(tmp_path / "t.parquet" if how == "file" else tmp_path, target="y")
    assert reading.table.to_pydict() == columns | {"price": [0.3, 0.7], "opens": [time(8)] * 2}


@pytest.mark.parametrize(
    ("name", "marker"),
    [
        ("Delta Lake", "_delta_log/00000000000000000000.json"),
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Paimon", "snapshot/snapshot-1"),
        ("Spark streaming", "_spark_metadata/0"),
    ],
)
def test_a_table_format_is_refused_by_name(cli, tmp_path, name, marker):
    files = [tmp_path / "data" / "k=1" / f"{n}.parquet" for n in range(2)]
    for path in *files, tmp_path / marker:
        path.parent.mkdir(exist_ok=True, parents=True)
        pq.write_table(pa.table({"x": [1, 2], "y": [0, 1]}), path)
    for data in (
        [tmp_path],
        [tmp_path, "--no-shard"],
        [files[0].parent],
        [tmp_path / "d*/*/*"],
        files,
    ):
        result = cli("fit", *data, "--target", "y")
        assert (result.status, f"{tmp_path} is a {name} table" in result.err) == (2, True)
    assert cli("fit", files[0], "--target", "y").status == 0


def saved(workbook):
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def test_excel_merged_cells_hidden_sheets_and_times(read):
    workbook = openpyxl.Workbook()
    for row in ["old", "y"], [1, "stale"]:
        workbook.active.append(row)
    workbook.active.sheet_state = "hidden"
    sheet = workbook.create_sheet("Data")
    sheet.append([])
    sheet.append([None, "A title"])
    sheet.append([None, "site", "when", None, "y"])
    sheet.append([None, None, "at", "took"])
    for site, hour in ("north", 8), (None, 9), ("south", 17):
        sheet.append([None, site, time(hour), timedelta(hours=2 * hour), "a"])
    for cells in "B2:E2", "B3:B4", "C3:D3", "E3:E4", "B5:B6":
        sheet.merge_cells(cells)
    workbook.active = 1
    assert read(saved(workbook), name="t.xlsx").table.to_pydict() == {
        "site": ["north", "north", "south"],
        "when": [time(8), time(9), time(17)],
        "took": [16 * 3600, 18 * 3600, 34 * 3600],
        "y": ["a"] * 3,
    }
    assert read(saved(workbook), name="t.xlsx", sheet="Sheet").table["y"].to_pylist() == ["stale"]


def test_excel_numbers_keep_their_value_and_a_list_of_variables_is_not_the_table(read):
    workbook = openpyxl.Workbook()
    for row in ["Variable", "Meaning"], ["y", "Outcome"], ["x", "Size"]:
        workbook.active.append(row)
    sheet = workbook.create_sheet("Data")
    for row in ["x", "typed", "y"], [1.234, "1,5", "a"], [2.125, "2", "b"]:
        sheet.append(row)
    for options in {}, {"decimal": ","}:
        table = read(saved(workbook), name="t.xlsx", **options).table
        assert table.to_pydict() == {"x": [1.234, 2.125], "typed": [1.5, 2], "y": ["a", "b"]}


def test_a_first_row_that_is_merely_rare_is_data(read):
    assert len(read("a,b,c,y\nscales,fish,sea,shark\n" + "fur,meat,land,cat\n" * 30).table) == 31


def test_identify_points_out_what_fit_does(cli):
    note = "Column 'leaf' has both 'lobed' and 'lobed.'; they count as two values."
    assert note in cli("identify", CASES / "key-lookalike.csv").err
    assert note in cli("fit", CASES / "key-lookalike.csv", "--target", "evergreen").err


def test_repeated_names_are_told_apart(read):
    assert case("repeated-header.csv").table.column_names == ["x", "Why? (1)", "Why? (2)", "y"]
    assert case("repeated-header.csv", drop=("Why? (2)",)).table["Why? (1)"].to_pylist() == [*"uv"]
    assert read("a,a (1),a,y\n1,2,3,p\n").table.column_names == ["a (2)", "a (1)", "a (3)", "y"]


def test_one_answer_settles_the_order_of_day_and_month():
    for date_format in "%m/%d/%y", "%m/%d/%y %H:%M":
        first = case("two-date-formats.csv", date_format=date_format).table.to_pylist()[0]
        assert (first["start"], first["logged"]) == (
            datetime(2024, 1, 2),
            datetime(2024, 1, 2, 9, 15),
        )


def test_a_column_keeps_the_order_that_it_showed_in_training(cli, tmp_path):
    (tmp_path / "old.csv").write_text("us,eu,y\n1/2/2024,13/1/2024,a\n1/2/2024,13/7/2024,b\n")
    (tmp_path / "new.csv").write_text("eu\n1/12/2024\n")
    options = "--target", "y", "--date-format", "%m/%d/%Y", "--out", tmp_path / "run"
    cli("fit", tmp_path / "old.csv", *options)
    assert cli("predict", tmp_path / "run", tmp_path / "new.csv").out.split()[1:] == ["b"]


@pytest.mark.parametrize("row", [0, 5, 200])
def test_a_long_cell_is_read_in_any_row(read, row):
    lines = [f'"{"x" * 200_000 if n == row else "u"}",{n},a' for n in range(201)]
    assert len(read("\n".join(["text,n,y", *lines])).table["text"][row].as_py()) == 200_000


def test_a_formula_may_be_packed_like_a_table(tmp_path):
    text = (ROOT / "tests/hardness/data/sat3.cnf").read_bytes()
    (tmp_path / "f.cnf.xz").write_bytes(lzma.compress(text))
    assert Formula.read(tmp_path / "f.cnf.xz").to_dimacs() == Formula.parse(text).to_dimacs()


@pytest.mark.parametrize(
    ("name", "target", "n_rows"),
    [("steak", "Do you eat steak?", 539), ("flying", "Gender", 1007)],
)
def test_surveys_read_at_once(shared, name, target, n_rows):
    assert len(read_table(shared(f"surveys/{name}.csv.gz"), target=target).table) == n_rows
