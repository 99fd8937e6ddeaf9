"""One writer for each run: a file lock on a file system, and a lease on an object store."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from logging import getLogger

from distdt.errors import InputError
from distdt.runs.folder import WORK, Folder

LEASE_SECONDS = 30.0  # a writer that has not renewed its lease for this long is taken for dead

_LOCK = f"{WORK}/lock"
_LEASES = f"{WORK}/writers"

# What a lock yields: it raises unless this process is still the one writer.
Confirm = Callable[[], None]


def exclusive(folder: Folder) -> AbstractContextManager[Confirm]:
    return _file_lock(folder) if folder.is_local else _lease(folder)


def _in_use(folder: Folder) -> InputError:
    return InputError(f"Another job is writing the run at {folder}.")


@contextmanager
def _file_lock(folder: Folder) -> Iterator[Confirm]:
    """The system drops this lock when its holder dies, so a killed job resumes at once."""
    import filelock

    try:
        held = filelock.FileLock(folder.path(_LOCK), thread_local=False).acquire(blocking=False)
    except filelock.Timeout:
        raise _in_use(folder) from None
    with held:
        try:
            yield lambda: None
        finally:
            with suppress(OSError):
                folder.remove(_LOCK)


@contextmanager
def _lease(folder: Folder) -> Iterator[Confirm]:
    """Announce ourselves, then look for others: of two rivals, at least one sees the other.

    Whoever sees a live rival gives way, so a lease that appears later is no threat to its holder.
    """
    lease = f"{_LEASES}/{secrets.token_hex(8)}"
    released = threading.Event()

    def keep_renewing() -> None:
        while not released.wait(LEASE_SECONDS / 6):
            with suppress(OSError):  # the next turn tries again
                if folder.exists(lease):
                    folder.write(lease, secrets.token_bytes(8))

    def confirm() -> None:
        if not folder.exists(lease):  # a rival took us for dead
            raise _in_use(folder)

    folder.write(lease, b"")
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        for info in folder.children(_LEASES):
            if info.path != folder.path(lease):
                _outlast(folder, f"{_LEASES}/{info.base_name}", lease)
        confirm()
        yield confirm
    finally:
        released.set()
        renewer.join()
        with suppress(OSError):  # it will expire
            folder.remove(lease)
            folder.remove_if_empty(_LEASES)


def _outlast(folder: Folder, rival: str, own: str) -> None:
    """Wait until a rival's lease is given up or expires. Refuse if it shows life instead."""
    seen = folder.read(rival)
    renewed = folder.info(rival).mtime
    if seen is None or renewed is None:
        return
    age = (folder.info(own).mtime - renewed).total_seconds()  # both by the store's clock
    expiry = time.monotonic() + LEASE_SECONDS - age
    if age < LEASE_SECONDS:
        getLogger(__name__).info("Waiting to see whether another job still writes %s.", folder)
    while time.monotonic() < expiry:
        time.sleep(LEASE_SECONDS / 30)
        if (now := folder.read(rival)) is None:
            return
        if now != seen:
            raise _in_use(folder)
    folder.remove(rival)
