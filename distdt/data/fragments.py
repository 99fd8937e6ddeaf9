"""A data set of many files, as fragments that a worker can read one at a time."""

import glob
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType

from distdt.data.reading import Reading, ReadOptions
from distdt.data.reading.declared import declared_cells
from distdt.data.reading.files import PARQUET_SUFFIXES, parse_file, refuse_table_format
from distdt.data.reading.table import typed, wanted_names
from distdt.data.unpacking import explaining, read_unpacked
from distdt.errors import InputError
from distdt.locations import beside, missing, named_in_errors, resolve, shown

_FRAGMENT_ROWS = 2**19  # row groups are joined up to this


@dataclass(frozen=True)
class Fragment:
    """A file, or some row groups of a Parquet file."""

    location: str
    row_groups: tuple[int, ...] | None = None
    partition: tuple[tuple[str, pa.Scalar], ...] = ()  # the columns that its folders' names hold

    def read(self, options: ReadOptions, **wanted: Any) -> tuple[Reading, str]:
        """Also a checksum of the bytes that were read."""
        with named_in_errors(self.location), explaining(self.location):
            if self.row_groups is None:
                file = read_unpacked(self.location)
                names = wanted_names(wanted.get("target"), wanted.get("like"))
                cells, checksum = parse_file(file, options, names), file.checksum()
            else:
                table, checksum = self._read_row_groups()
                cells = declared_cells(table)
            return typed(cells, options, is_fragment=True, **wanted), checksum

    def _read_row_groups(self) -> tuple[pa.Table, str]:
        from distdt.data.reading.parquet import ChecksummedFile, read_parquet

        filesystem, path = resolve(self.location)
        with filesystem.open_input_file(path) as file:
            checked = ChecksummedFile(file)
            table = read_parquet(pa.PythonFile(checked, "r"), self.row_groups)
        for name, value in self.partition:
            if name not in table.column_names:
                table = table.append_column(name, pa.repeat(value, len(table)).dictionary_encode())
        return table, checked.checksum()


def is_data_set(locations: Sequence[str]) -> bool:
    """Whether these name more than one plain file."""
    if len(locations) > 1:
        return True
    filesystem, path = resolve(locations[0])
    kind = filesystem.get_file_info(path).type
    return kind == FileType.Directory or (kind == FileType.NotFound and glob.has_magic(path))


def fragments_of(locations: Sequence[str]) -> list[Fragment]:
    """Each location is a file, a folder or a glob, local or a URI. Fragments come in name order."""
    fragments: list[Fragment] = []
    seen: set[str] = set()
    checked: set[str] = set()
    for location in locations:
        filesystem, path = resolve(location)
        base, files = _files(filesystem, path)
        folder = posixpath.dirname(path)
        if base == path and len(locations) > 1 and folder not in checked:  # as a shell's * gives
            checked.add(folder)
            refuse_table_format(filesystem, folder, [])
        if not files:
            if filesystem.get_file_info(path).type == FileType.Directory:
                raise InputError(f"{shown(location)} is a folder with no data files in it.")
            raise missing(location)
        for file in files:
            place = beside(location, path, file.path)
            if place in seen:
                raise InputError(f"{shown(place)} is named twice, so its rows would count twice.")
            seen.add(place)
            if file.path.lower().endswith(PARQUET_SUFFIXES):
                fragments += _row_groups(filesystem, base, file.path, place)
            else:
                fragments.append(Fragment(place))
    return fragments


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
    refuse_table_format(filesystem, base, [file.path for file in files])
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


def _row_groups(filesystem: FileSystem, base: str, path: str, location: str) -> Iterator[Fragment]:
    import pyarrow.dataset as ds

    with explaining(location):
        dataset = ds.dataset(
            [path],
            filesystem=filesystem,
            format="parquet",
            partitioning="hive",
            partition_base_dir=base,
        )
        (fragment,) = dataset.get_fragments()
        groups = fragment.row_groups
    keys = ds.get_partition_keys(fragment.partition_expression)
    partition = tuple(
        (f.name, pa.scalar(keys[f.name], f.type)) for f in dataset.schema if f.name in keys
    )
    ids, n_rows = [], 0
    for group in groups:
        ids.append(group.id)
        n_rows += group.num_rows
        if n_rows >= _FRAGMENT_ROWS or group is groups[-1]:
            yield Fragment(location, tuple(ids), partition)
            ids, n_rows = [], 0
