"""The options that settle what a file leaves ambiguous."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from distdt.checks import whole_number
from distdt.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Each field is the command-line option of the same name."""

    encoding: str = "utf-8"
    separator: str | None = None
    header: bool | None = None
    header_rows: int | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    first_year: int | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    training_date_format: str | None = None
    """No option: the training file's --date-format, which yields to what a column showed there."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.header_rows is not None:
            whole_number("--header-rows", self.header_rows, 1, 20)
            if self.header is False:
                raise InputError("Give either --header-rows or --no-header.")
        if self.first_year is not None:
            whole_number("--first-year", self.first_year, 1000, 9000)
        if self.separator is not None and not (
            len(self.separator) == 1 and self.separator.isascii() and self.separator not in '"\r\n'
        ):
            raise InputError(f"--separator must be one ASCII character, not {self.separator!r}.")

    def for_side_file(self) -> Self:
        """For a small file that goes with a table, and was most likely saved as it was."""
        return type(self)(encoding=self.encoding, decimal=self.decimal)

    def refuse_for_run(self) -> None:
        """A run's cells are already read. Options that a side file takes may pass."""
        for name, allowed in vars(self.for_side_file()).items():
            if getattr(self, name) != allowed:
                raise InputError(f"--{name.replace('_', '-')} is for a file, and this is a run.")

    def following(self, training: Mapping[str, Any]) -> Self:
        """With the options that gave the training file's cells their meaning.

        Without them, a -999 that was missing there would be a number here. Options that only find
        the cells, such as the encoding, belong to one file.
        """
        return replace(
            self,
            decimal=self.decimal or training.get("decimal"),
            training_date_format=training.get("date_format"),
            first_year=self.first_year or training.get("first_year"),
            missing=(*self.missing, *training.get("missing", ())),
        )
