"""run.json: what a run is, and the checksum of each file. Its presence marks the run finished."""

import hashlib
import json
from dataclasses import dataclass, fields
from typing import Any, Self

from distdt.errors import InputError
from distdt.runs.folder import WORK, Folder
from distdt.tree.table import FORMAT_VERSION

MANIFEST = "run.json"


@dataclass(frozen=True)
class Manifest:
    id: str  # random, so that it tells two runs in one folder apart
    kind: str
    finished: str  # ISO 8601, UTC
    options: dict[str, Any]
    fingerprint: str
    details: dict[str, Any]
    versions: dict[str, str]
    execution: dict[str, Any]  # how it was run, which changes no result
    files: dict[str, str]  # the checksum for each name

    def to_bytes(self) -> bytes:
        body = plain({"format_version": FORMAT_VERSION, **vars(self)})
        return json.dumps({**body, "checksum": digest(body)}, indent=2).encode() + b"\n"

    @classmethod
    def read(cls, folder: Folder) -> Self | None:
        """None if the folder has none."""
        content = folder.read(MANIFEST)
        if content is None:
            return None
        try:
            body = json.loads(content)
            if body.pop("checksum") != digest(body):
                raise ValueError
            version = int(body["format_version"])
            if version <= FORMAT_VERSION:
                body = {"execution": {}} | body  # which version 1 lacks
                manifest = cls(**{field.name: body[field.name] for field in fields(cls)})
                # Overwriting deletes what these name, so none may lead out of the folder.
                if not (manifest.id.isalnum() and all(map(is_valid_name, manifest.files))):
                    raise ValueError
                return manifest
        except (ValueError, LookupError, AttributeError, TypeError):
            raise InputError(
                f"{MANIFEST} in {folder} is damaged, or was not written by distdt."
            ) from None
        raise InputError(
            f"The run at {folder} has format version {version}, and this distdt reads up to "
            f"version {FORMAT_VERSION}. Upgrade distdt."
        )


def is_valid_name(name: str) -> bool:
    parts = name.split("/")
    return (
        parts[0] not in (WORK, MANIFEST)
        and not {"", ".", ".."}.intersection(parts)
        and not {"\\", "\0"}.intersection(name)
    )


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(value: Any) -> str:
    """The checksum of a value's JSON, whatever the order of its keys."""
    return checksum(json.dumps(plain(value), sort_keys=True, separators=(",", ":")).encode())


def plain(value: Any) -> Any:
    """`value` as strict JSON holds it: NumPy as numbers, paths as text, NaN and ±inf as None."""
    text = json.dumps(value, default=lambda it: it.tolist() if hasattr(it, "tolist") else str(it))
    return json.loads(text, parse_constant=lambda _: None)
