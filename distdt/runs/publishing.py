"""Putting a finished run in place, so that the folder holds a whole run at every moment.

No store renames several files at once, so the swap keeps an undo log:

1. The journal lists the new files.
2. The earlier run's files are set aside, where readers also look for them.
3. The new files move in from where they were staged.
4. The new run.json replaces the earlier one. This one atomic step decides which run counts.

`restore` makes the folder agree with its run.json, whichever that is. It follows every attempt,
and precedes the next in case the writer was killed.
"""

import posixpath

from distdt.errors import InputError
from distdt.runs.folder import WORK, Folder
from distdt.runs.manifest import MANIFEST, Manifest, is_valid_name

_JOURNAL = f"{WORK}/journal"
_STAGED = f"{WORK}/staged"
_SET_ASIDE = f"{WORK}/replaced"


def staged(run_id: str, name: str) -> str:
    return f"{_STAGED}/{run_id}/{name}"


def set_aside(run_id: str, name: str) -> str:
    return f"{_SET_ASIDE}/{run_id}/{name}"


def check_not_foreign(folder: Folder, name: str, earlier: Manifest | None) -> None:
    """Refuse to write over a file that distdt cannot show to be its own."""
    if (earlier is None or name not in earlier.files) and folder.exists(name):
        raise InputError(
            f"{folder} holds {name}, which is not part of a finished run, so it will not be "
            "replaced. Move it, or store the run elsewhere."
        )


def publish(folder: Folder, run: Manifest, earlier: Manifest | None) -> None:
    folder.for_each(lambda name: check_not_foreign(folder, name, earlier), run.files)
    earlier_names = [] if earlier is None else list(earlier.files)
    folder.replace(_JOURNAL, "\0".join([*run.files, *earlier_names]).encode())
    if earlier is not None:
        folder.for_each(
            lambda name: _move_if_present(folder, name, set_aside(earlier.id, name)), earlier_names
        )
    folder.for_each(lambda name: folder.move(staged(run.id, name), name), run.files)
    folder.replace(MANIFEST, run.to_bytes())


def restore(folder: Folder) -> Manifest | None:
    """Undo or tidy up the last attempt, and return the manifest of the run that stands."""
    run = Manifest.read(folder)
    journal = folder.read(_JOURNAL)
    if journal is not None:
        touched = set(filter(is_valid_name, journal.decode(errors="replace").split("\0")))
        folder.for_each(folder.remove, touched.difference(() if run is None else run.files))
        if run is not None and folder.exists(f"{_SET_ASIDE}/{run.id}"):
            folder.for_each(
                lambda name: _move_if_present(folder, set_aside(run.id, name), name), run.files
            )
        for parent in set(filter(None, map(posixpath.dirname, touched))):
            folder.remove_if_empty(parent)
        folder.remove_folder(_SET_ASIDE)
        folder.remove(_JOURNAL)
    folder.remove_folder(_STAGED)
    return run


def _move_if_present(folder: Folder, source: str, target: str) -> None:
    if folder.exists(source):
        folder.move(source, target)
