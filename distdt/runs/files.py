"""The names of a run's files, and tables and trees as the bytes of those files."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.parquet as pq

from distdt.data.schema import Schema
from distdt.runs.manifest import plain
from distdt.tree import Tree
from distdt.tree.parsing import DamagedTreeError, from_table
from distdt.tree.table import DENSE_CELLS, to_tables

# A wider schema gets a file of its own: Parquet metadata is parsed whole, and is not compressed.
MAX_EMBEDDED_COLUMNS = 10_000

# Columns of a tree's table that follow from the rest.
_FOR_OTHER_READERS = ("node", "depth", "feature", "categories", "label", "default_child")
_BYTES_WORTH_THREADS = 2**18

_DESCRIPTION_KEY = b"distdt.model"
_SUFFIX = ".parquet"
_TREES = "trees/"
_UNSAFE = re.compile(r'[%/\\:*?"<>|\x00-\x1f]')  # in a file name on some system


def table_file(name: str) -> str:
    return name if name.endswith(_SUFFIX) else name + _SUFFIX


def tree_file(name: str | None) -> str:
    return "tree.parquet" if name is None else f"{_TREES}{_escaped(name)}{_SUFFIX}"


def schema_file(name: str | None) -> str:
    return "schema.parquet" if name is None else f"schemas/{_escaped(name)}{_SUFFIX}"


def tree_names(files: Iterable[str]) -> list[str]:
    stems = (file[len(_TREES) : -len(_SUFFIX)] for file in files if file.startswith(_TREES))
    return [unquote(stem) for stem in stems]


def _escaped(name: str) -> str:
    return _UNSAFE.sub(lambda match: quote(match[0], safe=""), name)


def table_bytes(table: pa.Table, more: Iterable[pa.Table] = ()) -> bytes:
    """The rows of `more` follow those of `table`."""
    sink = pa.BufferOutputStream()
    # A dictionary pays for repeated text, and only costs time on node numbers and scores.
    text = [field.name for field in table.schema if pa.types.is_string(field.type)]
    options = {"use_dictionary": text, "write_statistics": False, "write_page_checksum": True}
    with pq.ParquetWriter(sink, table.schema, compression="zstd", **options) as writer:
        for part in chain([table], more):
            writer.write_table(part)
    return bytes(sink.getvalue())


def table_from_bytes(content: bytes, columns: list[str] | None = None) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(content))
    return file.read(columns, use_threads=len(content) > _BYTES_WORTH_THREADS)


def table_from_rows(rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    """A column for every key in any row, null where a row lacks it."""
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: [row.get(name) for row in rows] for name in names})


def tree_files(tree: Tree, name: str | None = None, description: Any = None) -> dict[str, bytes]:
    """The content of each file that stores a tree."""
    embed = len(tree.schema) <= MAX_EMBEDDED_COLUMNS
    if tree.counts and tree.counts.counts.min(initial=1) < 1:
        raise RuntimeError("The tree has a negative count, which is a fault in distdt.")
    parts = to_tables(tree, embed_schema=embed)
    first = next(parts)
    if description is not None:
        more = {_DESCRIPTION_KEY: json.dumps(plain(description))}
        first = first.replace_schema_metadata(first.schema.metadata | more)
    files = {tree_file(name): table_bytes(first, parts)}
    if not embed:
        files[schema_file(name)] = table_bytes(tree.schema.to_table())
    return files


def description_of(content: bytes) -> Any:
    """The one that a tree's file was stored with."""
    metadata = pq.read_metadata(pa.BufferReader(content)).metadata
    return json.loads(metadata.get(_DESCRIPTION_KEY, "null"))


def tree_from_files(read: Callable[[str], bytes | None], name: str | None = None) -> Tree:
    """The inverse of `tree_files`. `read` gives a file's content, or None if there is none."""
    nodes, columns = read(tree_file(name)), read(schema_file(name))
    assert nodes is not None
    try:
        schema = None if columns is None else Schema.from_table(table_from_bytes(columns))
        metadata = pq.read_metadata(pa.BufferReader(nodes))
        text = [name for name in metadata.schema.names if name == "solver"]
        file = pq.ParquetFile(pa.BufferReader(nodes), metadata=metadata, read_dictionary=text)
        names = [name for name in file.schema_arrow.names if name not in _FOR_OTHER_READERS]
        class_counts = None
        if file.metadata.row_group(0).column(_leaf_of(file)).num_values > DENSE_CELLS // 2:
            names.remove("class_counts")
            class_counts = _class_counts(file)
        table = file.read(names, use_threads=len(nodes) > _BYTES_WORTH_THREADS)
    except (pa.ArrowException, OSError, LookupError, ValueError) as error:
        raise DamagedTreeError(f"is malformed ({error})") from None
    return from_table(table, schema, class_counts)


def _leaf_of(file: pq.ParquetFile) -> int:
    return file.schema_arrow.names.index("class_counts")


def _class_counts(file: pq.ParquetFile) -> Iterator[pa.Array]:
    """A few nodes at a time, since the column can be far larger than all the rest."""
    group = file.metadata.row_group(0)
    span = DENSE_CELLS * group.num_rows // group.column(_leaf_of(file)).num_values
    for batch in file.iter_batches(max(span, 1), columns=["class_counts"]):
        yield batch.column(0)
