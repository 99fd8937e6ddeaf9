import csv
import gzip
import io
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distdt.data.writing import write_table
from distdt.errors import InputError

TABLE = pa.table({"label": ["a", 'b,"c"\nd', None, "é"], "p": [0.25, 1e-20, None, -1.0]})


@pytest.mark.parametrize(
    ("name", "separator"), [("o.csv", ","), ("o.TSV", "\t"), ("o.csv.gz", ",")]
)
def test_batches_make_one_text_file(tmp_path, name, separator):
    write_table([TABLE[:0], TABLE[:1], TABLE[1:]], tmp_path / "new" / name)
    content = (tmp_path / "new" / name).read_bytes()
    text = (gzip.decompress(content) if name.endswith("gz") else content).decode()
    assert list(csv.reader(io.StringIO(text), delimiter=separator)) == [
        ["label", "p"], ["a", "0.25"], ['b,"c"\nd', "1e-20"], ["", ""], ["é", "-1"]
    ]  # fmt: skip


def test_batches_make_one_parquet_file(tmp_path):
    write_table([TABLE[:1], TABLE[1:]], tmp_path / "o.parquet")
    assert pq.read_table(tmp_path / "o.parquet").equals(TABLE)


def test_no_cell_is_a_live_formula(capfd):
    cells = ["=1+1", "+A1", "-2+3", "@x", " =1", "\tx", "-1", "+", "<=50K", "a;=1", None]
    write_table([pa.table({"=name": pa.array(cells).dictionary_encode()})], None)
    assert capfd.readouterr().out.splitlines() == [
        "'=name", "'=1+1", "'+A1", "'-2+3", "'@x", "' =1", '"\'\tx"', "-1", "+", "<=50K",
        '"a;=1"', '""',
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["o.csv", "o.parquet"])
def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path, name):
    def batches():
        yield TABLE
        raise KeyboardInterrupt

    (tmp_path / name).write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_table(batches(), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.tsv or \.parquet"):
        write_table([TABLE], tmp_path / "o.xlsx")


def test_only_a_file_is_replaced_and_a_link_to_it_stays(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    with pytest.raises(InputError, match="a folder or a device"):
        write_table([TABLE], tmp_path / "pipe.csv")
    (tmp_path / "link.parquet").symlink_to("file.parquet")
    write_table([TABLE], tmp_path / "link.parquet")
    assert pq.read_table(tmp_path / "file.parquet").equals(TABLE)
