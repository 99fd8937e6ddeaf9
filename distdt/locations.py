"""Where files are: local paths and URIs, and what they mean inside a Ray job."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePath, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import quote

from distdt.errors import InputError, is_machine_fault

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

Location = str | os.PathLike[str]

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_CREDENTIALS = re.compile(r"(?<=://)[^/@:\s]*:(?!\d{1,5}/)[^@\s]*@")  # a port is none
_QUERY = re.compile(r"(://[^\s?]*)\?([^\s'\"]*)")
# Any other part of a query may be a token, as in Azure's ?sig=.
_PUBLIC_SETTINGS = (
    "region", "scheme", "endpoint_override", "allow_bucket_creation", "allow_bucket_deletion",
    "location", "project_id", "user", "replication", "blob_storage_authority",
    "dfs_storage_authority", "credential_kind", "enable_tls",
)  # fmt: skip


def is_uri(location: Location) -> bool:
    return _SCHEME.match(os.fspath(location)) is not None


def resolve(location: Location) -> tuple[FileSystem, str]:
    """The file system that holds a local path or URI, and the absolute path within it."""
    import pyarrow as pa
    from pyarrow import fs

    text = os.fspath(location)
    if not text:
        raise InputError("The path is empty.")
    if not is_uri(text):
        return fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(text))
    try:
        filesystem, path = fs.FileSystem.from_uri(text)
    except (pa.ArrowException, OSError, ImportError, ValueError) as error:
        raise InputError(f"Cannot open {shown(text)}: {shown(str(error))}") from None
    return filesystem, path.rstrip("/")


def beside(location: Location, path: str, other: str) -> str:
    """The location of another path in the file system where `location` resolves to `path`."""
    if not is_uri(location):
        return other
    # Stores differ in whether the authority is part of the path, so only the end is replaced.
    address, mark, query = os.fspath(location).partition("?")
    common = posixpath.commonpath([path, other])
    n_dropped = len(PurePosixPath(path).relative_to(common).parts)
    root = address.rstrip("/").rsplit("/", n_dropped)[0]
    return f"{root}{quote(other[len(common.rstrip('/')) :])}{mark}{query}"


def copy_file(source: FileSystem, source_path: str, target: FileSystem, target_path: str) -> None:
    """Of any size. It runs outside Python, so Ctrl-C cannot leave half an object behind."""
    from pyarrow.fs import copy_files

    copy_files(source_path, target_path, source_filesystem=source, destination_filesystem=target)


def shown(location: Location) -> str:
    """A location, or a message with locations in it, without their keys and tokens."""

    def public(uri: re.Match[str]) -> str:
        kept = [part for part in uri[2].split("&") if part.partition("=")[0] in _PUBLIC_SETTINGS]
        return f"{uri[1]}?{'&'.join(kept)}" if kept else uri[1]

    return _QUERY.sub(public, _CREDENTIALS.sub("", os.fspath(location)))


def stem(location: Location) -> str:
    """What an input is called in tables of results."""
    return PurePath(shown(location).partition("?")[0]).name.partition(".")[0]


def inside_ray_job() -> bool:
    """Whether this process is the driver of a `ray job submit`."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def ray_job_id() -> str | None:
    """The name that `ray job` knows this job by."""
    config = json.loads(os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR") or "{}")
    return config.get("metadata", {}).get("job_submission_id")


def _is_relative(location: Location) -> bool:
    return not is_uri(location) and not os.path.isabs(os.path.expanduser(location))


def missing(location: Location) -> InputError:
    """The error to raise for an input that does not exist."""
    message = f"{shown(location)} does not exist."
    if inside_ray_job() and _is_relative(location):
        message += (
            " `ray job submit` uploads only the working directory, without what .gitignore names."
            " Give an absolute path or a URI that the cluster can read."
        )
    return InputError(message)


@contextmanager
def named_in_errors(location: Location) -> Iterator[None]:
    """For one input among several."""
    import pyarrow as pa

    try:
        yield
    except (InputError, OSError, pa.ArrowException) as error:
        if is_machine_fault(error):
            raise
        raise InputError(f"In {shown(location)}: {shown(str(error))}") from None


def check_lasting(location: Location) -> None:
    """Refuse a place for results that would vanish with the job."""
    if inside_ray_job() and _is_relative(location):
        raise InputError(
            f"Inside a Ray job, {shown(location)} would be written to Ray's temporary copy of the "
            "working directory, and lost. Give an absolute path or a URI."
        )


def check_output(location: Location, inputs: Iterable[Location], *, overwrite: bool) -> None:
    """Refuse, before any work, a place for one output file."""
    from pyarrow.fs import FileType

    check_lasting(location)
    filesystem, path = resolve(location)
    found = filesystem.get_file_info(path).type
    if found == FileType.Directory:
        raise InputError(f"{shown(location)} is a folder, and this output is one file.")
    if found == FileType.File and _identity(location) in map(_identity, inputs):
        raise InputError(f"{shown(location)} is an input of this command. Write to another file.")
    if found == FileType.File and not overwrite:
        raise InputError(f"{shown(location)} exists. To replace it, pass --overwrite.")


def _identity(location: Location) -> str:
    """Equal for two ways to name one file."""
    text = shown(location).removeprefix("file://")
    return text.partition("?")[0] if is_uri(text) else os.path.realpath(os.path.expanduser(text))
