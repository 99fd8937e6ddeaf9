"""Tables, costs and trees as people save them, through the command line."""

import io
from pathlib import Path

import pandas as pd
import pytest

from tests.identification.test_commands import PETS


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run a command among files, each given as lines with ' / ' between them."""
    monkeypatch.chdir(tmp_path)
    Path("pets.csv").write_text(PETS)

    def run(command, encoding="utf-8", **files):
        for name, text in files.items():
            Path(f"{name}.csv").write_text(text.replace(" / ", "\n"), encoding)
        return cli(*command.split())

    return run


@pytest.mark.parametrize(
    "costs",
    ["fur,10 / barks,1.5 / wings,1", "test;cost / fur;10 / barks;1,5 / wings;1"],
)
def test_a_file_of_costs_needs_no_header_and_takes_decimal_commas(run, costs):
    expected = run("identify pets.csv --drop seen --test-costs 10,1.5,1").out
    assert run("identify pets.csv --drop seen --test-costs c.csv", c=costs).out == expected != ""


def test_weights_take_decimal_commas(run):
    result = run("identify t.csv --weight-column w", t="name;a;w / cat;1;0,5 / dog;0;1,500")
    assert "Cost: 2." in result.out


@pytest.mark.parametrize(
    ("table", "remark"),
    [
        ("name,a,b / ant,yes,no / bee,no,no / Total,no,yes", "Skipped the last row"),
        ("name,a / ant,Red / bee,red / cat,blue", "has both 'Red' and 'red'"),
    ],
)
def test_what_may_surprise_is_pointed_out(run, table, remark):
    result = run("identify t.csv", t=table)
    assert (result.status, remark in result.err) == (0, True)


@pytest.mark.parametrize(
    ("command", "table", "cause"),
    [
        ("identify t.csv", "cat,yes,no / dog,yes,yes / hen,no,no", "--no-header"),
        ("identify t.csv", " / ".join(["a,pet", *(f"1,p{n}" for n in range(20))]), "'pet' seems"),
        ("identify t.csv --weight-column w", "name,a,w / cat,1,2 / dog,0,many", "data row 2"),
        ("identify pets.csv --test-costs t.csv", "test,cost / fur,dear", "In t.csv"),
        ("identify key --drop fur", "", "--drop is for a file"),
        ("identify key --weight-column seen", "", "--weight-column is for a file"),
        ("minimize t.csv --target y", "a,b,y / 1,0,n / 1.0,0,p", "Rows 1 and 2"),
        ("minimize t.csv --target y", "a,b,y / TRUE,0,n / true,0,p", "Rows 1 and 2"),
        ("minimize t.csv --target y", "a,b,y / 1,0,n / NA,0,p", "missing in row 2"),
        ("check key t.csv", "node,parent,test,outcome,item / r,,fur,, / a,x,,no,cat", "parent x"),
    ],
)
def test_refusals_name_the_cause(run, command, table, cause):
    run("identify pets.csv --out key")
    result = run(command, t=table)
    assert (result.status, cause in result.err) == (2, True), result.err


def test_check_reads_the_table_as_identify_did(run):
    table, options = "name,a,notes / é,1,x / b,0,y / c,0,z", "--encoding cp1252 --drop notes"
    assert run(f"identify t.csv {options} --out key", "cp1252", t=table).status == 0
    assert "The tree is valid" in run(f"check t.csv key {options}").out


def test_check_takes_a_tree_that_went_through_pandas(run):
    nodes = "node,parent,test,outcome,item\n0,,a,,\n1,0,,0,cat\n2,0,,1,dog"
    saved = pd.read_csv(io.StringIO(nodes)).to_csv(index=False)
    assert "1.0" in saved
    assert "is valid" in run("check t.csv n.csv", t="name,a / cat,0 / dog,1", n=saved).out
