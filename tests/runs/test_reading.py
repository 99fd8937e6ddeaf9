"""Runs come back as they were written, and damage never passes for data."""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distdt.data.schema import Schema
from distdt.errors import InputError
from distdt.runs import RunWriter, open_run
from distdt.runs.files import MAX_EMBEDDED_COLUMNS
from distdt.runs.manifest import digest
from distdt.tree.table import to_table
from tests.runs.examples import small_tree, write


def same(one, other):
    return to_table(one).equals(to_table(other), check_metadata=True)


def edit_manifest(folder, **changes):
    body = json.loads((folder / "run.json").read_text()) | changes
    del body["checksum"]
    (folder / "run.json").write_text(json.dumps(body | {"checksum": digest(body)}))


def test_a_run_comes_back_whole(location):
    options = {"depth": np.int64(3), "data": ["s3://key:se/cret@bucket/rows.csv"]}
    with RunWriter(location, kind="compare", options=options, fingerprint="f") as writer:
        for name in ("exact", "../a b/ü%"):
            writer.write_tree(small_tree(), name)
        writer.write_metrics([{"nodes": 3}, {"nodes": 5, "q_tree": 0.5}])
        writer.write_bytes("formula.cnf.gz", b"as it is")
        writer.details["bounds"] = [np.float32(0.5), float("inf")]

    run = open_run(location)
    assert (run.kind, run.fingerprint, run.details) == ("compare", "f", {"bounds": [0.5, None]})
    assert run.options == {"depth": 3, "data": ["s3://bucket/rows.csv"]}
    assert run.tree_names == ["exact", "../a b/ü%"]
    assert same(run.tree("../a b/ü%"), small_tree())
    assert run.metrics.to_pydict() == {"nodes": [3, 5], "q_tree": [None, 0.5]}
    assert run.bytes("formula.cnf.gz") == b"as it is"
    assert run.has("metrics")
    assert not run.has("tree")
    with pytest.raises(InputError, match="has 2 trees; choose one"):
        run.tree()
    with pytest.raises(InputError, match="no tree named 'qaoa'; it has 'exact'"):
        run.tree("qaoa")


def test_a_run_is_readable_and_checkable_without_distdt(tmp_path):
    write(tmp_path, "a")
    files = json.loads((tmp_path / "run.json").read_text())["files"]
    found = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")}
    assert found == {*files, "trees", "run.json"}
    for name, checksum in files.items():
        assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() == checksum
    nodes = pq.read_table(tmp_path / "tree.parquet", page_checksum_verification=True)
    assert nodes["feature"].to_pylist() == ["colour", None, None]


def test_a_wide_schema_has_a_file_of_its_own(tmp_path):
    tree, extra = small_tree(), MAX_EMBEDDED_COLUMNS
    names = ["colour", *map(str, range(extra))]
    categories = [tree.schema.values(0).to_pylist(), *[["0", "1"]] * extra]
    tree = replace(tree, schema=Schema.of(names, [1] * len(names), categories))
    with RunWriter(tmp_path, kind="identify") as writer:
        writer.write_tree(tree)
    assert pq.read_metadata(tmp_path / "tree.parquet").serialized_size < 20_000
    assert pq.read_table(tmp_path / "schema.parquet")["name"].equals(pa.chunked_array([names]))
    assert same(open_run(tmp_path).tree(), tree)


@pytest.mark.parametrize("name", ["tree.parquet", "metrics.parquet", "run.json"])
def test_any_flipped_bit_or_truncation_is_noticed(tmp_path, name):
    write(tmp_path, "a")
    whole = (tmp_path / name).read_bytes()
    random = np.random.default_rng(0)
    damaged = [whole[:length] for length in (0, 1, len(whole) // 2, len(whole) - 2)]
    for place in [*random.integers(len(whole), size=150), *range(-12, 0)]:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << random.integers(8)
        damaged.append(flipped)

    def read():
        run = open_run(tmp_path)
        return run.tree(), run.metrics

    for content in damaged:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match="damaged") as raised:
            read()
        assert name in str(raised.value)


def test_damage_to_one_file_leaves_the_others_readable(tmp_path):
    write(tmp_path, "a")
    (tmp_path / "metrics.parquet").unlink()
    run = open_run(tmp_path)
    with pytest.raises(InputError, match=r"metrics\.parquet is missing"):
        run.table("metrics")
    assert same(run.tree(), small_tree())


def test_a_newer_format_is_neither_read_nor_replaced(tmp_path):
    write(tmp_path, "a")
    edit_manifest(tmp_path, format_version=99, files="in another shape")
    for use in (open_run, lambda folder: write(folder, "b")):
        with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
            use(tmp_path)


def test_a_manifest_cannot_name_a_file_outside_its_folder(tmp_path):
    write(tmp_path / "run", "a")
    (tmp_path / "precious").touch()
    edit_manifest(tmp_path / "run", files={"../precious": ""})
    with pytest.raises(InputError, match="damaged"):
        write(tmp_path / "run", "b")
    assert (tmp_path / "precious").exists()


def test_what_is_not_a_finished_run_is_named_as_such(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        open_run(tmp_path / "absent")
    with pytest.raises(InputError, match="is not a run"):
        open_run(tmp_path)
    with RunWriter(tmp_path, kind="fit"), pytest.raises(InputError, match="unfinished"):
        open_run(tmp_path)
    with pytest.raises(InputError, match="is not a run"):
        open_run(tmp_path / "run.json")


def test_a_reader_never_mixes_two_runs(tmp_path):
    write(tmp_path, "a")
    run = open_run(tmp_path)
    write(tmp_path, "b")
    with pytest.raises(InputError, match="was replaced"):
        run.table("metrics")
