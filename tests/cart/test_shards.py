import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distdt import InputError, Uniform
from distdt.cart import Options, grow
from distdt.cart.rows import sharded
from distdt.data import fragments
from distdt.data.encoder import encode
from distdt.data.fragments import fragments_of
from distdt.data.reading import ReadOptions, read_table
from distdt.data.summary import survey_fragments
from distdt.engine import SERIAL
from distdt.tree.table import to_table
from tests.cart.reference import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore:.*heuristic")


def surveyed(*locations, max_bins=None):
    found = fragments_of([str(location) for location in locations])
    return survey_fragments(found, "y", ReadOptions(), max_bins, SERIAL.map)


def assert_same_tree(survey, whole, settings, max_bins=None):
    reading = read_table(whole, target="y")
    expected = grow(encode(reading.table, "y", max_bins=max_bins), settings)
    found = sharded.grow_sharded(survey, settings, SERIAL)
    assert len(expected) > 1
    assert to_table(found).equals(to_table(expected), check_metadata=True)


@pytest.fixture
def misleading(tmp_path):
    """Sorted, so that each part lacks classes, values and thresholds that the others have."""
    X, y = mixed_table(0, 6000)
    frame = X.assign(y=y).sort_values(["y", "wide"])
    frame.to_parquet(tmp_path / "whole.parquet", index=False, row_group_size=700)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_SUCCESS").touch()
    for number, (start, stop) in enumerate([(0, 0), (0, 900), (900, 2500), (2500, 6000)]):
        frame[start:stop].to_parquet(tmp_path / "parts" / f"{number}.parquet", index=False)
        frame[start:stop].to_csv(tmp_path / f"part-{number}.csv", index=False)
    return tmp_path


@pytest.mark.parametrize(
    ("settings", "max_bins"),
    [
        (Options(), None),
        (Options(5), 16),
        (Options(criterion="gini", min_samples_leaf=7), None),
        (Options(branching="multiway"), 300),
        (Options(6, solver=Uniform(shots=8, wide="exact", max_qubits=8), seed=4), None),
    ],
)
@pytest.mark.parametrize("source", ["parts", "part-*.csv", "whole.parquet"])
def test_shards_give_the_single_process_tree(misleading, source, settings, max_bins, monkeypatch):
    monkeypatch.setattr(fragments, "_FRAGMENT_ROWS", 1000)
    monkeypatch.setattr(sharded, "_SHARD_BYTES", 8000)
    survey = surveyed(misleading / source, max_bins=max_bins)
    assert len(survey.fragments) >= 3
    assert_same_tree(survey, misleading / "whole.parquet", settings, max_bins)
    assert not sharded._held


def test_a_lost_shard_is_read_again_and_replayed(misleading, monkeypatch):
    serve, rng, misses = sharded._serve, np.random.default_rng(0), []

    def forgetful(survey, function, call):
        if rng.random() < 0.2 and sharded._held.pop(call.key, None):
            misses.append(call.key)
        return serve(survey, function, call)

    monkeypatch.setattr(sharded, "_serve", forgetful)
    assert_same_tree(surveyed(misleading / "parts"), misleading / "whole.parquet", Options())
    assert len(misses) > 1


def write_parts(folder, *frames):
    for number, frame in enumerate(frames):
        pd.DataFrame(frame).to_csv(folder / f"part-{number}.csv", index=False)
    pd.concat([pd.DataFrame(frame) for frame in frames]).to_csv(folder / "whole.csv", index=False)
    return folder / "part-*.csv"


def test_fragments_that_read_differently_alone_are_reconciled(tmp_path):
    digits = {"doors": ["2", "10"] * 3, "x": [None] * 6, "c": list("ababab"), "y": ["2", "10"] * 3}
    words = {
        "doors": ["5more", "2"] * 3,
        "x": [1.5, 2.5] * 3,
        "c": [None] * 6,
        "y": ["many", "10"] * 3,
    }
    assert_same_tree(
        surveyed(write_parts(tmp_path, digits, words)), tmp_path / "whole.csv", Options()
    )


