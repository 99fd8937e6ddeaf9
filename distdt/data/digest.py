"""What one fragment of a data set holds, in a form that merges exactly with other fragments'."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from distdt.data.binning import MAX_BINS, Sketch, exact_bins
from distdt.data.categories import values_present
from distdt.data.columns import Factor, Reals, columns_of
from distdt.data.encoder import (
    categories_of,
    check_finite,
    target_factor,
)
from distdt.data.fragments import Fragment
from distdt.data.markers import MARKERS
from distdt.data.notations import PLAIN, Notation, notations_of, with_zone
from distdt.data.reading import ReadOptions
from distdt.data.schema import Kind
from distdt.errors import InputError
from distdt.locations import shown


def holds_only_markers(column: Reals | Factor) -> bool:
    """Cells such as NA are missing among numbers and values among text, as other fragments show."""
    return isinstance(column, Factor) and set(column.values) <= {None, *MARKERS}


class Digest(NamedTuple):
    names: list[str]  # every column but the target
    kinds: dict[str, Kind]  # of those that were kept
    left_out: dict[str, str]
    values: dict[str, Sketch | list[Any]]
    markers: dict[str, list[Any]]  # the values of columns that hold nothing else
    notations: dict[str, Notation]
    classes: Counter[Any]
    target: str
    n_without_target: int
    checksum: str


def digest_of(
    target: str, options: ReadOptions, max_bins: int | None, fragment: Fragment
) -> Digest:
    reading, checksum = fragment.read(options, target=target)
    if reading.weights is not None:
        raise InputError(f"The rows of {shown(fragment.location)} have weights, which shards lack.")
    described = [column for column in reading.columns if column.kind != "target"]
    left_out = {column.name: column.detail for column in described if column.kind == "left out"}
    digest = Digest(
        [column.name for column in described],
        {},
        left_out,
        {},
        {},
        dict(notations_of(reading.table)),
        Counter(),
        str(reading.target),
        reading.n_without_target,
        checksum,
    )
    if not len(reading.table):
        return digest
    factor = target_factor(reading.table[reading.target])
    counts = np.bincount(factor.indices, minlength=len(factor.values)).tolist()
    for label, count in zip(factor.values, counts, strict=True):
        digest.classes[label] += count
    columns = columns_of(reading.table.drop_columns(reading.target))
    for place, name in enumerate(columns.names):
        column = columns.read(place)
        if isinstance(column, Factor) and holds_only_markers(column):
            digest.markers[name] = values_present(column)
        elif isinstance(column, Factor):
            digest.kinds[name] = Kind.CATEGORICAL
            digest.values[name] = categories_of(name, values_present(column))
        else:
            digest.kinds[name] = column.kind
            digest.notations[name] = with_zone(digest.notations.get(name, PLAIN), column.zone)
            digest.values[name] = checked_sketch(
                name, Sketch.of(*exact_bins(column.values)), max_bins
            )
    return digest


def checked_sketch(name: str, sketch: Sketch, max_bins: int | None) -> Sketch:
    check_finite(name, sketch)
    if max_bins is None and len(sketch.counts) > MAX_BINS:
        raise InputError(
            f"Column {name!r} has more than {MAX_BINS:,} distinct values, too many for exact "
            "thresholds on shards. Pass --max-bins, for example --max-bins 255."
        )
    return sketch
