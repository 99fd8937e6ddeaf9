"""A column's *notation* is the unit of its numbers, or the format of its dates.

Reading drops both from the cells. They are kept by column name, so that no later file is read in
another sense. A table from the reader carries them in its metadata.
"""

import json
from collections.abc import Mapping

import pyarrow as pa

Notations = Mapping[str, str]
NO_NOTATIONS: Notations = {}

_KEY = b"distdt.notations"


def with_notations(table: pa.Table, notations: Notations) -> pa.Table:
    return table.replace_schema_metadata({_KEY: json.dumps(notations)}) if notations else table


def notations_of(table: pa.Table) -> Notations:
    return json.loads((table.schema.metadata or {}).get(_KEY, "{}"))


def units_differ(one: str, other: str) -> bool:
    """A bare number is taken to be in the other's unit, but 0.8 could be 80% or 0.8%."""
    return one != other and (bool(one and other) or "%" in (one, other))


def in_unit(unit: str) -> str:
    return f"in {unit}" if unit else "without a unit"
