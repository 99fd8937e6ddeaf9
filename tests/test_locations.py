import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from distdt import InputError
from distdt.data.writing import write_table
from distdt.locations import beside, resolve, shown
from distdt.runs import RunWriter, folder, open_run


@pytest.mark.parametrize(
    ("location", "path", "other", "expected"),
    [
        ("hdfs://host:8020/rows/", "/rows", "/rows/a b.csv", "hdfs://host:8020/rows/a%20b.csv"),
        ("hdfs://host:8020/*.csv", "/*.csv", "/1.csv", "hdfs://host:8020/1.csv"),
        (
            "abfss://box@account.dfs.example/rows/*/x?sig=s", "box/rows/*/x", "box/rows/1/x/2.csv",
            "abfss://box@account.dfs.example/rows/1/x/2.csv?sig=s",
        ),
        ("s3://key:secret@bucket?region=r", "bucket", "bucket/1.csv", "s3://key:secret@bucket/1.csv?region=r"),
        ("s3://bucket/1.csv", "bucket/1.csv", "bucket/1.csv", "s3://bucket/1.csv"),
        ("file:///rows", "/rows", "/rows/1.csv", "file:///rows/1.csv"),
    ],
)  # fmt: skip
def test_a_shard_keeps_the_authority_and_query_of_its_folder(location, path, other, expected):
    assert beside(location, path, other) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("abfss://box@account/run?sv=1&sig=SECRET", "abfss://box@account/run"),
        ("s3://k:SE/CRET@b/run?region=r&session_token=SECRET", "s3://b/run?region=r"),
        ("Cannot get 'https://h/p?X-Amz-Signature=SECRET': 403", "Cannot get 'https://h/p': 403"),
        ("hdfs://host:8020/a@b", "hdfs://host:8020/a@b"),
        ("Why? sig=1", "Why? sig=1"),
    ],
)
def test_secrets_are_hidden_and_nothing_else(text, expected):
    assert shown(text) == expected


def test_a_token_reaches_no_message_and_no_run(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,b\n")
    data, run = (f"{(tmp_path / name).as_uri()}?sig=SECRET" for name in ("t.csv", "run"))
    results = [cli("fit", data, "--target", "y", "--out", run) for _ in range(2)]
    assert [result.status for result in results] == [0, 2]
    assert "SECRET" not in f"{results}{(tmp_path / 'run/run.json').read_text()}"


class Store(fs.SubTreeFileSystem):
    """A store that cannot rename, as S3 cannot past 5 GiB."""

    def move(self, source, target):
        raise NotImplementedError("no renaming")


def test_an_output_is_written_to_its_final_key(s3, monkeypatch):
    filesystem, path = resolve(s3("out/predictions.parquet"))
    monkeypatch.setattr(
        "distdt.data.writing.resolve", lambda _: (Store("bucket", filesystem), path[7:])
    )
    table = pa.table({"prediction": ["a"]})

    def failing():
        yield table
        raise KeyboardInterrupt

    write_table([table, table], "s3://bucket/out/predictions.parquet")
    with pytest.raises(KeyboardInterrupt):
        write_table(failing(), "s3://bucket/out/predictions.parquet")
    assert [it.path for it in filesystem.get_file_info(fs.FileSelector("bucket/out"))] == [path]
    assert len(pq.read_table(path, filesystem=filesystem)) == 2


def test_a_store_that_cannot_take_a_run_is_refused_before_the_work(s3, monkeypatch):
    filesystem, _ = resolve(s3(""))
    monkeypatch.setattr(folder, "resolve", lambda _: (Store("bucket", filesystem), "unmovable"))
    with pytest.raises(InputError, match="no renaming"), RunWriter("s3://bucket/x", kind="fit"):
        pytest.fail("the work began")
    monkeypatch.setattr(folder, "_LARGEST_COPY", -1)  # then every file is too large to rename
    with RunWriter("s3://bucket/x", kind="fit") as writer:
        writer.write_metrics([{"n": 1}])
    assert open_run("s3://bucket/x").metrics.to_pylist() == [{"n": 1}]
