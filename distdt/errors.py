"""Failures that a user can act on. The command line prints them without a traceback."""

import errno

_MACHINE_FAULTS = frozenset(
    [errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE]
)


class InputError(ValueError):
    """A file, table or option cannot be used. The message names the cause."""


class ClusterError(RuntimeError):
    """The workers cannot be reached, or cannot finish the work."""


class MachineError(OSError):
    """This machine cannot finish the work, as when its disk is full."""


def is_machine_fault(error: BaseException) -> bool:
    """Whether the machine failed, as with a full disk, so that the input is not to blame."""
    return (
        isinstance(error, MemoryError | MachineError)
        or getattr(error, "errno", None) in _MACHINE_FAULTS
    )
