"""Matching the column names that a user types to those in a file."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from distdt.errors import InputError
from distdt.text import listed, quoted

_SPACES = re.compile(r"[^\S\u3000]+")  # the ideographic space is as visible as a letter
_WORD_JOINT = re.compile(r"(?<=\w)[-_](?=\w)")


def tidy(name: str) -> str:
    return _SPACES.sub(" ", unicodedata.normalize("NFC", name)).strip()


def folded(name: str) -> str:
    """The same for `Body mass`, `body_mass` and `BODY-MASS`."""
    return _WORD_JOINT.sub(" ", " ".join(tidy(name).casefold().split()))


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
            raise InputError(f"{quoted(wanted)} could be any of the columns {listed(matches)}.")
        return matches[0] if matches else None

    def require(self, wanted: str, option: str) -> str:
        if (name := self.find(wanted)) is not None:
            return name
        close = difflib.get_close_matches(wanted, self._names, n=1)
        hint = "If it has no header, pass --no-header."
        if close:
            hint = f"Did you mean {quoted(close[0])}?"
        raise InputError(
            f"{option} names the column {quoted(wanted)}, but the file has "
            f"{listed(self._names)}. {hint}"
        )

    def markers(self, missing: Iterable[str]) -> dict[str | None, list[str]]:
        """The values of --missing by column: COL=TEXT is for one, and None has those for all."""
        markers: dict[str | None, list[str]] = {None: []}
        for value in missing:
            splits = ((value[: it.start()], value[it.end() :]) for it in re.finditer("=", value))
            named = ((self.find(column), text) for column, text in splits)
            name, text = next((pair for pair in named if pair[0] is not None), (None, value))
            markers.setdefault(name, []).append(text)
        return markers

    def require_all(self, wanted: Iterable[str], option: str) -> set[str]:
        """Resolve an option's values. One that is no name itself may list several, with commas."""
        return {
            self.require(part, option)
            for value in wanted
            for part in ([value] if self.find(value) is not None else value.split(","))
        }
