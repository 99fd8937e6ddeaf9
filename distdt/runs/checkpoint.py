"""Partial results that let the same command continue after its driver was killed."""

import io
from collections.abc import Mapping
from logging import getLogger
from urllib.parse import quote

import numpy as np

from distdt.runs.folder import WORK, Folder
from distdt.runs.manifest import checksum

CHECKPOINTS = f"{WORK}/checkpoints"

_CHECKSUM_LENGTH = 64
_log = getLogger(__name__)


class Checkpoint:
    """Named sets of arrays. Only a job with the same `identity` sees them."""

    def __init__(self, folder: Folder, identity: str) -> None:
        self._folder = folder
        self._home = f"{CHECKPOINTS}/{identity}"
        with folder.explaining("read"):
            identities = [info.base_name for info in folder.children(CHECKPOINTS)]
            self._saved = {info.base_name for info in folder.children(self._home)}
        if self._saved:
            _log.info("Resuming from the checkpoint in %s.", folder)
        elif identities:
            _log.info("The checkpoint in %s is for other input or options: starting anew.", folder)

    def save(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        """Replace what was saved under `name`, in one step."""
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **arrays)
        content = archive.getvalue()
        with self._folder.explaining("write"):
            self._folder.replace(
                f"{self._home}/{_file(name)}", checksum(content).encode() + content
            )
        self._saved.add(_file(name))

    def load(self, name: str) -> dict[str, np.ndarray] | None:
        """None if nothing whole was saved under `name`."""
        if _file(name) not in self._saved:
            return None
        with self._folder.explaining("read"):
            stored = self._folder.read(f"{self._home}/{_file(name)}") or b""
        content = stored[_CHECKSUM_LENGTH:]
        if stored[:_CHECKSUM_LENGTH] != checksum(content).encode():
            _log.warning("The checkpoint %s in %s is damaged: redoing it.", name, self._folder)
            return None
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            return dict(archive)


def _file(name: str) -> str:
    return quote(name, safe="") + ".checkpoint"
