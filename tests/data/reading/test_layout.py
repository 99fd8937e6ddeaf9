"""Files as people save them."""

import bz2
import gzip
import io
import lzma
import zipfile

import pytest

from distdt.data.reading import ReadOptions, read_cells, read_table
from distdt.errors import InputError

CLEAN = "city,size,y\nZürich,1.5,a\nOslo,-20,b\nOslo,3,a\n"
EXPECTED = {"city": ["Zürich", "Oslo", "Oslo"], "size": [1.5, -20, 3], "y": ["a", "b", "a"]}
HEADER, BODY = CLEAN.split("\n", 1)
FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "padding": CLEAN.replace(",", " ,\N{NO-BREAK SPACE}"),
    "padding before quotes": CLEAN.replace(",a", ', "a"'),
    "decomposed accents": CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}"),
    "blank rows": "\n" + CLEAN.replace("b\n", "b\n\n  \n,,\n") + ",,,,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after each data row": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": "Survey, 2024\n\n" + CLEAN,
    "padded title": "y,,\n,,\n" + CLEAN,
    "details that name the target": "Target:,y\nBy:,us\n" + CLEAN,
    "group names": "place,measure,measure\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": f"{HEADER}\n,km,\n{BODY}",
    "totals": CLEAN + "Total,-15.5,3\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "pandas index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("form", FORMS)
def test_everyday_forms_read_as_the_clean_file(read, form):
    assert read(FORMS[form]).table.to_pydict() == EXPECTED


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as content:
        content.writestr("inner.csv", data)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [("GZ", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)],
)
def test_compressed(read, suffix, pack):
    packed = pack(CLEAN.encode())
    assert read(packed, name=f"d[1].csv.{suffix}").table.to_pydict() == EXPECTED
    with pytest.raises(InputError, match="Cannot read"):
        read(packed[:-12], name=f"cut.csv.{suffix}")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_option(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding).table.to_pydict() == EXPECTED


def test_spaces_as_the_separator(read):
    with pytest.raises(InputError, match="--separator"):
        read(CLEAN.replace(",", "   "))
    assert read(CLEAN.replace(",", "   "), separator=" ").table.to_pydict() == EXPECTED


def test_the_target_may_be_typed_another_way(read):
    assert read(CLEAN.replace(",y", ",Risk Level"), "risk_level").target == "Risk Level"


def test_a_class_named_as_the_target_is_not_the_header(read):
    assert len(read(",x,spam\n1,a,ham\n2,b,spam\n3,c,spam\n", "spam").table) == 3
    with pytest.raises(InputError, match="'x', 'label'"):
        read("x,label\na,ham\nb,spam\nc,spam\n", "spam")


def test_without_a_header(read):
    with pytest.raises(InputError, match="--no-header"):
        read(BODY)
    reading = read(BODY, "3", header=False)
    assert list(reading.table.to_pydict().values()) == list(EXPECTED.values())
    assert reading.target == "column_3"


def test_numbers_may_name_columns(read):
    assert read("400.5,2019,y\n1,2,a\n").table.column_names == ["400.5", "2019", "y"]


def test_what_is_skipped_is_counted(read):
    assert read("Survey\n" + CLEAN + ",,\nOslo,oops,\nOslo,4,?\n").notes == [
        "Skipped 1 row above the header.",
        "Skipped 1 empty row.",
        "Left out 2 rows without a target.",
    ]


def test_total_is_a_value_if_other_rows_have_it(read):
    assert len(read("loss,y\ntotal,a\npartial,b\ntotal,a\n").table) == 3


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "no data rows"),
        (CLEAN + "Oslo,1\n", {}, "Data row 4 has 2 cells where the others have 3: 'Oslo,1'"),
        (CLEAN + "Oslo,1,a,b\n", {}, "Data row 4 has 4 cells"),
        ("city,y\n" + BODY, {}, "header has 2 names but the rows have 3"),
        (CLEAN.replace(",b", ',"b'), {}, "quote before 'b' is never closed"),
        (CLEAN.replace(",b", ', "b'), {}, "quote left open"),
        ("5.1,setosa\n4.9,setosa\n", {"target": "setosa"}, "may be data"),
        ("y,x,y\n1,2,a\n", {}, "has 'y \\(1\\)', 'x', 'y \\(2\\)'"),
        ("x,Ab,AB\n1,2,a\n", {"target": "ab"}, "any of the columns 'Ab', 'AB'"),
        ("x,y\n1,\n", {}, "target column 'y' is empty"),
        (CLEAN, {"target": "sise"}, "Did you mean 'size'"),
        (CLEAN, {"drop": ("nope",)}, "--drop names the column 'nope'"),
        (CLEAN, {"drop": ("y",)}, "is the target"),
        (CLEAN, {"drop": ("city,size",)}, "No column is left"),
        (CLEAN, {"numeric": ("size",), "categorical": ("size",)}, "both"),
        (CLEAN, {"encoding": "klingon"}, "not a known text encoding"),
        (CLEAN, {"separator": ";;"}, "one ASCII character"),
        (CLEAN, {"decimal": ";"}, "--decimal must be"),
        (CLEAN, {"name": "t.parquet"}, "Cannot read"),
        (CLEAN, {"name": "t.xlsx"}, "not a readable workbook"),
        (CLEAN, {"name": "t.json"}, "not .json files"),
        (CLEAN, {"name": "t.arff"}, "not valid ARFF"),
    ],
)
def test_refusals_name_their_cause(read, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"nope\.csv does not exist"):
        read_table(tmp_path / "nope.csv")


def test_cells_are_not_typed(tmp_path):
    (tmp_path / "t.csv").write_text("Birds\nname;a;b;c\n007; 1;?;x\nemu;;u;x\n")
    table = read_cells(tmp_path / "t.csv", ReadOptions(missing=("u",), drop=("c",)))
    assert table.to_pydict() == {"name": ["007", "emu"], "a": ["1", None], "b": ["?", None]}
