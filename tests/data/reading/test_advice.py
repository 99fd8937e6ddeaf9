"""Each refusal that names an option is right: with that option, the file reads."""

import re
import shlex

import openpyxl
import pytest

from tests.conftest import CASES

CLEAN = "town,x,y\nZürich,1,a\nOslo,2,b\n"


def numbered(line, count):
    return "".join(map(line.format, range(count)))


MANY = numbered("{}.5,a\n", 300)
FILES = {
    "three strays": (CASES / "three-strays.csv").read_bytes(),
    "a long stray": (CASES / "long-stray.csv").read_bytes(),
    "two date formats": (CASES / "two-date-formats.csv").read_bytes(),
    "a word among ages": (CASES / "missing-word.csv").read_bytes(),
    "strays that a shell would expand": "x=1,y\n" + MANY + "it's $HOME,b\n`id`!,b\n--,b\n-x,b\n",
    "strays in two lines": "x,k,y\n" + MANY.replace(",", ",k,") + '"not\nweighed",k,b\n',
    "many strays": "x,k,y\n" + (MANY + numbered("lost {},b\n", 20)).replace(",", ",k,"),
    "a stray among units": "x,y\n1.5 kg,a\n2 kg,a\nlost,b\n3 kg,b\n",
    "another unit": "x,y\n1.5 kg,a\n2 kg,a\n500 g,b\n3 kg,b\n",
    "a stray among dates": "x,y\n2024-01-01,a\n2024-01-02,a\nsoon,b\n",
    "a stray among times": "x,y\n8:00,a\n9:00,a\nlate,b\n",
    "one time with a zone": "x,y\n2024-01-01 08:00,a\n2024-01-02 08:00,a\n2024-01-03 08:00Z,b\n",
    "either decimal mark": 'x,z,y\n"1,234","€2.500",a\n"2,345","€1.000",b\n',
    "a day or a year": "x,y\nNov 23,a\nJan 24,b\n",
    "the year first or last": "x,y\n24-01-15,a\n23-12-28,b\n",
    "questions below the names": "a,b,y\nWhy?,How?,Which?\n" + "u,v,a\nv,u,b\n" * 3,
    "either century": "x,y\n1/13/35,a\n1/13/40,b\n",
    "all at once": 'x,d,n,y\n"1,234",1/2/2024,no,a\n' + "7,1/3/2024,3,b\n" * 4,
    "a second header row": "x,z,y\nLength,Weight,Kind\n1,2,a\n3,4,b\n",
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16 without a mark": CLEAN.replace("ü", "u").encode("utf-16-le"),
    "a continuous target": "x,y\n" + numbered("1,{}.5\n", 30),
}  # fmt: skip


def advised(message):
    """The options to paste, with the first of any alternatives."""
    pasted = re.findall(r"^  (--.*)", message, re.MULTILINE)
    chosen = re.findall(r"(?:[Pp]ass|such as) (--[\w-]+ (?:'[^']*'|[\w-]+))", message)
    return shlex.split(" ".join(pasted + chosen))