@pytest.mark.parametrize(
    "cells", [[1.5, 2.5], ["13/01/2024", "14/01/2024"], ["2 kg", "3 kg"], ["a", "b"], ["NA", "-"]]
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_fragment_of_nothing_but_na_follows_the_others(cells, step, tmp_path):
    parts = [{"x": cells, "y": ["a", "b"]}, {"x": ["NA", "n/a", None], "y": ["c"] * 3}][::step]
    assert_same_tree(surveyed(write_parts(tmp_path, *parts)), tmp_path / "whole.csv", Options())


def test_a_run_among_the_files_is_not_data(cli, misleading):
    arguments = "fit", misleading / "parts", "--target", "y", "--max-depth", 2
    assert cli(*arguments, "--out", misleading / "parts" / "run").out == cli(*arguments).out != ""


def test_a_column_in_folder_names_is_read(tmp_path):
    X, y = mixed_table(1, 500)
    pq.write_to_dataset(pa.table(X.assign(y=y)), tmp_path / "data", partition_cols=["narrow"])
    assert_same_tree(surveyed(tmp_path / "data"), tmp_path / "data", Options())


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"x": np.arange(3000) / 7}, {"x": -np.arange(3000) / 7}, "'x' has more .* --max-bins"),
        ({"x": [1, 2]}, {"z": [1, 2]}, "different columns"),
        ({"x": np.arange(50) / 7}, {"x": ["none", "some"]}, "'x' holds numbers in some files"),
        ({"x": ["1 kg", "2 kg"]}, {"x": ["500 g"]}, "'x' is in kg in .*0.csv, and in g in"),
        ({"x": ["10%", "20%"]}, {"x": [0.3]}, "'x' is in % in .*, and without a unit in"),
        ({"x": ["13/01/2024"]}, {"x": ["01/13/2024"]}, "'x' is written as %d/%m/%Y in"),
    ],
)
def test_unusable_data_sets_are_refused_by_name(first, second, message, tmp_path):
    with pytest.raises(InputError, match=message):
        surveyed(write_parts(tmp_path, first | {"y": "a"}, second | {"y": "b"}))


@pytest.mark.parametrize("change", [{"c": ["a", "n"]}, {"y": [0, 2]}])
def test_a_code_outside_the_domain_never_reaches_a_kernel(tmp_path, change):
    part = {"c": ["a", "b"], "y": [0, 1]}
    pd.DataFrame(part).to_csv(tmp_path / "first.csv", index=False)
    pd.DataFrame(part | change).to_csv(tmp_path / "other.csv", index=False)
    domain = surveyed(tmp_path / "first.csv").domain
    with pytest.raises(InputError, match=r"other\.csv changed during the fit"):
        replace(surveyed(tmp_path / "other.csv"), domain=domain).encode(0)


def test_a_file_is_never_counted_twice(misleading):
    with pytest.raises(InputError, match="named twice"):
        surveyed(misleading / "part-*.csv", misleading / "part-1.csv")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("change", [{"c": ["a", "n"]}, {"y": [1, 0]}, {"y": [1, 1]}])
def test_a_file_that_changes_is_noticed_whatever_its_size_and_time(tmp_path, suffix, change):
    def write(number, columns):
        path = tmp_path / f"part-{number}.{suffix}"
        getattr(pd.DataFrame(columns), f"to_{suffix}")(path, index=False)
        os.utime(path, (0, 0))

    part = {"c": ["a", "b"], "y": [0, 1]}
    write(0, part)
    write(1, part)
    survey = surveyed(tmp_path)
    assert surveyed(tmp_path).fingerprint() == survey.fingerprint()
    write(1, part | change)
    with pytest.raises(InputError, match=rf"part-1\.{suffix} changed during the fit"):
        sharded.grow_sharded(survey, Options(), SERIAL)
    assert surveyed(tmp_path).fingerprint() != survey.fingerprint()  # so no checkpoint is resumed
