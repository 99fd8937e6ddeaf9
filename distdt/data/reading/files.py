"""From a location to named cells, in the format that its suffix names."""

import posixpath
import re
from contextlib import suppress

from pyarrow.fs import FileSelector, FileSystem, FileType

from distdt.data.reading import limits
from distdt.data.reading.declared import declared_cells
from distdt.data.reading.delimited import read_delimited
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.sheet import Cells
from distdt.data.unpacking import Unpacked, explaining, read_unpacked
from distdt.errors import InputError
from distdt.locations import Location, resolve

PARQUET_SUFFIXES = (".parquet", ".pq")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OTHER_SUFFIXES = (".json", ".jsonl", ".xml", ".html", ".feather", ".arrow", ".pkl", ".tar")
# These keep deleted and replaced rows in their files. Each is known by a path below its folder.
_TABLE_FORMATS = {
    "Delta Lake": r"_delta_log/",
    "Iceberg": r"metadata/[^/]*\.metadata\.json",
    "Hudi": r"\.hoodie/",
    "Paimon": r"snapshot/snapshot-\d",
    "Hive ACID": r"(delete_)?delta_\d{7}_\d{7}",
    "Spark streaming": r"_spark_metadata/",
}
_MARKER_FOLDERS = ("_delta_log", "metadata", ".hoodie", "snapshot", "_spark_metadata")


def read_file(location: Location, options: ReadOptions, wanted: frozenset[str]) -> Cells:
    """`wanted` holds folded names that the header is expected to contain."""
    filesystem, path = resolve(location)
    with explaining(location):
        if path.lower().endswith(PARQUET_SUFFIXES):
            from distdt.data.reading.parquet import read_parquet

            with filesystem.open_input_file(path) as file:
                return declared_cells(read_parquet(file))
        return parse_file(read_unpacked(location), options, wanted)


def parse_file(file: Unpacked, options: ReadOptions, wanted: frozenset[str]) -> Cells:
    if file.suffix in _WORKBOOK_SUFFIXES:
        from distdt.data.reading.excel import read_excel

        return read_excel(file.data, options, wanted)
    if file.suffix in PARQUET_SUFFIXES:
        raise InputError(
            "Parquet is compressed already, and is not read from an archive. Unpack it."
        )
    if file.suffix in _OTHER_SUFFIXES:
        raise InputError(f"distdt reads CSV, Parquet, Excel and ARFF, but not {file.suffix} files.")
    limits.check_lines(file.data)
    if file.suffix == ".arff":
        from distdt.data.reading.arff import read_arff

        return read_arff(file.data, options)
    return read_delimited(file.data, options, wanted)


def refuse_table_format(filesystem: FileSystem, folder: str, paths: list[str]) -> None:
    """Refuse a folder, with these paths below it, that holds such a table or is part of one."""
    roots = [folder]
    while re.search(r"/([^/]*=[^/]*|data)$", roots[-1]):
        roots.append(posixpath.dirname(roots[-1]))
    markers = [f"{root}/{name}" for root in roots[bool(paths) :] for name in _MARKER_FOLDERS]
    with suppress(OSError):  # the user may have no right to look there
        for marker in filesystem.get_file_info(markers):
            if marker.type == FileType.Directory:
                paths = [
                    *paths,
                    *(f.path for f in filesystem.get_file_info(FileSelector(marker.path))),
                ]
    listing = "\n".join(paths)
    for name, pattern in _TABLE_FORMATS.items():
        if found := re.search(f"/{pattern}", listing):
            root = listing[: found.start()].rpartition("\n")[2]
            raise InputError(
                f"{root} is a {name} table, whose files also hold rows that are no longer, or not "
                "yet, part of it. Export the table as plain Parquet first."
            )