@pytest.mark.parametrize("name", FILES)
def test_the_advice_works_in_one_rerun(cli, tmp_path, name):
    content = FILES[name]
    (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    refused = cli("fit", tmp_path / "t.csv", "--target", "y")
    assert refused.status == 2
    rerun = cli("fit", tmp_path / "t.csv", "--target", "y", *advised(refused.err))
    assert rerun.status == 0, refused.err + rerun.err


@pytest.mark.parametrize(
    ("content", "target", "advice", "options"),
    [
        ("1,a\n2,b\n", "2", "--no-header if it is", ["--no-header"]),
        ("u,u,a\nu,v,b\nv,u,a\n", "3", "--no-header if it is", ["--no-header"]),
        ("u,u,a\nu,v,b\nv,u,a\n", "a", "or --header if it names", ["--header"]),
        ("x,y\n" + MANY + "lost,b\n", "y", "name it with --categorical", ["--categorical", "x"]),
        ("x:y\n1:a\n2:b\n", "y", "pass --separator", ["--separator", ":"]),
        ("n,y\n" + numbered("n{},a\n", 30), "y", "--categorical keeps", ["--categorical", "n"]),
        ("id,y\n" + numbered("{},a\n", 30), "y", "--numeric keeps it", ["--numeric", "id"]),
    ],
)  # fmt: skip
def test_advice_in_words_works(cli, tmp_path, content, target, advice, options):
    (tmp_path / "t.csv").write_text(content)
    assert advice in cli("fit", tmp_path / "t.csv", "--target", target).err
    assert cli("fit", tmp_path / "t.csv", "--target", target, *options).status == 0


def test_a_separator_that_leaves_columns_unnamed_is_questioned(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,k,m;y\nu,v,w,z,t;a\nv,u,w,z,t;b\n")
    command = "fit", tmp_path / "t.csv", "--target", "y", "--header", "--separator"
    assert "check --separator" in cli(*command, ",").err
    assert cli(*command, ";").status == 0


def test_a_hidden_sheet_can_be_asked_for(cli, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("rows")
    sheet.sheet_state = "hidden"
    for row in ("x", "y"), (1, "a"), (2, "b"):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    command = "fit", tmp_path / "t.xlsx", "--target", "y"
    assert "--sheet reads those" in cli(*command).err
    assert cli(*command, "--sheet", "rows").status == 0


def test_short_years_in_arff_can_be_given_a_century(cli, tmp_path):
    header = "@relation r\n@attribute x date dd/MM/yy\n@attribute y {a,b}\n@data\n"
    (tmp_path / "t.arff").write_text(header + "13/01/35,a\n13/01/40,b\n")
    command = "fit", tmp_path / "t.arff", "--target", "y"
    assert "need --first-year" in cli(*command).err
    assert "1937" in cli(*command, "--first-year", "1930").out


def test_unusual_dates_to_predict_can_be_given_a_format(cli, tmp_path):
    (tmp_path / "old.csv").write_text("x,k,y\n2024-01-01,1,a\n2024-06-01,1,b\n")
    (tmp_path / "new.csv").write_text("x,k\n2024_02_01,1\n2024_07_01,1\n")
    cli("fit", tmp_path / "old.csv", "--target", "y", "--out", tmp_path / "run")
    command = "predict", tmp_path / "run", tmp_path / "new.csv"
    assert advised(cli(*command).err) == ["--date-format", "FORMAT"]
    assert cli(*command, "--date-format", "%Y_%m_%d").out.split()[1:] == ["a", "b"]


@pytest.mark.parametrize(
    "option", [("--missing", "n=lost"), ("--categorical", "n"), ("--drop", "n")]
)
def test_numbers_in_one_file_and_text_in_another(cli, tmp_path, option):
    (tmp_path / "0.csv").write_text("n,k,y\n" + numbered("{}.5,1,a\n", 30) * 2)
    (tmp_path / "1.csv").write_text("n,k,y\n" + "lost,2,b\n" * 5)
    command = "fit", tmp_path, "--target", "y"
    refusal = cli(*command).err
    assert ("1.csv: 'lost' is not" in refusal, advised(refusal)) == (True, ["--missing", "n=lost"])
    assert cli(*command, *option).status == 0


def test_an_encoding_that_failed_is_not_suggested_again(cli):
    command = "fit", CASES / "mac-roman.csv", "--target", "y"
    refused = cli(*command, "--encoding", "cp1252")
    assert advised(refused.err) == ["--encoding", "mac-roman"]
    assert "Zürich" in cli(*command, *advised(refused.err)).out


def test_among_cells_with_a_unit_the_stray_is_blamed(cli, tmp_path):
    (tmp_path / "t.csv").write_text(FILES["a stray among units"])
    assert advised(cli("fit", tmp_path / "t.csv", "--target", "y").err) == ["--missing", "x=lost"]


def test_the_advice_works_for_a_file_to_predict(cli, tmp_path):
    (tmp_path / "old.csv").write_text("a,b,c,y\n1,2,3,p\n2,3,4,q\n")
    cli("fit", tmp_path / "old.csv", "--target", "y", "--out", tmp_path / "run")
    command = "predict", tmp_path / "run", CASES / "three-strays.csv"
    assert len(cli(*command, *advised(cli(*command).err)).out.split()) == 6
