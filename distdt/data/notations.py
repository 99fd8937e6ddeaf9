"""A column's *notation* is how its cells were written: a unit, a date format, a time zone.

Reading drops that from the cells. It is kept by column name, so that no later table is read in
another sense. A table from the reader carries its notations in its metadata.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

# In place of a zone's name: times that had no zone; and times that had only offsets from UTC.
LOCAL, OFFSETS = "local", "offsets"

# The units of durations, all read as seconds. Alone, 37:30 might as well be hours and minutes.
SHORT_DURATION, LONG_DURATION, ANY_DURATION = DURATIONS = "m:ss", "h:mm:ss", "[h:]m:ss"

_KEY = b"distdt.notations"


@dataclass(frozen=True)
class Notation:
    """A field is empty where it does not apply, or where the cells did not show it."""

    unit: str = ""
    decimal: str = ""
    date_format: str = ""
    first_year: int = 0  # of the hundred that two-digit years stand for
    zone: str = ""

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}


Notations = Mapping[str, Notation]
PLAIN = Notation()
NO_NOTATIONS: Notations = {}


def notations_to_json(notations: Notations) -> dict[str, dict[str, Any]]:
    return {name: it.to_json() for name, it in sorted(notations.items()) if it != PLAIN}


def notations_from_json(content: Mapping[str, Mapping[str, Any]]) -> Notations:
    return {name: Notation(**fields) for name, fields in content.items()}


def with_notations(table: pa.Table, notations: Notations) -> pa.Table:
    content = notations_to_json(notations)
    return table.replace_schema_metadata({_KEY: json.dumps(content)}) if content else table


def notations_of(table: pa.Table) -> Notations:
    return notations_from_json(json.loads((table.schema.metadata or {}).get(_KEY, "{}")))


def with_zone(notation: Notation, zone: str) -> Notation:
    """With the zone of the column's type, unless the reader has already moved its times to UTC."""
    return notation if notation.zone else replace(notation, zone=zone)


def has_year(date_format: str) -> bool:
    return not date_format or any(field in date_format for field in ("%Y", "%y", "%G"))


def units_differ(given: str, trained: str) -> bool:
    """A bare number is taken to be in the other's unit, but 0.8 could be 80% or 0.8%."""
    if given in DURATIONS and (trained in DURATIONS or given == SHORT_DURATION):
        return trained not in (given, ANY_DURATION)
    is_same = given == trained or f"{given}s" == trained
    return not is_same and (bool(given and trained) or "%" in (given, trained))


def in_unit(unit: str) -> str:
    return f"in {unit}" if unit else "without a unit"
