"""A first pass over the fragments of a data set, which settles one Domain for all of them.

Each fragment is digested where it is read. Digests merge exactly, so the Domain is the one that
the rows would give as a single table.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

import numpy as np

from distdt.data.binning import MAX_BINS, Bins, Sketch, code_type, codes_at, exact_bins
from distdt.data.categories import codes_of, text_of
from distdt.data.columns import Factor, Reals, columns_of
from distdt.data.digest import Digest, checked_sketch, digest_of, holds_only_markers
from distdt.data.encoder import (
    NO_WEIGHTS,
    Dataset,
    Domain,
    categories_of,
    check_bins,
    check_shape,
    classes_of,
    target_factor,
)
from distdt.data.fragments import Fragment
from distdt.data.notations import LOCAL, PLAIN, Notation, in_unit
from distdt.data.reading import ReadOptions
from distdt.data.reading.descriptions import EMPTY
from distdt.data.schema import Kind
from distdt.errors import InputError
from distdt.locations import shown

# A column of numbers in some fragments and words in others is a scale, as in 2, 3, 5more, if it has
# at most this many values. Otherwise it is more likely a column of numbers with a fault.
_SCALE_STEPS = 24

_NOTATION_WORDS: dict[str, Callable[[Any], str]] = {
    "unit": in_unit,
    "date_format": "written as {}".format,
    "first_year": "in the years from {}".format,
    "zone": lambda zone: "without a zone" if zone == LOCAL else "with a zone",
}

Mapper = Callable[..., Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Survey:
    domain: Domain
    fragments: list[Fragment]
    checksums: list[str]  # of each fragment's content
    fragment_rows: np.ndarray  # rows with a target in each fragment
    class_counts: np.ndarray
    target: str
    options: ReadOptions
    left_out: dict[str, str]  # column, and why
    n_without_target: int

    @property
    def n_rows(self) -> int:
        return int(self.fragment_rows.sum())

    def fingerprint(self) -> str:
        partitions = [fragment.partition for fragment in self.fragments]
        facts = self.checksums, partitions, self.domain.schema.to_json(), self.target
        return sha256(repr(facts).encode()).hexdigest()

    def encode(self, fragment: int) -> Dataset:
        domain, n_rows = self.domain, self.fragment_rows[fragment]
        changed = f"{shown(self.fragments[fragment].location)} changed during the fit."
        try:
            reading, checksum = self.fragments[fragment].read(self.options, target=self.target)
        except InputError as error:
            raise InputError(f"{changed} {error}") from None
        if checksum != self.checksums[fragment]:
            raise InputError(changed)
        columns = columns_of(reading.table)
        places = {name: place for place, name in enumerate(columns.names)}
        encoded = []
        for column, n_codes in enumerate(domain.n_codes.tolist()):
            name, bins = domain.schema.name(column), domain.bins.column(column)
            cells = None
            if name in places:
                cells = columns.read(places[name], categorical=bins is None)
            if cells is None or (bins is not None and holds_only_markers(cells)):
                codes: np.ndarray = np.full(n_rows, n_codes - 1, code_type(n_codes))
            elif bins is None:
                assert isinstance(cells, Factor)
                codes = codes_of(
                    cells, domain.schema.values(column).to_pylist(), code_type(n_codes)
                )
            else:
                assert isinstance(cells, Reals)
                codes = codes_at(bins, *exact_bins(cells.values))
            encoded.append(codes)
        y = codes_of(target_factor(reading.table[reading.target]), domain.labels, np.uint16)
        # Kernels index by these codes unchecked.
        for codes, n_codes in zip(
            (*encoded, y), (*domain.n_codes, len(domain.classes)), strict=True
        ):
            if not 0 <= codes.min() <= codes.max() < n_codes:
                raise InputError(changed)
        return Dataset(domain, encoded, y, NO_WEIGHTS)


def survey_fragments(
    fragments: list[Fragment],
    target: str,
    options: ReadOptions,
    max_bins: int | None,
    mapper: Mapper,
) -> Survey:
    """`mapper` is an engine's `map`."""
    check_bins(max_bins)
    merger = _Merger(max_bins)
    merger.add_all(fragments, mapper(digest_of, fragments, shared=(target, options, max_bins)))
    if merger.disputed:
        # Some fragments were misled by their own rows. Read all again, with the kinds given.
        disputed = merger.disputed
        kinds = merger.kinds
        options = replace(
            options,
            categorical=(
                *options.categorical,
                *(n for n in disputed if kinds[n] == Kind.CATEGORICAL),
            ),
            numeric=(*options.numeric, *(n for n in disputed if kinds[n] == Kind.REAL)),
        )
        mixed, merger = merger.mixed, _Merger(max_bins)
        merger.add_all(fragments, mapper(digest_of, fragments, shared=(target, options, max_bins)))
        for name in mixed:
            if len(merger.values[name]) > _SCALE_STEPS:
                raise InputError(
                    f"Column {name!r} holds numbers in some files and text in others. Mend them, "
                    "or pass --missing, --categorical or --drop."
                )
    return merger.survey(options)


