"""From a location to named cells: opening, unpacking, and choosing the format by suffix."""

import io
import lzma
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa
from pyarrow.fs import FileSystem, FileType

from distdt.data.reading.declared import declared_cells, is_text
from distdt.data.reading.delimited import read_delimited
from distdt.data.reading.layout import Cells
from distdt.data.reading.options import ReadOptions
from distdt.errors import InputError
from distdt.locations import Location, missing, resolve, shown

PARQUET_SUFFIXES = (".parquet", ".pq")
ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OTHER_SUFFIXES = (".json", ".jsonl", ".xml", ".html", ".feather", ".arrow", ".pkl", ".tar")
_UNREADABLE = (OSError, pa.ArrowException, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def read_file(location: Location, options: ReadOptions, wanted: frozenset[str]) -> Cells:
    """`wanted` holds folded names that the header is expected to contain."""
    filesystem, path = resolve(location)
    name = PurePosixPath(path.lower())
    try:
        if name.suffix in PARQUET_SUFFIXES or _is_folder(filesystem, path):
            return _read_parquet(filesystem, path)
        with filesystem.open_input_stream(path, ARROW_CODECS.get(name.suffix)) as stream:
            data, suffix = _unpack(stream.read(), name)
        if suffix in _WORKBOOK_SUFFIXES:
            from distdt.data.reading.excel import read_excel

            return read_excel(data, options, wanted)
        if suffix == ".arff":
            from distdt.data.reading.arff import read_arff

            return read_arff(data, options)
        if suffix in _OTHER_SUFFIXES:
            raise InputError(f"distdt reads CSV, Parquet, Excel and ARFF, but not {suffix} files.")
        return read_delimited(data, options, wanted)
    except FileNotFoundError:
        raise missing(location) from None
    except _UNREADABLE as error:
        raise InputError(f"Cannot read {shown(location)}: {error}") from None


def _is_folder(filesystem: FileSystem, path: str) -> bool:
    return filesystem.get_file_info(path).type == FileType.Directory


def _unpack(data: bytes, name: PurePosixPath) -> tuple[bytes, str]:
    """The bytes inside any archive that Arrow has not opened already, and their suffix."""
    if name.suffix == ".zip":
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = [m for m in archive.namelist() if not (m.endswith("/") or "__MACOSX" in m)]
        if len(members) != 1:
            raise InputError(f"The archive holds {len(members)} files, not one. Unpack it first.")
        return archive.read(members[0]), PurePosixPath(members[0].lower()).suffix
    if name.suffix == ".xz":
        return lzma.decompress(data), name.with_suffix("").suffix
    return data, (name.with_suffix("") if name.suffix in ARROW_CODECS else name).suffix


def _read_parquet(filesystem: FileSystem, path: str) -> Cells:
    import pyarrow.parquet as pq

    if _is_folder(filesystem, path):
        fields = pq.ParquetDataset(path, filesystem).schema
        if not fields:
            raise InputError(f"{path} is a folder with no Parquet files in it.")
        table = pq.read_table(path, filesystem=filesystem, **_parquet_options(fields))
    else:
        with filesystem.open_input_file(path) as file:
            metadata = pq.read_metadata(file)
            options = _parquet_options(metadata.schema.to_arrow_schema())
            table = pq.ParquetFile(file, metadata=metadata, **options).read()
    return declared_cells(table)


def _parquet_options(fields: pa.Schema) -> dict[str, Any]:
    """Text is several times quicker to read as the dictionaries that it is stored in."""
    text = [field.name for field in fields if is_text(field.type)]
    return {"read_dictionary": text, "page_checksum_verification": True}
