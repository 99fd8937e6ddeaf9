"""A local folder or an object-store prefix, whose files are read and written whole."""

import os
import secrets
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from pyarrow import fs

from distdt.errors import InputError, MachineError, is_machine_fault
from distdt.locations import Location, copy_file, resolve, shown

# Everything unfinished lives here. Parquet readers skip names that start with an underscore.
WORK = "_distdt"

_PROBE = f"{WORK}/staged/probe"
_LARGEST_COPY = 2**32  # bytes; S3 copies no more than 5 GiB in one request
_REMOTE_REQUESTS = 16  # under way at once


class Folder:
    """A *name* is a file's path below the folder, with forward slashes."""

    def __init__(self, location: Location) -> None:
        self._filesystem, self._root = resolve(location)
        self._shown = shown(location)
        self.is_local = isinstance(self._filesystem, fs.LocalFileSystem)

    def __str__(self) -> str:
        return self._shown

    def path(self, name: str = "") -> str:
        return f"{self._root}/{name}" if name else self._root

    def info(self, name: str = "") -> fs.FileInfo:
        return self._filesystem.get_file_info(self.path(name))

    def exists(self, name: str = "") -> bool:
        return bool(self.info(name).type != fs.FileType.NotFound)

    def children(self, name: str = "") -> list[fs.FileInfo]:
        selector = fs.FileSelector(self.path(name), allow_not_found=True)
        return list(self._filesystem.get_file_info(selector))

    def read(self, name: str) -> bytes | None:
        """None if there is no such file."""
        try:
            with self._filesystem.open_input_file(self.path(name)) as file:
                return bytes(file.read())
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, name: str, content: bytes) -> None:
        """A failure can leave part of the content; `replace` cannot."""
        if not self.is_local:
            with self._filesystem.open_output_stream(self.path(name), compression=None) as stream:
                stream.write(content)
            return
        self._make_parent(name)
        with open(self.path(name), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could keep a later rename and lose this

    def replace(self, name: str, content: bytes) -> None:
        """Write a file so that it holds either what it held or all of `content`."""
        draft = f"{WORK}/staged/{secrets.token_hex(8)}"
        self.write(draft, content)
        self.move(draft, name)

    def move(self, source: str, target: str) -> None:
        """On an object store this is a copy and a deletion, so both names can exist at once."""
        if self.is_local:
            self._make_parent(target)
        elif (self.info(source).size or 0) > _LARGEST_COPY:
            copy_file(self._filesystem, self.path(source), self._filesystem, self.path(target))
            return self.remove(source)
        self._filesystem.move(self.path(source), self.path(target))

    def check_usable(self) -> None:
        """Publishing replaces files by moving others onto them, which not every store can do."""
        if not self.is_local:
            for content in (b"old", b"new"):
                self.replace(_PROBE, content)
            self.remove(_PROBE)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._filesystem.delete_file(self.path(name))

    def remove_folder(self, name: str) -> None:
        if self.exists(name):
            self._filesystem.delete_dir(self.path(name))

    def remove_if_empty(self, name: str = "") -> None:
        if self.is_local:
            with suppress(OSError):
                os.rmdir(self.path(name))
        elif name and not self.children(name):  # the root may be a bucket
            self.remove_folder(name)

    def for_each(self, action: Callable[[str], object], names: Collection[str]) -> None:
        """Act on many files; side by side where each request has to wait for a server."""
        if self.is_local:
            for name in names:
                action(name)
            return
        with ThreadPoolExecutor(_REMOTE_REQUESTS) as requests:
            list(requests.map(action, names))

    @contextmanager
    def explaining(self, verb: str) -> Iterator[None]:
        """Turn a storage failure, such as a full disk, into one message."""
        try:
            yield
        except (OSError, NotImplementedError) as error:
            number = getattr(error, "errno", None)
            reason = os.strerror(number) if number else shown(str(error))
            message = f"Cannot {verb} the run at {self}: {reason.rstrip('.')}."
            raise (MachineError if is_machine_fault(error) else InputError)(message) from error

    def _make_parent(self, name: str) -> None:
        os.makedirs(os.path.dirname(self.path(name)), exist_ok=True)
