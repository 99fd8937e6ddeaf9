"""The bytes of a file, unpacked as its suffix says."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pyarrow as pa

from distdt.errors import InputError, is_machine_fault
from distdt.locations import Location, missing, resolve, shown

ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}

_UNPACKED_BYTES, _PACKING_RATIO = 2**30, 100  # a file may unpack to the larger of these
_CHUNK_BYTES = 2**24
# zipfile raises RuntimeError for a password, and ValueError for a broken directory.
_UNREADABLE = (
    OSError, EOFError, RuntimeError, ValueError, pa.ArrowException, lzma.LZMAError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip


class Unpacked(NamedTuple):
    data: bytes
    suffix: str  # of the file inside, in lower case
    packed: bytes

    def checksum(self) -> str:
        return sha256(self.packed).hexdigest()


@contextmanager
def explaining(location: Location) -> Iterator[None]:
    """Turn the ways in which a file can be unreadable into one message."""
    try:
        yield
    except FileNotFoundError:
        raise missing(location) from None
    except _UNREADABLE as error:
        if isinstance(error, InputError) or is_machine_fault(error):
            raise
        raise InputError(f"Cannot read {shown(location)}: {shown(str(error))}") from None


def read_unpacked(location: Location) -> Unpacked:
    filesystem, path = resolve(location)
    name = PurePosixPath(path.lower())
    with explaining(location):
        if filesystem.get_file_info(path).size:  # one read, where a pipe needs many
            with filesystem.open_input_file(path) as file:
                packed = file.read()
        else:
            with filesystem.open_input_stream(path, None) as pipe:
                packed = pipe.read()
        if name.suffix == ".zip":
            return _only_member(packed)
        stream: Any
        if name.suffix == ".xz":
            stream = lzma.LZMAFile(io.BytesIO(packed))  # noqa: SIM115
        elif name.suffix in ARROW_CODECS:
            stream = pa.input_stream(pa.py_buffer(packed), ARROW_CODECS[name.suffix])
        else:
            return Unpacked(packed, name.suffix, packed)
        with stream, io.BytesIO() as data:
            while data.write(stream.read(_CHUNK_BYTES)):
                check_unpacked(data.tell(), len(packed))
            return Unpacked(data.getvalue(), name.with_suffix("").suffix, packed)


def check_unpacked(n_bytes: int, n_packed: int) -> None:
    if n_bytes > max(_UNPACKED_BYTES, _PACKING_RATIO * n_packed):
        raise InputError(
            f"The file unpacks to over {_UNPACKED_BYTES >> 30} GiB and over {_PACKING_RATIO} times "
            "its size, which is the limit. If that is right, unpack it first."
        )


def _only_member(packed: bytes) -> Unpacked:
    archive = zipfile.ZipFile(io.BytesIO(packed))
    members = [m for m in archive.infolist() if not (m.is_dir() or "__MACOSX" in m.filename)]
    if len(members) != 1:
        raise InputError(f"The archive holds {len(members)} files, not one. Unpack it first.")
    [member] = members
    check_unpacked(member.file_size, len(packed))
    return Unpacked(archive.read(member), PurePosixPath(member.filename.lower()).suffix, packed)
