"""Cells that stand for a missing value among numbers or dates. Among text, most are values."""

BLANKS = ("", "?")  # missing in any column
DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
MARKERS = (
    *DASHES,
    *BLANKS,
    *(".", "\\N", "<NA>", "NaT", "n.a."),
    *("NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "Null", "None", "none"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
