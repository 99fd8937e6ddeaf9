"""The options that settle what a file leaves ambiguous."""

from dataclasses import dataclass

from distdt.errors import InputError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Each field is the command-line option of the same name."""

    encoding: str = "utf-8"
    separator: str | None = None
    header: bool | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and not (
            len(self.separator) == 1 and self.separator.isascii() and self.separator not in '"\r\n'
        ):
            raise InputError(f"--separator must be one ASCII character, not {self.separator!r}.")
