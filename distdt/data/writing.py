"""Writing a result table as CSV or Parquet, batch by batch."""

import os
import secrets
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.fs import FileType, LocalFileSystem

from distdt.data.reading.files import PARQUET_SUFFIXES
from distdt.data.unpacking import ARROW_CODECS
from distdt.errors import InputError
from distdt.locations import Location, copy_file, resolve, shown

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
# What a spreadsheet would run. A signed number is safe, and stays as it is.
_FORMULA = r"^(?:\s*[-+=@]|[\t\r])"
_HARMLESS = r"^[-+](?:\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)?$"


def write_table(batches: Iterable[pa.Table], location: Location | None) -> None:
    """Write one or more tables of equal schema as one, in the format that the suffix names.

    Without a location, CSV goes to stdout. A failure leaves an earlier file as it was.
    """
    if location is None:
        sys.stdout.flush()
        _write_delimited(batches, sys.stdout.buffer, ",")
        sys.stdout.flush()
        return
    codec, separator = table_format(location)
    with replacing(location, codec) as sink:
        if separator is None:
            _write_parquet(batches, sink)
        else:
            _write_delimited(batches, sink, separator)


def table_format(location: Location) -> tuple[str | None, str | None]:
    """The codec and the separator that a file's name asks for. Parquet has neither."""
    name = PurePosixPath(os.fspath(location).partition("?")[0].lower())
    codec = ARROW_CODECS.get(name.suffix)
    separator = _SEPARATORS.get(name.with_suffix("").suffix if codec else name.suffix)
    if separator is None and name.suffix not in PARQUET_SUFFIXES:
        raise InputError(f"Cannot write {shown(location)}: end its name in .csv, .tsv or .parquet.")
    return codec, separator


@contextmanager
def replacing(location: Location, codec: str | None = None) -> Iterator[BinaryIO]:
    """A stream whose bytes take the place of the file only once they are all written."""
    filesystem, path = resolve(location)
    if filesystem.get_file_info(path).type not in (FileType.File, FileType.NotFound):
        raise InputError(f"Cannot write {shown(location)}: it is a folder or a device.")
    is_local = filesystem.type_name == "local"
    if is_local:
        path = Path(path).resolve().as_posix()  # through a link, and not over it
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    folder, _, name = path.rpartition("/")
    partial = f"{folder}/.{name}.{secrets.token_hex(4)}.partial"
    try:
        if is_local:
            with filesystem.open_output_stream(partial, codec) as sink:
                yield sink
            filesystem.move(partial, path)
            return
        # An object store would keep half a stream, and cannot rename a large object.
        filesystem.open_output_stream(partial, None).close()  # a refusal comes before the work
        with tempfile.TemporaryDirectory() as scratch:
            with LocalFileSystem().open_output_stream(f"{scratch}/draft", codec) as sink:
                yield sink
            copy_file(LocalFileSystem(), f"{scratch}/draft", filesystem, path)
    finally:
        with suppress(OSError):
            filesystem.delete_file(partial)


def _write_parquet(batches: Iterable[pa.Table], sink: BinaryIO) -> None:
    import pyarrow.parquet as pq

    batches = iter(batches)
    first = next(batches)
    with pq.ParquetWriter(sink, first.schema, write_page_checksum=True) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)


def _write_delimited(batches: Iterable[pa.Table], sink: BinaryIO, separator: str) -> None:
    """Arrow's own writer quotes every text or none; this one quotes only where it must."""
    for number, batch in enumerate(batches):
        if number == 0:
            names = _csv_text(pa.array(batch.column_names)).to_pylist()
            sink.write(f"{separator.join(names)}\n".encode())
        for part in batch.to_batches(max_chunksize=1 << 16):
            # A lone empty cell would make a blank line, which readers skip.
            blank = '""' if part.num_columns == 1 else ""
            cells = [_csv_text(column).fill_null(blank) for column in part.columns]
            lines = pc.binary_join_element_wise(*cells, separator)
            if len(lines):
                text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
                sink.write(text[0].as_buffer())
                sink.write(b"\n")


def _csv_text(column: pa.Array) -> pa.Array:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(pa.string())
    encoded = column.dictionary_encode()
    text = encoded.dictionary.cast(pa.string())
    is_live = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _HARMLESS)
    )
    text = pc.if_else(is_live, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    # A spreadsheet may part cells at any of these, whichever the file uses.
    needs_quotes = pc.match_substring_regex(text, r'^$|[",;\t\r\n]')
    return pc.if_else(needs_quotes, quoted, text).take(encoded.indices)
