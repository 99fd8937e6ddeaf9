"""A data set of many files, as fragments that a worker can read one at a time."""

import glob
import posixpath
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType

from distdt.data.reading import declared
from distdt.data.reading.files import PARQUET_SUFFIXES, parse_file, refuse_table_format
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.sheet import Cells
from distdt.data.unpacking import explaining, read_unpacked
from distdt.errors import InputError
from distdt.locations import beside, missing, named_in_errors, resolve, shown

_FRAGMENT_ROWS = 2**19  # row groups are joined up to this
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Fragment:
    """A file, or some row groups of a Parquet file."""

    location: str
    partition: tuple[tuple[str, str], ...] = ()  # the columns that its folders' names hold, as text
    row_groups: tuple[int, ...] | None = None

    def cells(self, options: ReadOptions, wanted: frozenset[str]) -> tuple[Cells, str]:
        """Also a checksum of the bytes that were read."""
        with explaining(self.location):
            if self.row_groups is None:
                file = read_unpacked(self.location)
                cells, checksum = parse_file(file, options, wanted), file.checksum()
            else:
                from distdt.data.reading.parquet import ChecksummedFile, read_parquet

                filesystem, path = resolve(self.location)
                with filesystem.open_input_file(path) as stream:
                    checked = ChecksummedFile(stream)
                    table = read_parquet(pa.PythonFile(checked, "r"), self.row_groups)
                cells, checksum = declared.declared_cells(table), checked.checksum()
        for name, value in self.partition:
            if name not in cells.table.column_names:
                cells.table = cells.table.append_column(name, pa.repeat(value, len(cells.table)))
        return cells, checksum


def joined_cells(fragments: list[Fragment], options: ReadOptions, wanted: frozenset[str]) -> Cells:
    """As one table. A column is text unless every fragment declares one type for it."""

    def read(fragment: Fragment) -> Cells:
        with named_in_errors(fragment.location):
            return fragment.cells(options, wanted)[0]

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        pairs = list(zip(fragments, pool.map(read, fragments), strict=True))
    pairs = [pair for pair in pairs if len(pair[1].table)] or pairs[:1]
    if len(pairs) < 2:
        return pairs[0][1] if pairs else Cells(pa.table({}))
    parts, names = [cells for _, cells in pairs], pairs[0][1].table.column_names
    for fragment, cells in pairs:
        check_same_columns(pairs[0][0], names, fragment, cells.table.column_names)
    types = {}
    for name in frozenset.intersection(*(cells.declared for cells in parts)):
        columns = [cells.table[name] for cells in parts]
        found = {it.type for it in columns if it.null_count < len(it)} or {pa.string()}
        if len(common := found if len(found) == 1 else set(map(declared.common_type, found))) == 1:
            (types[name],) = common
    tables = [declared.as_text(cells, set(names) - set(types), options).table for cells in parts]
    joined = {
        name: pa.chunked_array([_as_type(it[name], types.get(name, pa.string())) for it in tables])
        for name in names
    }
    marks, weights = {cells.decimal for cells in parts}, None
    if any(cells.weights is not None for cells in parts):
        weights = pa.concat_arrays([it.weights or pa.repeat(1.0, len(it.table)) for it in parts])
    notes = list(dict.fromkeys(note for cells in parts for note in cells.notes))
    whole = Cells(pa.table(joined), notes, frozenset(types), weights=weights)
    return replace(whole, decimal=marks.pop() if len(marks) == 1 else None)


def _as_type(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array:
    if column.null_count == len(column):
        return pa.nulls(len(column), kind)
    return column.cast(kind, safe=False).combine_chunks()


def check_same_columns(
    first: Fragment, names: Sequence[str], other: Fragment, others: Sequence[str]
) -> None:
    if odd := set(names) ^ set(others):
        raise InputError(
            f"{shown(other.location)} and {shown(first.location)} have different columns: only "
            f"one has {min(odd)!r}."
        )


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
            folders = (part.partition("=") for part in file.path[len(base) :].split("/")[:-1])
            values = {unquote(name): unquote(value) for name, is_pair, value in folders if is_pair}
            partition = [(n, "" if it == _NULL_PARTITION else it) for n, it in values.items()]
            fragment = Fragment(place, tuple(partition))
            if file.size == 0 and (len(files) > 1 or len(locations) > 1):
                continue  # as a job leaves for a part with no rows
            if file.path.lower().endswith(PARQUET_SUFFIXES):
                fragments += _row_groups(filesystem, file.path, fragment)
            else:
                fragments.append(fragment)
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


def _row_groups(filesystem: FileSystem, path: str, file: Fragment) -> Iterator[Fragment]:
    import pyarrow.parquet as pq

    with explaining(file.location), filesystem.open_input_file(path) as stream:
        metadata = pq.read_metadata(stream)
    first = n_rows = 0
    for group in range(metadata.num_row_groups):
        n_rows += metadata.row_group(group).num_rows
        if n_rows >= _FRAGMENT_ROWS or group + 1 == metadata.num_row_groups:
            yield replace(file, row_groups=tuple(range(first, group + 1)))
            first, n_rows = group + 1, 0
