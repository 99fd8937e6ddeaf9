"""Parquet: a file, or some of its row groups."""

import io
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from distdt.data.reading.declared import is_text

# Spark's and Hive's INT96 times overflow in nanoseconds, which is Arrow's default.
_OPTIONS = {"coerce_int96_timestamp_unit": "us", "page_checksum_verification": True}


def read_parquet(file: Any, row_groups: Sequence[int] | None = None) -> pa.Table:
    """From an open file. Row groups are read on this thread, beside others that workers read."""
    metadata = pq.read_metadata(file)
    text = _text_columns(metadata.schema.to_arrow_schema())
    reader = pq.ParquetFile(file, metadata=metadata, read_dictionary=text, **_OPTIONS)
    if row_groups is None:
        return _validated(reader.read())
    return _validated(reader.read_row_groups(row_groups, use_threads=False))


def _validated(table: pa.Table) -> pa.Table:
    """A damaged page can hold codes past its dictionary's end, and Arrow hands them on."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        for chunk in column.chunks if pa.types.is_dictionary(column.type) else ():
            chunk.dictionary.validate(full=True)
            least, greatest = (bound.as_py() or 0 for bound in pc.min_max(chunk.indices).values())
            if len(chunk) > chunk.null_count and not 0 <= least <= greatest < len(chunk.dictionary):
                raise pa.ArrowInvalid(f"column {name!r} is damaged")
    return table


def _text_columns(fields: pa.Schema) -> list[str]:
    """Text is several times quicker to read as the dictionaries that it is stored in."""
    return [field.name for field in fields if is_text(field.type)]


class ChecksummedFile(io.RawIOBase):
    """A file with a checksum of the very bytes that were read from it, in whatever order."""

    def __init__(self, file: pa.NativeFile) -> None:
        self._file = file
        self._digests: set[bytes] = set()

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def read(self, size: int = -1) -> bytes:
        start, data = self.tell(), self._file.read(None if size < 0 else size)
        self._digests.add(start.to_bytes(8) + sha256(data).digest())
        return data

    def checksum(self) -> str:
        return sha256(b"".join(sorted(self._digests))).hexdigest()
