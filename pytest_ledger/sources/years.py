"""Filling a year into a spec, and refusing a year that its file does not hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.manifest import Entry, Manifest
from pytest_ledger.sources.spec import Measure, RecordSet, Row, Spec

T = TypeVar("T")


@dataclass(frozen=True)
class Year:
    number: int

    def text(self, template: str) -> str:
        if "{" not in template:
            return template
        filled = template.replace("{year}", str(self.number))
        return filled.replace("{filing_year}", str(self.number + 1))

    def optional_text(self, template: str | None) -> str | None:
        return template and self.text(template)

    def value(self, template: Any) -> Any:
        """Like `text`, but digits become an integer, unless a zero leads them."""
        if isinstance(template, list):
            return [self.value(item) for item in template]
        if not isinstance(template, str):
            return template
        text = self.text(template)
        return int(text) if re.fullmatch("0|[1-9][0-9]{0,30}", text) else text

    def pick(self, key: str, fixed: T | None, by_year: dict[int, T] | None) -> T | None:
        """The value of `key`, or this year's from `<key>_by_year`."""
        if by_year is None:
            return fixed
        if self.number not in by_year:
            held = ", ".join(map(str, by_year)) or "none"
            raise LedgerError(f"{key}_by_year has no entry for {self.number} (it has: {held})")
        return by_year[self.number]


def latest_year(spec: Spec, manifest: Manifest) -> int:
    """The year to build when none is asked for."""
    key = spec.artifact.artifact_year
    mapped = [set(by_year) for by_year in _year_maps(spec)]
    years = set.intersection(*mapped) if mapped else set()
    if key is None:
        files = _years_in(*manifest.files)
        years = years & files or files
    elif not years:
        entry = manifest.entry(key)
        periods = (record_set.period for record_set in spec.record_sets)
        years = _years_in(*periods) or _years_in(entry.year) or _years_in(entry.years, key)
    if not years:
        raise LedgerError(f"{manifest.path} names no year to build: give --year")
    return max(years)


def check_year_is_held(spec: Spec, entry: Entry, year: int) -> None:
    """With `artifact_year` every year reads one file, so each record must show that it is there.

    A record shows it by finding or guarding its cell by the year. Otherwise it reads the same
    number whatever year is asked for, and that number has only the year the package gives it.
    """
    artifact = spec.artifact
    if artifact.artifact_year is None or _mentions_year(artifact.selected_rows):
        return
    listed = _years_in(entry.years)
    file_years = _years_in(entry.year) or (listed if len(listed) == 1 else set())
    file_years = file_years or _years_in(artifact.artifact_year)
    held = file_years | listed | _years_in(artifact.artifact_year, spec.package_id)
    follows_year = False
    for record_set in spec.record_sets:
        held |= _years_in(record_set.period)
        labelled = _mentions_year([record_set.period, record_set.source_record_id_prefix])
        rows = [row for row in record_set.rows if not _follows_year(record_set, row)]
        measures = [each for each in record_set.measures if not _follows_year(record_set, each)]
        follows_year |= len(rows) < len(record_set.rows) or len(measures) < len(record_set.measures)
        for measure in measures if labelled and rows else ():
            named = _years_in(measure.expected_column_header, record_set.sheet_name)
            if year not in (allowed := file_years | named):
                raise _not_held(entry, year, allowed, record_set)
            follows_year = True
    if not follows_year and held and year not in held:
        raise _not_held(entry, year, held, spec.record_sets[0])


def _not_held(entry: Entry, year: int, held: set[int], record_set: RecordSet) -> LedgerError:
    years = ", ".join(map(str, sorted(held))) or "no stated year (add `year` to its manifest entry)"
    return LedgerError(
        f"{entry.filename} does not hold {year}: {record_set.record_set_spec_id} reads the same"
        f" cells for any year, and they are for {years}"
    )


def _follows_year(record_set: RecordSet, axis: Row | Measure) -> bool:
    templates = [record_set.sheet_name, axis.expected_column_header]
    if isinstance(axis, Row):
        templates.append(axis.expected_row_header)
        templates += [guard.expected_value for guard in axis.guard_cells]
        templates += [str(guard.expected_values) for guard in axis.range_label_guards]
    return _mentions_year(templates) or bool(
        record_set.sheet_name_by_year
        or record_set.period_by_year
        or axis.column_by_year
        or axis.expected_column_header_by_year
    )


def _year_maps(spec: Spec) -> Iterator[dict[int, Any]]:
    maps: list[dict[int, Any] | None] = [spec.artifact.sheet_name_by_year]
    for record_set in spec.record_sets:
        maps += [record_set.sheet_name_by_year, record_set.period_by_year]
        for axis in (*record_set.rows, *record_set.measures):
            maps += [axis.column_by_year, axis.expected_column_header_by_year]
    return filter(None, maps)


def _mentions_year(templates: object) -> bool:
    return bool(re.search(r"\{(filing_)?year\}", str(templates)))


def _years_in(*values: object) -> set[int]:
    return set(map(int, re.findall(r"(?<![0-9])[12][0-9]{3}(?![0-9])", str(values))))
