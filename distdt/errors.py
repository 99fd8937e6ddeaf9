"""Failures that a user can act on. The command line prints them without a traceback."""


class InputError(ValueError):
    """A file, table or option cannot be used. The message names the cause."""


class ClusterError(RuntimeError):
    """The workers cannot be reached, or cannot finish the work."""
