"""A first pass over the fragments of a data set, which settles one Domain for all of them.

Each fragment is summarised where it is read. Summaries merge exactly, so the Domain is the one that
the rows would give as a single table.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distdt.data import encoder, guards
from distdt.data.binning import MAX_BINS, Sketch, exact_bins
from distdt.data.categories import codes_of, places_in, texts_of, values_present
from distdt.data.columns import Columns, Factor, columns_of
from distdt.data.dataset import Dataset, Domain
from distdt.data.notations import PLAIN, Notation, with_zone
from distdt.data.reading import ReadOptions
from distdt.data.reading.consensus import Consensus, Findings, FragmentReader
from distdt.data.reading.descriptions import refuse_continuous
from distdt.data.reading.fragments import Fragment
from distdt.data.schema import Kind
from distdt.errors import InputError
from distdt.locations import shown


@dataclass(frozen=True, eq=False)
class Summary:
    domain: Domain
    reader: FragmentReader
    fragments: list[Fragment]  # those that have rows
    checksums: list[str]  # of their content
    class_counts: np.ndarray  # (fragments, classes)
    n_without_target: int

    @property
    def n_rows(self) -> int:
        return int(self.class_counts.sum())

    def encode(self, fragment: int) -> Dataset:
        domain, changed = self.domain, f"{shown(self.fragments[fragment].location)} changed"
        try:
            table, findings = self.reader.read(self.fragments[fragment])
        except InputError as error:
            raise InputError(f"{changed} during the fit. {error}") from None
        if findings.checksum == self.checksums[fragment]:
            columns, encoded = columns_of(table.select(domain.schema.names.to_pylist())), []
            for place in range(len(columns.names)):
                values = domain.bins.column(place) or domain.schema.values(place).to_pylist()
                encoded.append(encoder.codes_in(values, columns.read(place)))
            y = codes_of(encoder.target_factor(table[domain.target]), domain.labels, np.uint16)
            # Kernels index by these codes unchecked.
            limits = zip((*encoded, y), (*domain.n_codes, len(domain.classes)), strict=True)
            if all(0 <= codes.min() <= codes.max() < n_codes for codes, n_codes in limits):
                return Dataset(domain, encoded, y)
        raise InputError(f"{changed} during the fit.")


class _Values(NamedTuple):
    """What one column holds in some fragments."""

    n_present: int
    categories: frozenset[Any] = frozenset()  # no more than it takes to pass the limit
    sketch: Sketch | None = None
    kind: Kind = Kind.CATEGORICAL
    notation: Notation = PLAIN
    least: np.ndarray = np.empty(0)  # if it may number the rows

    @classmethod
    def of(cls, columns: Columns, place: int, may_number_rows: bool) -> "_Values":
        cells = columns.read(place)
        if isinstance(cells, Factor):
            values = [value for value in values_present(cells) if value is not None]
            n_present = int(np.count_nonzero(cells.indices >= 0))
            return cls(n_present, frozenset(values[: guards.MAX_VALUES + 1]))
        sketch = Sketch.of(*exact_bins(cells.values))
        notation = with_zone(columns.notations.get(columns.names[place], PLAIN), cells.zone)
        least = guards.least_cells(cells.values[: None if may_number_rows else 0])
        return cls(int(sketch.counts.sum()), frozenset(), sketch, cells.kind, notation, least)

    def merged(self, other: "_Values") -> "_Values":
        if not (self.n_present and other.n_present):
            return self if self.n_present else other
        both = self._replace(n_present=self.n_present + other.n_present)
        if self.sketch and other.sketch:
            least = guards.least_cells(np.append(self.least, other.least))
            return both._replace(sketch=Sketch.merged([self.sketch, other.sketch]), least=least)
        is_full = len(self.categories) > guards.MAX_VALUES
        return both if is_full else both._replace(categories=self.categories | other.categories)


def _summarise(
    reader: FragmentReader, fragment: Fragment
) -> tuple[Findings, Counter[Any], dict[str, _Values]]:
    table, findings = reader.read(fragment, is_first=True)
    if not len(table):
        return findings, Counter(), {}
    factor, classes = encoder.target_factor(table[findings.target]), Counter[Any]()
    for label, count in zip(factor.values, np.bincount(factor.indices).tolist(), strict=False):
        classes[label] += count
    columns = columns_of(table.drop_columns(findings.target))
    values = {
        name: _Values.of(columns, place, guards.may_number_rows(name, name in findings.indexes))
        for place, name in enumerate(columns.names)
    }
    return findings, +classes, values


def summarise(
    fragments: list[Fragment],
    target: str,
    options: ReadOptions,
    max_bins: int | None,
    mapper: Callable[..., Iterable[Any]],
) -> Summary:
    """`mapper` is an engine's `map`."""
    reader: FragmentReader | None = FragmentReader(target, options)
    while reader:
        consensus = Consensus(reader)
        classes: list[Counter[Any]] = []
        labels: set[Any] = set()
        columns: dict[str, _Values] = {}
        parts = mapper(_summarise, fragments, shared=(reader,))
        for fragment, (findings, counts, values) in zip(fragments, parts, strict=True):
            consensus.add(fragment, findings)
            classes += [counts] if counts else []
            labels |= counts.keys()
            if len(labels) > 2 * encoder.MAX_CLASSES:  # before they fill the driver's memory
                _classes(consensus, labels, sum(map(Counter.total, classes)))
            for name, found in values.items():
                columns[name] = columns.get(name, _Values(0)).merged(found)
        if not classes:
            raise InputError("The data set has no rows with a target.")
        # Some fragments may have been misled by their own rows.
        reader = consensus.better_reader(labels, partial(mapper, tasks=consensus.fragments))

    n_rows, first = sum(map(Counter.total, classes)), consensus.first
    encoder.check_shape(n_rows, len(columns))
    ordered = _classes(consensus, labels, n_rows)
    meanings = {n: _settle(n, found, n_rows, max_bins, consensus) for n, found in columns.items()}
    domain = encoder.domain_of(meanings, ordered, first.categorical, target=first.target)
    if len(reasons := domain.left_out) == len(columns):
        raise guards.no_column_left({name: guards.with_remedy(reasons[name]) for name in reasons})
    counts = np.zeros((len(classes), len(ordered)), np.int64)
    for row, own in zip(counts, classes, strict=True):
        np.add.at(row, places_in(domain.labels, texts_of(list(own))), list(own.values()))
    read = consensus.reader, consensus.fragments, consensus.checksums
    return Summary(domain, *read, counts, consensus.n_without_target)