class _Merger:
    """Takes digests one at a time, so that the driver never holds them all."""

    def __init__(self, max_bins: int | None) -> None:
        self._max_bins = max_bins
        self._first: Digest | None = None
        self._fragments: list[Fragment] = []
        self._checksums: list[str] = []
        self._fragment_rows: list[int] = []
        self._classes: Counter[Any] = Counter()
        self._left_out: dict[str, str] = {}
        self._blanks: dict[str, set[Any]] = defaultdict(
            set
        )  # None, or markers, that fill a fragment
        self._notations: dict[str, Notation] = {}
        self._shown_in: dict[tuple[str, str], Fragment] = {}  # the first with each field of those
        self._n_without_target = 0
        self.kinds: dict[str, Kind] = {}
        self.values: dict[str, Any] = {}
        self.mixed: set[str] = set()

    @property
    def disputed(self) -> list[str]:
        misjudged = self.kinds.keys() & self._left_out.keys()
        return sorted(self.mixed | misjudged)

    def add_all(self, fragments: list[Fragment], digests: Iterable[Digest]) -> None:
        for fragment, digest in zip(fragments, digests, strict=True):
            self._n_without_target += digest.n_without_target
            if digest.classes.total():
                self._add(fragment, digest)

    def _add(self, fragment: Fragment, digest: Digest) -> None:
        self._first = self._first or digest
        if odd := set(digest.names) ^ set(self._first.names):
            raise InputError(
                f"{shown(fragment.location)} and {shown(self._fragments[0].location)} have "
                f"different columns: only one has {min(odd)!r}."
            )
        self._fragments.append(fragment)
        self._checksums.append(digest.checksum)
        self._fragment_rows.append(digest.classes.total())
        self._classes += digest.classes
        for name, reason in digest.left_out.items():
            if reason == EMPTY:
                self._blanks[name].add(None)
            else:
                self._left_out[name] = reason
        for name, markers in digest.markers.items():
            self._blanks[name].update(markers)
        for name, values in digest.values.items():
            kind = digest.kinds[name]
            if self.kinds.setdefault(name, kind) != kind:
                self.mixed.add(name)
                self.kinds[name] = Kind.CATEGORICAL
            if name in self.mixed:
                self.values[name] = []
            elif isinstance(values, Sketch):
                self._check_notation(name, digest.notations[name], fragment)
                merged = (
                    Sketch.merged([self.values[name], values]) if name in self.values else values
                )
                self.values[name] = checked_sketch(name, merged, self._max_bins)
            else:
                self.values[name] = categories_of(name, {*self.values.get(name, ()), *values})

    def _check_notation(self, name: str, notation: Notation, fragment: Fragment) -> None:
        earlier = self._notations.setdefault(name, notation)
        for field, say in _NOTATION_WORDS.items():
            before, now = getattr(earlier, field), getattr(notation, field)
            if now or field == "unit":
                where = self._shown_in.setdefault((name, field), fragment)
                if where is not fragment and say(before) != say(now):
                    raise InputError(
                        f"Column {name!r} is {say(before)} in {shown(where.location)}, and "
                        f"{say(now)} in {shown(fragment.location)}. Write it one way in all files."
                    )
        self._notations[name] = replace(notation, **earlier.to_json())

    def survey(self, options: ReadOptions) -> Survey:
        first = self._first
        if first is None:
            raise InputError("The data set has no rows with a target.")
        if self.mixed:
            raise InputError(f"Column {min(self.mixed)!r} has different types in different files.")
        marked = [name for name, blanks in self._blanks.items() if blanks != {None}]
        self.kinds = dict.fromkeys(marked, Kind.CATEGORICAL) | self.kinds
        names = [name for name in first.names if name in self.kinds]
        notations = {name: found for name, found in self._notations.items() if found != PLAIN}
        check_shape(sum(self._fragment_rows), len(names))
        classes = classes_of(_one_type(self._classes))
        class_counts: Counter[str | None] = Counter()
        for label, count in self._classes.items():
            class_counts[text_of(label)] += count
        kinds = [self.kinds[name] for name in names]
        return Survey(
            Domain.of(names, kinds, [self._meaning(name) for name in names], classes, notations),
            self._fragments,
            self._checksums,
            np.array(self._fragment_rows),
            np.array([class_counts[text_of(label)] for label in classes]),
            first.target,
            options,
            {n: self._left_out.get(n, EMPTY) for n in first.names if n not in self.kinds},
            self._n_without_target,
        )

    def _meaning(self, name: str) -> Bins | list[str | None]:
        values, blanks = self.values.get(name, []), self._blanks.get(name, ())
        if isinstance(values, Sketch):
            sketch = values._replace(has_missing=values.has_missing or bool(blanks))
            return sketch.bins(self._max_bins or MAX_BINS)
        values = _one_type([*values, *blanks])
        return [text_of(value) for value in categories_of(name, values)]


def _one_type(values: Iterable[Any]) -> list[Any]:
    """A fragment that holds only the digits among a column's categories reads them as numbers."""
    values = list(values)
    return list(map(text_of, values)) if any(isinstance(v, str) for v in values) else values
