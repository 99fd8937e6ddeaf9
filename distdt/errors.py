"""Failures that a user can act on. The command line prints them without a traceback."""

from collections.abc import Sequence

_NAMES_LISTED = 12


class InputError(ValueError):
    """A file, table or option cannot be used. The message names the cause."""


class ClusterError(RuntimeError):
    """The workers cannot be reached, or cannot finish the work."""


def listed(names: Sequence[str]) -> str:
    """Names for a message: quoted, and only the first few."""
    rest = len(names) - _NAMES_LISTED
    shown = ", ".join(repr(name) for name in names[:_NAMES_LISTED])
    return f"{shown} and {rest:,} more" if rest > 0 else shown
