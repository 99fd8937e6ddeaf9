"""Damaged copies of our own samples give a result or an InputError, and nothing else.

DISTDT_FUZZ sets how many copies of each are tried.
"""

import gzip
import io
import lzma
import os
import random
import re
import zipfile
from contextlib import suppress
from datetime import date, time

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distdt import InputError
from distdt.cart.options import Options
from distdt.data.reading import ReadOptions, read_cells, read_table
from distdt.data.schema import Kind, Schema
from distdt.fit import rows_of_reading
from distdt.hardness import Formula, to_3sat5
from tests.conftest import CASES, ROOT

ROUNDS = int(os.environ.get("DISTDT_FUZZ", 40))
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'%(),-./:;=?\\{|}09eE\xff"),
    *(b"9" * 30, b"1e999", b"inf", b"NaN", b"NA", b"y", b"Total", b"Response", b"@data"),
    b"0" * 5000,
    *(b"2024-02-30", b"0000-01-01", b"9999-12-31 23:59-23:59", b"24:00", b"Q5 2024"),
    *(b"$1k", b"1e5M"),
    *(text.encode() for text in ("\ufeff", "\N{MINUS SIGN}", "٣", "²", "€", "\u2028", "ſ")),
]  # fmt: skip
OPTIONS = [
    *({}, {}, {}, {"header": False}, {"header": True}, {"header_rows": 3}, {"decimal": ","}),
    *(
        {"separator": " "},
        {"categorical": ("all",)},
        {"numeric": ("x",)},
        {"missing": ("x=1", "a")},
    ),
    *({"date_format": it} for it in ("%d/%m/%y", "%Y%m%d", "%", "%G-W%V", "%H:%M:%S.%f%z")),
    *({"encoding": it} for it in ("utf-16", "cp1252", "unicode_escape", "hex")),
    {"first_year": 9000},
]
TEXT = """x,money,at,when,month,y
1.5,"$1,200.50",8:00 PM,2024-01-31T08:00:00+02:00,Mar-24,a
2,$3.5M,9:15 am,2024-02-01T09:00:00Z,Apr-24,b
"""
ARFF = """@relation r
@attribute x real
@attribute when date "yyyy-MM-dd"
@attribute s string
@attribute y {a,'b c'}
@data
1,2024-01-01,'u',a,{2}
{0 2, 3 'b c'}
"""


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def workbook_parts():
    workbook = openpyxl.Workbook()
    for row in ["x", "day", "at", "y"], [1, date(2024, 1, 2), time(8), "a"], [None, 2, 3, "b"]:
        workbook.active.append(row)
    workbook.active.merge_cells("A2:A3")
    workbook.save(content := io.BytesIO())
    archive = zipfile.ZipFile(content)
    return {name: archive.read(name) for name in archive.namelist() if "docProps" not in name}


def parquet():
    table = pa.table({"x": [1.5, 2], "day": [date(2024, 1, 2)] * 2, "y": ["a", "b"]})
    pq.write_table(table, content := io.BytesIO(), store_schema=False, compression=None)
    return content.getvalue()


SAMPLES = {
    **{path.name: path.read_bytes() for path in sorted(CASES.glob("*.*[vf]"))},
    "t.csv": TEXT.encode(),
    "t.arff": ARFF.encode(),
    "t.csv.gz": gzip.compress(TEXT.encode(), mtime=0),
    "t.csv.xz": lzma.compress(TEXT.encode()),
    "t.zip": zipped({"t.csv": TEXT}),
    "t.xlsx": zipped(workbook_parts()),
    "t.parquet": parquet(),
}


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        if rng.random() < 0.4 and (cells := list(re.finditer(rb'[^,\s<>"]+', data))):
            start, stop = rng.choice(cells).span()
        else:
            start = rng.randrange(len(data) + 1)
            stop = start + rng.choice([0, 0, 1, 1, 4, 40, len(data)])
        filling = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), data[start:stop] * 2])
        data = data[:start] + filling + data[stop:]
    return data


def read_in_every_way(path, options):
    with suppress(InputError):
        read_cells(path, options)
    with suppress(InputError):
        reading = read_table(path, options, target="y")
        assert all(isinstance(column.detail, str) for column in reading.columns)
        schema = rows_of_reading(reading, Options()).domain.schema
        read_table(path, options, like=schema, target="y", labels=pa.array(["a", "1"]))
    for kind in Kind:
        with suppress(InputError):
            read_table(path, options, like=Schema.of(["x", "when"], [kind] * 2, [["1"]] * 2))


@pytest.mark.parametrize("name", SAMPLES)
def test_tables(name, tmp_path):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        (tmp_path / name).write_bytes(damaged(SAMPLES[name], rng))
        read_in_every_way(tmp_path / name, ReadOptions(**rng.choice(OPTIONS)))


def test_the_parts_of_a_workbook(tmp_path):
    rng, parts = random.Random(0), workbook_parts()
    for _ in range(3 * ROUNDS):
        name = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 6])
        (tmp_path / "t.xlsx").write_bytes(zipped(parts | {name: damaged(parts[name], rng)}))
        read_in_every_way(tmp_path / "t.xlsx", ReadOptions())


def test_formulas():
    rng, sample = random.Random(0), (ROOT / "tests/hardness/data/sat3.cnf").read_bytes()
    n_read = 0
    for _ in range(20 * ROUNDS):
        with suppress(InputError):
            formula = Formula.parse(damaged(sample, rng))
            assert Formula.parse(formula.to_dimacs()).to_dimacs() == formula.to_dimacs()
            n_read += 1
            to_3sat5(formula)
    assert n_read
