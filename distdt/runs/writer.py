"""Writing a run: claim the folder, stage the files, and publish them if all went well."""

import platform
import secrets
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

from distdt import __version__
from distdt.errors import InputError
from distdt.locations import Location, check_lasting, ray_job_id, shown
from distdt.runs import files, publishing
from distdt.runs.checkpoint import CHECKPOINTS, Checkpoint
from distdt.runs.folder import WORK, Folder
from distdt.runs.locking import exclusive
from distdt.runs.manifest import Manifest, checksum, digest, is_valid_name
from distdt.tree import Tree

_RECORDED_LIBRARIES = ("numpy", "numba", "pyarrow", "ray", "qiskit", "qiskit_aer")


class RunWriter:
    """A context manager. Entering refuses an unusable location; a clean exit publishes the run.

    Enter it before the work, so that a refusal costs nothing. `options` and `fingerprint` (of the
    input) may be set later, up to the first use of `checkpoint`; `details` at any time.
    """

    def __init__(
        self,
        location: Location,
        *,
        kind: str,
        options: Mapping[str, Any] | None = None,
        fingerprint: str = "",
        overwrite: bool = False,
    ) -> None:
        check_lasting(location)
        self.kind = kind
        self.options = dict(options or {})
        self.fingerprint = fingerprint
        self.details: dict[str, Any] = {}
        self.execution: dict[str, Any] = {"engine": None, "workers": None, "job_id": ray_job_id()}
        self.execution |= {"started": _now(), "tasks": [], "driver_bytes": 0}
        self.keep_checkpoint = False  # even though the run is published
        self._overwrite = overwrite
        self._folder = Folder(location)
        self._id = secrets.token_hex(8)
        self._checksums: dict[str, str] = {}

    def __enter__(self) -> Self:
        folder = self._folder
        with folder.explaining("write"), ExitStack() as claim:
            if folder.info().is_file:
                raise InputError(f"{folder} is a file, and a run needs a folder.")
            self._check_replaceable(Manifest.read(folder))  # before anything is touched
            if not folder.exists():
                claim.callback(folder.remove_if_empty)
            claim.callback(folder.remove_if_empty, WORK)
            self._confirm_claim = claim.enter_context(exclusive(folder))
            folder.check_usable()
            self._earlier = publishing.restore(folder)
            self._check_replaceable(self._earlier)  # a rival may just have finished
            for name in (files.tree_file(None), files.table_file("metrics")):
                publishing.check_not_foreign(folder, name, self._earlier)
            self._claim = claim.pop_all()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        folder = self._folder
        with folder.explaining("write"), self._claim:
            try:
                if error_type is None:
                    self._confirm_claim()
                    publishing.publish(folder, self._manifest(), self._earlier)
            finally:
                with suppress(OSError, InputError):  # readers cope, and the next writer retries
                    self._confirm_claim()
                    standing = publishing.restore(folder)
                    if standing and standing.id == self._id and not self.keep_checkpoint:
                        folder.remove_folder(CHECKPOINTS)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        identity = digest(
            [__version__, self.kind, _without_credentials(self.options), self.fingerprint]
        )
        return Checkpoint(self._folder, identity[:32])

    def write_tree(self, tree: Tree, name: str | None = None, description: Any = None) -> None:
        """Store the run's one tree, or one of several under its name and with its `description`."""
        for file, content in files.tree_files(tree, name, description).items():
            self.write_bytes(file, content)

    def write_table(self, name: str, table: pa.Table) -> None:
        self.write_bytes(files.table_file(name), files.table_bytes(table))

    def write_metrics(self, rows: Iterable[Mapping[str, Any]]) -> None:
        self.write_table("metrics", files.table_from_rows(rows))

    def write_bytes(self, name: str, content: bytes) -> None:
        if not is_valid_name(name):
            raise InputError(f"A run cannot hold a file named {name!r}.")
        with self._folder.explaining("write"):
            self._folder.write(publishing.staged(self._id, name), content)
        self._checksums[name] = checksum(content)

    def _check_replaceable(self, earlier: Manifest | None) -> None:
        if earlier is not None and not self._overwrite:
            raise InputError(
                f"{self._folder} already holds a finished run. To replace it, pass --overwrite "
                "(overwrite=True in Python)."
            )

    def _manifest(self) -> Manifest:
        loaded = filter(sys.modules.__contains__, _RECORDED_LIBRARIES)
        return Manifest(
            id=self._id,
            kind=self.kind,
            finished=_now(),
            options=_without_credentials(self.options),
            fingerprint=self.fingerprint,
            details=self.details,
            versions={
                "distdt": __version__,
                "python": platform.python_version(),
                **{name: sys.modules[name].__version__ for name in loaded},
            },
            execution=self.execution,
            files=self._checksums,
        )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _without_credentials(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_credentials(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_without_credentials, value))
    return shown(value) if isinstance(value, str) else value
