import gzip
import io
import lzma
import random

import openpyxl
import pytest

from distdt import InputError
from distdt.data import unpacking
from distdt.data.reading import limits
from tests.data.reading.test_layout import zipped


@pytest.mark.parametrize("row", [0, 200])
def test_a_cell(read, row):
    lines = [f"{'x' * (limits.CELL_BYTES + 1) if n == row else 'u'},a" for n in range(201)]
    with pytest.raises(InputError, match="a cell of over 16 MiB"):
        read("\n".join(["text,y", *lines]))


def test_lines_agree_with_a_plain_count(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 10)
    rng = random.Random(0)
    for _ in range(2000):
        data = bytes(rng.choices(b"x\n\r", [14, 1, 1], k=rng.randrange(60)))
        try:
            limits.check_lines(data)
        except InputError:
            assert max(map(len, data.splitlines())) > 10
        else:
            assert max(map(len, data.splitlines()), default=0) <= 10


@pytest.mark.parametrize(
    ("suffix", "pack"), [("gz", gzip.compress), ("xz", lzma.compress), ("zip", zipped)]
)
def test_an_unpacked_file(read, suffix, pack, monkeypatch):
    monkeypatch.setattr(unpacking, "_UNPACKED_BYTES", 2**16)
    content = b"x,y\n" + b"1,a\n" * 2**16
    with pytest.raises(InputError, match="unpack it first"):
        read(pack(content), name=f"t.csv.{suffix}")
    assert len(read(content).table) == 2**16


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576", "XFD300"])
def test_a_sheets_extent(read, cell):
    workbook = openpyxl.Workbook()
    for row in ["x", "y"], [1, "a"]:
        workbook.active.append(row)
    workbook.create_sheet("Other")[cell] = " "
    workbook["Other"]["A1"] = "y"
    workbook.active[cell].number_format = "0.0"  # a cell that has only a style does no harm
    workbook.save(content := io.BytesIO())
    assert len(read(content.getvalue(), name="t.xlsx").table) == 1
    with pytest.raises(InputError, match="nearly all empty"):
        read(content.getvalue(), name="t.xlsx", sheet="Other")


def test_columns(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    with pytest.raises(InputError, match="3 columns, and the limit is 2"):
        read("a,b,y\n1,2,p\n")
