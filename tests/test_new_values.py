"""A value means the same at prediction as in training, whatever type or file carries it."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distdt import InputError, TreeClassifier, load
from tests.conftest import CASES

pytestmark = pytest.mark.filterwarnings("error")

DAYS = [date(2024, 1, 2), date(2024, 1, 3)]
EQUAL = {
    "truth": [[True, False], ["TRUE", "False"], [1, 0], [1.0, 0.0], ["1", "0"]],
    "numbers": [
        [0.1, 7.0], ["0.10", "7"], [Decimal("0.100"), Decimal("7.000")], ["1e-1", "+7.0"],
        np.float32([0.1, 7]), np.float32([0.1, 7]).astype(float),
    ],
    "days": [DAYS, list(map(str, DAYS)), pd.to_datetime(DAYS), [f"{day}T00:00" for day in DAYS]],
    "words": [["café", "a b"], ["cafe\u0301", " a\xa0b "]],
}  # fmt: skip


def fitted(x, **options):
    return TreeClassifier(**options).fit(pd.DataFrame({"x": x}), [*"abcd"][: len(x)])


def predicted(model, x):
    return "".join(model.predict(pd.DataFrame({"x": x})))


@pytest.mark.parametrize(
    ("name", "place"), [(name, place) for name in EQUAL for place in range(len(EQUAL[name]))]
)
def test_equal_values_match_in_every_type_and_file(name, place, cli, tmp_path):
    model = fitted(EQUAL[name][place], categorical_features="all")
    model.save(tmp_path / "run")
    for values in EQUAL[name]:
        assert predicted(model, values) == "ab"
        pq.write_table(pa.table({"x": values}), tmp_path / "new.parquet")
        pd.DataFrame({"x": values}).to_csv(tmp_path / "new.csv", index=False)
        result = cli("predict", tmp_path / "run", tmp_path / "new.parquet", tmp_path / "new.csv")
        assert (result.out.split()[1:], result.err) == ([*"abab"], "")


def test_booleans_match_digits_in_a_file(cli, tmp_path):
    cli("fit", CASES / "bool.csv", "--target", "y", "--out", tmp_path / "run")
    assert cli("predict", tmp_path / "run", CASES / "bool.new.csv")[1:] == (
        "prediction\nt\nf\n",
        "",
    )


def test_bytes_match_their_text_and_booleans_their_numbers():
    assert predicted(fitted([b"caf\xc3\xa9", b"tea"]), ["café", "tea"]) == "ab"
    assert predicted(fitted([1.0, 0.0]), ["TRUE", "false"]) == "ab"
    assert predicted(fitted([1.5, 2.5, None]), ["1.5", "2.5 ", "NA"]) == "abc"
    assert predicted(fitted(["u", "v", None]), ["u", "v", ""]) == "abc"


def test_values_that_training_told_apart_stay_apart():
    model = fitted(["1.1", "1.10", "007", "7"])
    assert predicted(model, ["1.1", "1.10", "007", 7.0]) == "abcd"
    for unseen in "1.100", "07":
        with pytest.warns(UserWarning, match="never saw"):
            predicted(model, [unseen])


@pytest.mark.parametrize(
    "x", [[20240102, 20240103], [1704153600.0, 1704240000.0], ["20240102"] * 2]
)
def test_numbers_are_not_dates(x, cli, tmp_path):
    model = fitted(DAYS)
    with pytest.raises(InputError, match=r"held dates|not a date"):
        predicted(model, x)
    with pytest.raises(InputError, match="held dates"):
        model.predict(np.array(x, float)[:, None])
    model.save(tmp_path / "run")
    pq.write_table(pa.table({"x": x}), tmp_path / "new.parquet")
    assert cli("predict", tmp_path / "run", tmp_path / "new.parquet").status == 2


def test_dates_are_not_numbers_or_times():
    for trained in [1.0, 2.0], [time(8), time(9)]:
        with pytest.raises(InputError, match="holds dates"):
            predicted(fitted(trained), DAYS)


@pytest.mark.parametrize("ending", ["", "T08:00", " 08:00:00.123456789", "T08:00:00.000Z"])
def test_iso_text_is_read(ending):
    assert predicted(fitted(DAYS), [f"{day}{ending}" for day in DAYS]) == "ab"
    assert predicted(fitted([time(8), time(17)]), ["08:30", "4 PM"]) == "ab"


def test_times_without_a_zone_are_in_that_of_training(tmp_path):
    clock = pd.to_datetime(["2024-01-01 08:00", "2024-01-01 10:00"])
    fitted(clock.tz_localize("Asia/Tokyo")).save(tmp_path / "run")
    model = load(tmp_path / "run")
    assert predicted(model, clock) == predicted(model, clock.astype(str)) == "ab"
    assert predicted(model, clock.tz_localize("Asia/Tokyo").tz_convert("Europe/Oslo")) == "ab"
    with pytest.raises(InputError, match="have a zone, and had none"):
        predicted(fitted(clock), clock.tz_localize("Asia/Tokyo"))
    with pytest.raises(InputError, match="need their zone"):
        predicted(fitted(clock.tz_localize("Europe/Oslo")), ["2024-10-27 02:30"])


def test_offsets_in_a_file_do_not_say_what_a_bare_clock_time_means(cli, tmp_path):
    (tmp_path / "old.csv").write_text("x,y\n2024-01-01 08:00+09:00,a\n2024-01-01 10:00+09:00,b\n")
    (tmp_path / "new.csv").write_text("x\n2024-01-01 08:00\n")
    cli("fit", tmp_path / "old.csv", "--target", "y", "--out", tmp_path / "run")
    assert cli("predict", tmp_path / "run", tmp_path / "old.csv").out.split()[1:] == ["a", "b"]
    assert "have no zone" in cli("predict", tmp_path / "run", tmp_path / "new.csv").err


def test_a_later_file_has_the_decimal_mark_of_training(cli, tmp_path):
    (tmp_path / "old.csv").write_text('x,y\n"900,5",a\n"1.200,5",b\n')
    (tmp_path / "new.csv").write_text("x\n1.250\n")
    cli("fit", tmp_path / "old.csv", "--target", "y", "--out", tmp_path / "run")
    assert cli("predict", tmp_path / "run", tmp_path / "new.csv").out.split()[1:] == ["b"]


def test_objects_of_several_date_types_keep_their_times():
    moments = [DAYS[0], datetime(2024, 1, 2, 8), pd.Timestamp("2024-01-02 09:00"), None]
    x = np.array(moments, object)
    assert predicted(fitted(x), x) == "abcd"
    with pytest.raises(InputError, match="some of its times have a zone"):
        fitted(np.array([DAYS[0], datetime(2024, 1, 2, tzinfo=UTC)], object))


@pytest.mark.parametrize("values", [[1.0, 2.0, 1.0], [1, 2, 1], ["u", "v", "u"]])
def test_a_masked_cell_is_missing(values):
    X = np.ma.array(values, mask=[0, 0, 1])[:, None]
    assert TreeClassifier().fit(X, [*"abc"]).predict(X).tolist() == [*"abc"]
    with pytest.raises(InputError, match="missing values"):
        TreeClassifier().fit(X, np.ma.array([0, 1, 1], mask=[0, 0, 1]))
    with pytest.raises(InputError, match="weight must be finite"):
        TreeClassifier().fit(X, [*"abc"], np.ma.array([1, 1, 1], mask=[0, 0, 1]))
