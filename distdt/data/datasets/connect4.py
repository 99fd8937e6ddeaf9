"""Connect-4, the one data set of the paper that does not ship with distdt."""

import os
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path

import pyarrow as pa

from distdt.data.reading import Reading, ReadOptions, read_table
from distdt.data.writing import write_table
from distdt.errors import InputError

NAME = "connect-4"
COLUMNS = [*(f"{file}{rank}" for file in "abcdefg" for rank in range(1, 7)), "class"]
CLASS_COUNTS = {"win": 44_473, "loss": 16_635, "draw": 6_449}

_UCI_ID = 26
_WITH_HEADER, _HEADERLESS = "connect-4.csv.gz", "connect-4.data"


def find() -> Path | None:
    folder = os.environ.get("DISTDT_DATA")
    given = [Path(folder, name) for name in (_WITH_HEADER, _HEADERLESS)] if folder else []
    return next((path for path in [*given, _cached()] if path.is_file()), None)


def load() -> Reading:
    path = find()
    if path is None:
        raise InputError(
            "Connect-4 is not on this machine. Run `distdt reproduce --download`, or set "
            f"DISTDT_DATA to a folder that holds {_WITH_HEADER} or {_HEADERLESS}."
        )
    reading = read_table(path, ReadOptions(header=path.name != _HEADERLESS))
    return replace(reading, table=_checked(reading.table, str(path)), target="class", columns=[])


def download_connect4() -> Path:
    """Fetch Connect-4 from UCI into the user's cache, unless it is at hand, and say where it is."""
    if (path := find()) is not None:
        return path
    from ucimlrepo.fetch import DatasetNotFoundError, fetch_ucirepo

    try:
        frame = fetch_ucirepo(id=_UCI_ID).data.original
    except (OSError, HTTPException, ValueError, DatasetNotFoundError) as error:
        raise InputError(f"Cannot download Connect-4 from UCI: {error}") from None
    table = pa.Table.from_pandas(frame, preserve_index=False)
    write_table([_checked(table, "The download")], _cached())
    return _cached()


def _cached() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("distdt") / _WITH_HEADER


def _checked(table: pa.Table, source: str) -> pa.Table:
    counts = table.columns[-1].value_counts().to_pylist()
    found = {entry["values"]: entry["counts"] for entry in counts}
    if table.num_columns != len(COLUMNS) or found != CLASS_COUNTS:
        raise InputError(
            f"{source} is not UCI's Connect-4, which has {len(COLUMNS)} columns and the classes "
            f"{CLASS_COUNTS}. It has {table.num_columns} columns and {len(table):,} rows."
        )
    return table.rename_columns(COLUMNS)
