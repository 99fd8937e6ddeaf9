"""Columns that would only mislead a tree, and targets that are no classes.

Each rule looks at figures that add up over the fragments of a data set.
"""

import re
from collections.abc import Mapping

import numpy as np

from distdt.errors import InputError
from distdt.text import quoted

MAX_VALUES = 65_535  # of a categorical column: a child's number is 16 bits

EMPTY = "it is empty"
NAMES_ROWS = "nearly every value differs, as with names or ids"
TOO_MANY = f"it has more than {MAX_VALUES:,} values"
NUMBERS_ROWS = "it numbers the rows"
REMEDIES = {EMPTY: "", NAMES_ROWS: "--categorical", TOO_MANY: "", NUMBERS_ROWS: "--numeric"}

# A column of identifiers has at least this many distinct values, and this many for each row.
MIN_IDENTIFIERS, _IDENTIFIER_SHARE = 20, 0.9
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id$|^(index|row|rownames)$)|[a-z]I[dD]$")
_LEAST_KEPT = 2**16

# A target of whole numbers is continuous with more values than this, in fewer rows each than that.
_WHOLE_GRADES, _ROWS_A_GRADE = 50, 10


def reason_against_text(n_values: int, n_present: int, is_index: bool = False) -> str:
    """Why to leave out a categorical column with so many values in so many cells; or empty."""
    if n_values > MAX_VALUES:
        return TOO_MANY
    enough = max(1 if is_index else MIN_IDENTIFIERS, _IDENTIFIER_SHARE * n_present)
    return NAMES_ROWS if n_values >= enough else ""


def may_number_rows(name: str, is_index: bool) -> bool:
    return is_index or bool(_IDENTIFIER_NAME.search(name))


def least_cells(numbers: np.ndarray) -> np.ndarray:
    """What `reason_against_numbers` needs. Those of the parts give those of the whole."""
    return np.sort(numbers[numbers == numbers])[:_LEAST_KEPT]


def reason_against_numbers(least: np.ndarray, is_index: bool) -> str:
    """For a column that `may_number_rows`."""
    values, counts = np.unique(least, return_counts=True)
    is_long = len(values) >= MIN_IDENTIFIERS
    # Tables that were joined may each have counted from the same start.
    restarts = (
        is_index and is_long and (np.diff(values) == 1).all() and (np.diff(counts) <= 0).all()
    )
    is_distinct = len(values) == len(least) and (is_index or is_long)
    return NUMBERS_ROWS if (restarts or is_distinct) and (values == values.round()).all() else ""


def with_remedy(reason: str) -> str:
    return f"{reason}; {REMEDIES[reason]} keeps it" if REMEDIES.get(reason) else reason


def no_column_left(reasons: Mapping[str, str]) -> InputError:
    first = [f"{quoted(name)} is left out: {reason}." for name, reason in reasons.items()][:3]
    return InputError(f"No column is left to split on. {' '.join(first)}")


def is_thin_target(n_values: int, n_rows: int) -> bool:
    return n_values > max(_WHOLE_GRADES, n_rows / _ROWS_A_GRADE)
