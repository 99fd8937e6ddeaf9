import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distdt import InputError, Uniform
from distdt.cart.options import Options
from distdt.cart.rows import shard, sharded
from distdt.data.reading import ReadOptions, fragments, read_table
from distdt.engine import SERIAL
from distdt.fit import fit, rows_of_files, rows_of_reading
from distdt.tree.table import to_table
from tests.cart.reference import mixed_table

pytestmark = pytest.mark.filterwarnings("ignore:.*heuristic")


def sharded_rows(*locations, max_bins=None):
    names = list(map(str, locations))
    return rows_of_files(names, "y", ReadOptions(), Options(max_bins=max_bins), SERIAL)


def assert_same_model(rows, whole, options):
    expected = fit(rows_of_reading(read_table(whole, target="y"), options), options)
    with rows:
        found = fit(rows, options)
    assert len(expected.tree) > 1
    assert to_table(found.tree).equals(to_table(expected.tree), check_metadata=True)
    assert found.description() == expected.description()
    assert found.metrics("") | {"seconds": 0} == expected.metrics("") | {"seconds": 0}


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
    "options",
    [
        Options(),
        Options(5, max_bins=16),
        Options(criterion="gini", min_samples_leaf=7),
        Options(branching="multiway", max_bins=300),
        Options(6, solver=Uniform(shots=8, wide="exact", max_qubits=8), seed=4),
        Options(5, ccp_alpha="cv", folds=3, test_size=0.25, seed=2),
    ],
)
@pytest.mark.parametrize("source", ["parts", "part-*.csv", "whole.parquet"])
def test_shards_give_the_single_process_tree(misleading, source, options, monkeypatch):
    monkeypatch.setattr(fragments, "_FRAGMENT_ROWS", 1000)
    monkeypatch.setattr(sharded, "_SHARD_BYTES", 8000)
    rows = sharded_rows(misleading / source, max_bins=options.max_bins)
    assert len(rows.summary.fragments) >= 3
    assert_same_model(rows, misleading / "whole.parquet", options)
    assert not shard.held


@pytest.mark.parametrize("options", [Options(), Options(4, ccp_alpha="cv", test_size=0.5)])
def test_a_lost_shard_is_read_again_and_replayed(misleading, options, monkeypatch):
    serve, rng, misses = shard.serve, np.random.default_rng(0), []

    def forgetful(summary, method, call):
        if rng.random() < 0.2 and shard.held.pop(call.key, None):
            misses.append(call.key)
        return serve(summary, method, call)

    monkeypatch.setattr(shard, "serve", forgetful)
    assert_same_model(sharded_rows(misleading / "parts"), misleading / "whole.parquet", options)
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
    assert_same_model(
        sharded_rows(write_parts(tmp_path, digits, words)), tmp_path / "whole.csv", Options()
    )


@pytest.mark.parametrize(
    "cells", [[1.5, 2.5], ["13/01/2024", "14/01/2024"], ["2 kg", "3 kg"], ["a", "b"], ["NA", "-"]]
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_fragment_of_nothing_but_na_follows_the_others(cells, step, tmp_path):
    parts = [{"x": cells, "y": ["a", "b"]}, {"x": ["NA", "n/a", None], "y": ["c"] * 3}][::step]
    assert_same_model(
        sharded_rows(write_parts(tmp_path, *parts)), tmp_path / "whole.csv", Options()
    )


def test_a_run_among_the_files_is_not_data(cli, misleading):
    arguments = "fit", misleading / "parts", "--target", "y", "--max-depth", 2
    assert cli(*arguments, "--out", misleading / "parts" / "run").out == cli(*arguments).out != ""


def test_a_column_in_folder_names_is_read(tmp_path):
    X, y = mixed_table(1, 500)
    pq.write_to_dataset(pa.table(X.assign(y=y)), tmp_path / "data", partition_cols=["narrow"])
    assert_same_model(sharded_rows(tmp_path / "data"), tmp_path / "data", Options())


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"x": np.arange(3000) / 7}, {"x": -np.arange(3000) / 7}, "'x' has more .* --max-bins"),
        ({"x": [1, 2]}, {"z": [1, 2]}, "different columns"),
        (
            {"x": np.arange(50) / 7},
            {"x": ["none", "some"]},
            "'x', in .*part-1.csv: 'some' is not a",
        ),
        ({"x": ["1 kg", "2 kg"]}, {"x": ["500 g"]}, "'x', in .*1.csv: '500 g' is not a number"),
        ({"x": ["10%", "20%"]}, {"x": [0.3]}, "'x', in .*1.csv: '0.3' is not a number"),
        ({"x": ["13/01/2024"]}, {"x": ["01/13/2024"]}, "'x', in .*csv: .* is not a date"),
    ],
)
def test_unusable_data_sets_are_refused_by_name(first, second, message, tmp_path):
    with pytest.raises(InputError, match=message):
        sharded_rows(write_parts(tmp_path, first | {"y": "a"}, second | {"y": "b"}))


@pytest.mark.parametrize("change", [{"c": ["a", "n"]}, {"y": [0, 2]}])
def test_a_code_outside_the_domain_never_reaches_a_kernel(tmp_path, change):
    part = {"c": ["a", "b"], "y": [0, 1]}
    pd.DataFrame(part).to_csv(tmp_path / "first.csv", index=False)
    pd.DataFrame(part | change).to_csv(tmp_path / "other.csv", index=False)
    domain = sharded_rows(tmp_path / "first.csv").domain
    with pytest.raises(InputError, match=r"other\.csv changed during the fit"):
        replace(sharded_rows(tmp_path / "other.csv").summary, domain=domain).encode(0)


def test_a_file_is_never_counted_twice(misleading):
    with pytest.raises(InputError, match="named twice"):
        sharded_rows(misleading / "part-*.csv", misleading / "part-1.csv")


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
    rows = sharded_rows(tmp_path)
    with sharded_rows(tmp_path) as same:
        fingerprint = str(same.fingerprint())
    write(1, part | change)
    with pytest.raises(InputError, match=rf"part-1\.{suffix} changed during the fit"):
        fit(rows, Options())
    with sharded_rows(tmp_path) as changed:
        assert str(changed.fingerprint()) != fingerprint  # so no checkpoint is resumed
