"""Reading each fragment of a data set as its rows would be read in the whole table.

A fragment is first read by its own cells, and tells what it found. If the findings on a column
differ, or rest on how many cells have each form, the column is decided from the census of all
fragments. Those that read it otherwise then have to be read again.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa

from distdt.data.categories import texts_of
from distdt.data.notations import with_notations
from distdt.data.reading import declared
from distdt.data.reading.converting import Converter, Roles
from distdt.data.reading.forms import Census, merged_census
from distdt.data.reading.fragments import Fragment, check_same_columns
from distdt.data.reading.inference import Decision, Hints, proven_marks
from distdt.data.reading.names import Names
from distdt.data.reading.options import ReadOptions
from distdt.data.reading.refusals import ColumnError, refusal
from distdt.data.reading.table import refuse_single_column, resolve_target, wanted_names
from distdt.data.reading.text import Converted, TextColumn
from distdt.data.schema import Kind
from distdt.errors import InputError
from distdt.locations import named_in_errors, shown

_UNREADABLE = "unreadable"


class Findings(NamedTuple):
    checksum: str
    names: list[str]  # of all columns; none if there is no row with a target
    target: str
    categorical: set[str]  # the columns that options name so
    numeric: set[str]
    indexes: set[str]
    texts: set[str]  # columns whose type the file does not state
    # A Decision, or the type that the file states. A column without a value has none.
    verdicts: dict[str, Hashable]
    censuses: dict[str, Census]  # where one was taken
    usual_mark: str | None
    unused_markers: set[str]
    n_without_target: int


@dataclass(frozen=True)
class FragmentReader:
    target: str
    options: ReadOptions
    decisions: Mapping[str, Decision] = field(default_factory=dict)

    def read(self, fragment: Fragment, *, is_first: bool = False) -> tuple[pa.Table, Findings]:
        """The target and the columns that options call categorical have their cells as typed.

        Censuses are only reported if this `is_first`, and not a reading for the rows themselves.
        """
        with named_in_errors(fragment.location):
            converter, target, checksum = self._open(fragment, self.decisions)
            roles, cells = converter.roles(target), converter.cells
            if cells.weights is not None:
                raise InputError("Its rows have weights, which shards lack. Pass --no-shard.")
            columns, verdicts, censuses = {}, dict[str, Hashable](), {}
            for name, raw in zip(cells.table.column_names, converter.table.columns, strict=True):
                if name in roles.dropped or not declared.is_usable(raw):
                    continue
                try:
                    read = columns[name] = self._convert(converter, name, target, roles)
                except ColumnError:  # which the other fragments may settle
                    columns[name], verdicts[name] = Converted(pa.nulls(len(raw))), _UNREADABLE
                    continue
                if read.column.null_count < len(raw):
                    verdicts[name] = read.decision or declared.common_type(raw.type)
                    if read.census and is_first and not self.decisions:
                        censuses[name] = read.census()
        table = pa.table({name: it.column for name, it in columns.items()})
        findings = Findings(
            checksum,
            cells.table.column_names if len(table) else [],
            target,
            roles.categorical,
            roles.numeric,
            set(filter(converter.is_index, columns)),
            columns.keys() - cells.declared,
            verdicts,
            censuses,
            cells.decimal,
            converter.unused_markers(),
            len(cells.table) - len(table),
        )
        return with_notations(table, {n: it.notation for n, it in columns.items()}), findings

    def censuses(self, names: Sequence[str], fragment: Fragment) -> dict[str, Census]:
        with named_in_errors(fragment.location):
            converter, _, _ = self._open(fragment, names)
            return {name: converter.text(name).census for name in names}

    def proven_marks(self, fragment: Fragment) -> dict[str, set[str]]:
        return self._open(fragment, ())[0].proven_marks

    def _open(self, fragment: Fragment, as_text: Collection[str]) -> tuple[Converter, str, str]:
        cells, checksum = fragment.cells(self.options, wanted_names(self.target, None))
        converter = Converter(declared.as_text(cells, as_text, self.options), self.options)
        target = resolve_target(self.target, cells.table, self.options)
        refuse_single_column(cells.table)
        converter.keep_rows_with(converter.as_typed(target).column)
        return converter, target, checksum

    def _convert(self, converter: Converter, name: str, target: str, roles: Roles) -> Converted:
        if name in self.decisions:
            return converter.text(name).as_decided(self.decisions[name])
        if name == target or name in roles.categorical:
            return converter.as_typed(name)
        if name in roles.numeric:
            return converter.as_kind(name, Kind.REAL)
        return converter.inferred(name)


def _verdict(found: Hashable) -> Hashable:
    """Plain numbers in text agree with numbers that a file declares."""
    return pa.float64() if found == Decision(Kind.REAL) else found


class Consensus:
    """Takes findings one at a time, so that the driver never holds them all."""

    first: Findings

    def __init__(self, reader: FragmentReader) -> None:
        self.reader, self.n_without_target = reader, 0
        self.fragments: list[Fragment] = []  # those that have rows
        self.checksums: list[str] = []
        self._verdicts: dict[str, set[Hashable]] = defaultdict(set)
        self._censuses: dict[str, Census] = defaultdict(dict)
        self._seen_in: dict[tuple[str, str], Fragment] = {}  # for each example of a census
        self._texts, self._uncounted, self._usual_marks = set[str](), set[str](), set[Any]()

    def add(self, fragment: Fragment, findings: Findings) -> None:
        self.n_without_target += findings.n_without_target
        if not findings.names:
            return
        if not self.fragments:
            self.first, self._unused_markers = findings, findings.unused_markers
        self.fragments.append(fragment)
        self.checksums.append(findings.checksum)
        check_same_columns(self.fragments[0], self.first.names, fragment, findings.names)
        self._texts |= findings.texts
        self._uncounted |= findings.verdicts.keys() - findings.censuses.keys()
        self._usual_marks.add(findings.usual_mark)
        self._unused_markers &= findings.unused_markers
        for name, verdict in findings.verdicts.items():
            self._verdicts[name].add(_verdict(verdict))
        self._count(fragment, findings.censuses)

    def as_categories(self, name: str, values: Collection[Any]) -> list[Any]:
        """From those of the target or of a column that options call categorical, in their order."""
        has_fractions = name == self.first.target and any(
            isinstance(value, float) and value % 1 for value in values
        )
        if not (name in self._texts or len(self._verdicts[name]) > 1 or has_fractions):
            return list(values)
        column = self._text(texts_of(list(values)), set).as_categories().column
        return list(column.to_pylist())

    def better_reader(
        self, labels: Collection[Any], ask: Callable[..., Iterable[Any]]
    ) -> FragmentReader | None:
        """None if every fragment was read rightly. `ask` maps a function over the fragments."""
        reader, first = self.reader, self.first
        for marker in self._unused_markers:
            Names(first.names).require(marker.partition("=")[0], "--missing")
        classes = zip(labels, self.as_categories(first.target, labels), strict=True)
        if lost := [f"{first.target}={label}" for label, read in classes if read is None]:
            missing = *reader.options.missing, *lost
            return replace(reader, options=replace(reader.options, missing=missing))
        if reader.decisions:
            return None
        decisions = self._decide(ask)
        is_wrong = any(self._verdicts[name] != {_verdict(it)} for name, it in decisions.items())
        is_unchecked = not self._uncounted.isdisjoint(decisions)
        return replace(reader, decisions=decisions) if is_wrong or is_unchecked else None

    def _decide(self, ask: Callable[..., Iterable[Any]]) -> dict[str, Decision]:
        names = [name for name in self.first.names if self._is_in_doubt(name)]
        if uncounted := [name for name in names if name in self._uncounted]:
            self._censuses |= {name: {} for name in uncounted}
            answers = ask(FragmentReader.censuses, shared=(self.reader, uncounted))
            for fragment, censuses in zip(self.fragments, answers, strict=True):
                self._count(fragment, censuses)

        @cache
        def marks() -> set[str]:
            answers = ask(FragmentReader.proven_marks, shared=(self.reader,))
            plain = (found[name] for found in answers for name in found if name not in names)
            return set().union(*plain, *(proven_marks(self._censuses[name]) for name in names))

        decisions, faults = {}, {}
        for name in names:
            census = self._censuses[name]
            column = self._text([text for it in census.values() for text in it.examples], marks)
            column.census = census
            try:
                read = (
                    column.as_kind(Kind.REAL) if name in self.first.numeric else column.inferred()
                )
                assert read.decision
                decisions[name] = read.decision
            except ColumnError as fault:
                faults[name] = fault
        if faults:
            raise refusal(faults, self._first_of, can_drop=True)
        return decisions

    def _is_in_doubt(self, name: str) -> bool:
        verdicts = self._verdicts.get(name, set())
        if not verdicts or name == self.first.target or name in self.first.categorical:
            return False
        is_plain = not self._censuses.get(name) and verdicts == {pa.float64()}
        return not is_plain and (
            name in self._texts or len(verdicts) > 1 or _UNREADABLE in verdicts
        )

    def _count(self, fragment: Fragment, censuses: Mapping[str, Census]) -> None:
        for name, census in censuses.items():
            merged = self._censuses[name] = merged_census(self._censuses[name], census)
            for form in census:
                for text in merged[form].examples:
                    self._seen_in.setdefault((name, text), fragment)

    def _text(self, cells: list[Any], other_marks: Callable[[], set[str]]) -> TextColumn:
        usual = next(iter(self._usual_marks)) if len(self._usual_marks) == 1 else None
        hints = Hints(self.reader.options, other_marks, usual)
        return TextColumn(pa.chunked_array([cells], pa.string()), (), hints)

    def _first_of(self, name: str, cells: Sequence[str]) -> tuple[str, str]:
        return f"in {shown(self._seen_in[name, cells[0]].location)}", cells[0]
