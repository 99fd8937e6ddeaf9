"""A file to predict or evaluate may be written otherwise than the training file was."""

from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def trained(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def train(x, y="aabb"):
        pd.DataFrame({"x": x, "y": list(y)}).to_csv("old.csv", index=False)
        assert cli("fit", "old.csv", "--target", "y", "--out", "run").status == 0

    return train


@pytest.fixture
def predicted(cli):
    def predict(x):
        pd.DataFrame({"x": x}).to_csv("new.csv", index=False)
        return cli("predict", "run", "new.csv")

    return predict


@pytest.mark.parametrize("labels", [("True", "False"), ("TRUE", "FALSE"), ("1.0", "0.0"), "10"])
def test_typed_labels_match_their_text(cli, trained, labels):
    trained([1, 2], labels)
    pd.read_csv("old.csv").to_parquet("new.parquet")
    assert "Accuracy: 1.0000" in cli("evaluate", "run", "new.parquet").out


@pytest.mark.parametrize(("old", "new"), [(" kg", " g"), ("%", ""), ("", "%"), (" €", " $")])
def test_another_unit_is_refused(trained, predicted, old, new):
    trained([f"{number}{old}" for number in (1, 2, 8, 9)])
    result = predicted([f"1{new}", f"9{new}"])
    assert (result.status, result.out, "Units are not converted" in result.err) == (2, "", True)


@pytest.mark.parametrize(("old", "new"), [(" kg", " kg"), (" kg", ""), ("", " kg"), ("%", " %")])
def test_the_same_unit_or_none_is_taken(trained, predicted, old, new):
    trained([f"{number}{old}" for number in (1, 2, 8, 9)])
    assert predicted([f"1{new}", f"9{new}"]).out.split()[1:] == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("13/01/2024", "01/12/2024", "b"),
        ("01/13/2024", "01/12/2024", "a"),
        ("13/01/2024", "12/25/2024", "b"),
        ("13/01/2024", "2024-01-12", "a"),
    ],
)
def test_dates_in_doubt_follow_the_training_file(trained, predicted, old, new, expected):
    trained([old, "06/06/2024"], "ab")
    assert predicted([new]).out.split()[1:] == [expected]


def test_an_order_that_training_did_not_show_is_not_assumed(trained, predicted):
    trained(["01/01/2024", "06/06/2024"], "ab")
    assert "could be two dates" in predicted(["01/12/2024"]).err


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["1-Jan", "9-Nov"], "2024-11-09"),
        (["2024-01-01", "2024-11-09"], "9-Nov"),
        (["7:30", "40:00"], "7:30:00"),
        (["7:30:00", "40:00:00"], "7:30"),
        ([3600, 18_000], "5:00"),
    ],
)
def test_fields_that_training_did_not_have_are_refused(trained, predicted, old, new):
    trained(old, "ab")
    assert "in training" in predicted([new]).err


def test_a_missing_cell_in_the_only_column_is_a_row(trained, predicted):
    trained([1, 2, 8, None])
    assert predicted([1, None, 8, 2, None]).out.split()[1:] == list("abbab")
    assert '""' in Path("new.csv").read_text()
