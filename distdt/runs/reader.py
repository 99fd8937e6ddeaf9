"""Reading a run. Every file is checked against run.json before it is parsed."""

import builtins
from functools import cached_property
from typing import Any

import pyarrow as pa

from distdt.errors import InputError
from distdt.locations import Location, is_uri, missing
from distdt.runs import files
from distdt.runs.folder import WORK, Folder
from distdt.runs.manifest import MANIFEST, Manifest, checksum
from distdt.runs.publishing import set_aside
from distdt.text import listed
from distdt.tree import Tree
from distdt.tree.parsing import DamagedTreeError


class Run:
    """A finished run. Its files are read when they are asked for."""

    def __init__(self, folder: Folder, manifest: Manifest) -> None:
        self._folder = folder
        self._manifest = manifest
        self._last_tree: dict[str | None, Tree] = {}
        self.location = str(folder)
        self.kind = manifest.kind
        self.options = manifest.options
        self.fingerprint = manifest.fingerprint
        self.details = manifest.details
        self.versions = manifest.versions
        self.execution = manifest.execution
        self.file_names = list(manifest.files)
        self.tree_names = files.tree_names(manifest.files)  # the unnamed tree is not among them

    def __repr__(self) -> str:
        return f"<Run: {self.kind} at {self.location}>"

    @property
    def file_locations(self) -> list[str]:
        root = self.location.partition("?")[0] if is_uri(self.location) else self.location
        return [f"{root.rstrip('/')}/{name}" for name in (MANIFEST, *self.file_names)]

    def has(self, name: str) -> bool:
        """Whether the run holds a file or a table of this name."""
        return name in self._manifest.files or files.table_file(name) in self._manifest.files

    def tree_name(self, name: str | None) -> str | None:
        """No name stands for the run's only or main tree."""
        is_only = name is None and not self.has(files.tree_file(None)) and len(self.tree_names) == 1
        return self.tree_names[0] if is_only else name

    def description(self, name: str) -> Any:
        """The `options`, `details` and `fingerprint` of a named tree's fit, if it has its own."""
        return files.description_of(self.bytes(files.tree_file(name)))

    def tree(self, name: str | None = None) -> Tree:
        name = self.tree_name(name)
        if not self.has(files.tree_file(name)):
            raise self._no_such_tree(name)
        if name not in self._last_tree:
            try:
                tree = files.tree_from_files(
                    lambda it: self.bytes(it) if self.has(it) else None, name
                )
            except DamagedTreeError as fault:
                raise self.damaged(f"{files.tree_file(name)} {fault}") from None
            if tree.counts and len(self.details.get("classes", tree.labels)) != len(tree.labels):
                raise self.damaged(f"{files.tree_file(name)} has other classes than {MANIFEST}")
            self._last_tree = {name: tree}
        return self._last_tree[name]

    def reading(self, tree: str | None = None) -> dict[str, Any]:
        """The options with which a tree's training file was read."""
        if "reading" not in self.details:
            return self.options.get("reading", {})
        # A sweep has some for each data set.
        rows = (row for row in self.metrics.to_pylist() if row["tree"])
        dataset = next(row["dataset"] for row in rows if tree in (None, row["tree"]))
        return self.details["reading"].get(dataset, {})

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        try:
            return files.table_from_bytes(self.bytes(files.table_file(name)), columns)
        except pa.ArrowException as error:
            raise self.damaged(f"{files.table_file(name)} is malformed ({error})") from None

    @cached_property
    def metrics(self) -> pa.Table:
        return self.table("metrics")

    def bytes(self, name: str) -> builtins.bytes:
        if name not in self._manifest.files:
            raise InputError(f"The run at {self.location} has no {name}.")
        folder = self._folder
        with folder.explaining("read"):
            # An overwrite that is under way, or was killed, has set the file aside.
            for place in (name, set_aside(self._manifest.id, name)):
                content = folder.read(place)
                if content is not None and checksum(content) == self._manifest.files[name]:
                    return content
            if Manifest.read(folder) != self._manifest:
                raise InputError(f"The run at {folder} was replaced while it was being read.")
            fault = "does not match its checksum" if folder.exists(name) else "is missing"
        raise self.damaged(f"{name} {fault}")

    def damaged(self, fault: str) -> InputError:
        return InputError(f"The run at {self.location} is damaged: {fault}.")

    def _no_such_tree(self, name: str | None) -> InputError:
        names = self.tree_names
        if name is not None:
            fault = f"has no tree named {name!r}" + (f"; it has {listed(names)}" if names else "")
        elif names:
            fault = f"has {len(names)} trees; choose one with --tree: {listed(names)}"
        else:
            fault = "has no tree"
        return InputError(f"The run at {self.location} {fault}.")


def is_run(location: Location) -> bool:
    """Whether a run, finished or not, is there, and not a table."""
    folder = Folder(location)
    return folder.exists(MANIFEST) or folder.exists(WORK)


def open_run(location: Location) -> Run:
    folder = Folder(location)
    with folder.explaining("read"):
        manifest = Manifest.read(folder)
        if manifest is not None:
            return Run(folder, manifest)
        if folder.exists(WORK):
            raise InputError(
                f"The run at {folder} is unfinished. If its job has stopped, the same command "
                "resumes it."
            )
        if not folder.exists():
            raise missing(location)
    raise InputError(f"{folder} is not a run, which is a folder with a {MANIFEST}.")