def _classes(consensus: Consensus, labels: set[Any], n_rows: int) -> list[Any]:
    target = consensus.first.target
    values = [it for it in consensus.as_categories(target, labels) if it is not None]
    refuse_continuous(target, pa.array(values).unique(), n_rows, consensus.reader.options)
    return encoder.classes_of(values)


def _settle(
    name: str, values: _Values, n_rows: int, max_bins: int | None, consensus: Consensus
) -> encoder.Meaning:
    first, has_missing = consensus.first, values.n_present < n_rows
    is_index, is_kept = name in first.indexes, name in first.categorical | first.numeric
    if values.sketch is None:
        found = consensus.as_categories(name, values.categories) if is_kept else values.categories
        categories = list({*found, *[None] * has_missing})
        return encoder.settle_categories(
            name, categories, values.n_present, is_kept=is_kept, is_index=is_index
        )
    may_be_ids = len(values.least) and values.kind == Kind.REAL and not is_kept
    if may_be_ids and (reason := guards.reason_against_numbers(values.least, is_index)):
        return encoder.left_out(reason)
    if max_bins is None and len(values.sketch.counts) > MAX_BINS:
        raise InputError(
            f"Column {name!r} has more than {MAX_BINS:,} distinct values, too many for exact "
            "thresholds on shards. Pass --max-bins, for example --max-bins 255."
        )
    bins = values.sketch._replace(has_missing=has_missing).bins(max_bins or MAX_BINS)
    return encoder.settle_bins(name, bins, values.kind, values.notation)
