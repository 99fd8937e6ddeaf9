"""A data set of many files, as pieces that a worker can read one at a time."""

import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import quote, urlsplit

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType

from distdt.data.reading import Reading, ReadOptions, read_arrow, read_table
from distdt.data.reading.files import PARQUET_SUFFIXES
from distdt.errors import InputError
from distdt.locations import is_uri, missing, named_in_errors, resolve, shown

_PIECE_ROWS = 2**19  # row groups are joined up to this


@dataclass(frozen=True)
class Piece:
    """A file, or some row groups of a Parquet file."""

    location: str
    stamp: str  # changes when the file does
    fragment: Any = None
    schema: pa.Schema | None = None  # with the columns that the folder's name holds

    def read(self, options: ReadOptions, **wanted: Any) -> Reading:
        with named_in_errors(self.location):
            if self.fragment is None:
                return read_table(self.location, options, partial=True, **wanted)
            table = self.fragment.to_table(self.schema, use_threads=False, batch_size=2**31 - 1)
            return read_arrow(table, options, partial=True, **wanted)


def is_data_set(locations: Sequence[str]) -> bool:
    """Whether these name more than one plain file."""
    if len(locations) > 1:
        return True
    filesystem, path = resolve(locations[0])
    kind = filesystem.get_file_info(path).type
    return kind == FileType.Directory or (kind == FileType.NotFound and glob.has_magic(path))


def pieces_of(locations: Sequence[str]) -> list[Piece]:
    """Each location is a file, a folder or a glob, local or a URI. Pieces come in name order."""
    pieces: list[Piece] = []
    seen: set[str] = set()
    for location in locations:
        filesystem, path = resolve(location)
        base, files = _files(filesystem, path)
        if not files:
            if filesystem.get_file_info(path).type == FileType.Directory:
                raise InputError(f"{shown(location)} is a folder with no data files in it.")
            raise missing(location)
        for file in files:
            place = _uri_of(file.path, location) if is_uri(location) else file.path
            if place in seen:
                raise InputError(f"{shown(place)} is named twice, so its rows would count twice.")
            seen.add(place)
            stamp = f"{file.path} {file.size} {file.mtime_ns}"
            if file.path.lower().endswith(PARQUET_SUFFIXES):
                pieces += _row_groups(filesystem, base, file.path, Piece(place, stamp))
            else:
                pieces.append(Piece(place, stamp))
    return pieces


def _uri_of(path: str, like: str) -> str:
    """A file's URI, with the scheme, keys and query of the URI that it was found under."""
    uri = urlsplit(like)
    keys = uri.netloc[: uri.netloc.rfind("@") + 1]
    return f"{uri.scheme}://{keys}{quote(path)}{'?' if uri.query else ''}{uri.query}"


def _files(filesystem: FileSystem, path: str) -> tuple[str, list[FileInfo]]:
    """The folder that the search starts from, and the files found."""
    info = filesystem.get_file_info(path)
    if info.type == FileType.File:
        return path, [info]
    base, pattern = path, ["**"]
    if info.type == FileType.NotFound and glob.has_magic(path):
        base = re.split(r"[*?[]", path)[0].rpartition("/")[0]
        pattern = path[len(base) + 1 :].split("/")
    selector = FileSelector(base, allow_not_found=True, recursive=True)
    files = [file for file in filesystem.get_file_info(selector) if file.is_file]
    # A run that was stored beside its data is not more data.
    runs = tuple(f.path.removesuffix(f.base_name) for f in files if f.base_name == "run.json")
    runs = tuple(run for run in runs if run != f"{base}/")
    found = [
        file
        for file in files
        if _matches(file.path[len(base) + 1 :].split("/"), pattern)
        and not file.path.startswith(runs)
    ]
    # part-2 comes before part-10.
    return base, sorted(found, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.path))


def _matches(parts: list[str], pattern: list[str]) -> bool:
    """A matching folder stands for all that is in it, but for names like _SUCCESS and .crc."""
    if not pattern:
        return not any(part.startswith((".", "_")) for part in parts)
    if not parts or (parts[0].startswith((".", "_")) and parts[0][0] != pattern[0][0]):
        return False
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def _row_groups(filesystem: FileSystem, base: str, path: str, whole: Piece) -> Iterator[Piece]:
    import pyarrow.dataset as ds

    def opened(**options: Any) -> Any:
        return ds.dataset(
            [path],
            filesystem=filesystem,
            format=ds.ParquetFileFormat(page_checksum_verification=True, **options),
            partitioning=ds.HivePartitioning.discover(infer_dictionary=True),
            partition_base_dir=base,
        )

    try:
        # Read as dictionaries, text takes a fraction of the memory and time.
        text = [field.name for field in opened().schema if pa.types.is_string(field.type)]
        dataset = opened(dictionary_columns=text)
        (fragment,) = dataset.get_fragments()
        groups = fragment.row_groups
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {shown(whole.location)}: {error}") from None
    ids, n_rows = [], 0
    for group in groups:
        ids.append(group.id)
        n_rows += group.num_rows
        if n_rows >= _PIECE_ROWS or group is groups[-1]:
            part = fragment.subset(row_group_ids=ids)
            yield Piece(whole.location, f"{whole.stamp} {ids}", part, dataset.schema)
            ids, n_rows = [], 0
