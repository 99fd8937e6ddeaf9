"""Matching the column names that a user types to those in a file."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from distdt.errors import InputError, listed

_WORD_JOINT = re.compile(r"(?<=\w)[-_](?=\w)")


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def folded(name: str) -> str:
    """The same for `Body mass`, `body_mass` and `BODY-MASS`."""
    return _WORD_JOINT.sub(" ", tidy(name).casefold())


class Names:
    """A file's column names, looked up exactly or, failing that, whatever the case and spacing."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = set(names)
        self._folded: dict[str, list[str]] = {}
        for name in names:
            self._folded.setdefault(folded(name), []).append(name)

    def find(self, wanted: str) -> str | None:
        if wanted in self._exact:
            return wanted
        matches = self._folded.get(folded(wanted), [])
        if len(matches) > 1:
            raise InputError(f"{wanted!r} could be any of the columns {listed(matches)}.")
        return matches[0] if matches else None

    def require(self, wanted: str, option: str) -> str:
        if (name := self.find(wanted)) is not None:
            return name
        close = difflib.get_close_matches(wanted, self._names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "If it has no header, pass --no-header."
        raise InputError(
            f"{option} names the column {wanted!r}, but the file has {listed(self._names)}. {hint}"
        )

    def require_all(self, wanted: Iterable[str], option: str) -> set[str]:
        """Resolve an option's values. One that is no name itself may list several, with commas."""
        return {
            self.require(part, option)
            for value in wanted
            for part in ([value] if self.find(value) is not None else value.split(","))
        }
