"""Filling a year into a spec, and refusing a year that its file does not hold."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources.manifest import Entry, Manifest
from pytest_ledger.sources.spec import Measure, RecordSet, RowSpec, Spec

DEFAULT_YEAR = 2023  # the format's own, which scripts leave unsaid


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

    def pick(self, entry: object, key: str) -> Any:
        """The entry's value of `key`, or this year's from its `<key>_by_year`."""
        if (by_year := getattr(entry, f"{key}_by_year")) is None:
            return getattr(entry, key)
        if self.number not in by_year:
            held = ", ".join(map(str, by_year)) or "none"
            raise LedgerError(f"{key}_by_year has no entry for {self.number} (it has: {held})")
        return by_year[self.number]


def default_year(spec: Spec, manifest: Manifest) -> int:
    """The year to build when none is asked for: the format's if it is held, or else the latest."""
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
    if DEFAULT_YEAR in years:
        with suppress(LedgerError):
            check_year_is_held(spec, manifest.entry(key or str(DEFAULT_YEAR)), DEFAULT_YEAR)
            return DEFAULT_YEAR
    return max(years)


def check_year_is_held(spec: Spec, entry: Entry, year: int) -> None:
    """With `artifact_year` every year reads one file, so each record must show that it is there.

    A record shows it by finding or guarding its cell by the year. Otherwise it reads the same
    number whatever year is asked for, and that number has only the year the package gives it.
    """
    artifact = spec.artifact
    if artifact.artifact_year is None or _mentions_year(artifact.selected_rows):
        return
    stated = _years_in(entry.year) or _only(_years_in(entry.years))
    stated = stated or _years_in(artifact.artifact_year) | _only(_years_in(spec.package_id))
    held = stated | _years_in(entry.years, artifact.artifact_year, spec.package_id)
    is_confirmed = False
    for record_set in spec.record_sets:
        held |= _years_in(record_set.period)
        measures = _fixed_measures(spec, record_set)
        is_confirmed |= len(measures) < len(record_set.measures)
        if _mentions_year([record_set.period, record_set.source_record_id_prefix]):
            for measure in measures:
                named = _years_in(record_set.period, measure.expected_column_header)
                if year not in (allowed := named | stated):
                    raise _not_held(entry, year, allowed)
                is_confirmed = True
    if not is_confirmed and held and year not in held:
        raise _not_held(entry, year, held)


def _not_held(entry: Entry, year: int, held: set[int]) -> LedgerError:
    years = ", ".join(map(str, sorted(held))) or "no stated year"
    return LedgerError(
        f"{entry.filename} does not hold {year}: the spec reads the same cells for any year, and"
        f" they are for {years} (if not, set `year` in the file's manifest entry)"
    )


def _fixed_measures(spec: Spec, record_set: RecordSet) -> list[Measure]:
    """The measures for which some row reads and guards the same cells in any year."""
    names_a_sheet = "delimited" not in spec.artifact.parser  # else the name is only a label
    sheet_varies = record_set.sheet_name_by_year or _mentions_year(record_set.sheet_name)
    axes = (*record_set.rows, *record_set.measures)
    checks_headers = any(axis.expected_column_header_row for axis in axes)
    if (
        record_set.period_by_year
        or (names_a_sheet and sheet_varies)
        or all(_follows_year(row, checks_headers) for row in record_set.rows)
    ):
        return []
    return [each for each in record_set.measures if not _follows_year(each, checks_headers)]


def _follows_year(axis: RowSpec | Measure, checks_headers: bool) -> bool:
    header = axis.expected_column_header_by_year or _mentions_year(axis.expected_column_header)
    if axis.column_by_year or (checks_headers and header):
        return True
    if not isinstance(axis, RowSpec):
        return False
    cells = [guard.expected_value for guard in axis.guard_cells]
    ranges = [guard.expected_values for guard in axis.range_label_guards]
    return _mentions_year([axis.expected_row_header or axis.label, cells, ranges])


def _only(years: set[int]) -> set[int]:
    return years if len(years) == 1 else set()


def _year_maps(spec: Spec) -> Iterator[dict[int, Any]]:
    entries = [each for own in spec.record_sets for each in (own, *own.rows, *own.measures)]
    for entry in (spec.artifact, *entries):
        yield from (value for key, value in entry if key.endswith("_by_year") and value)


def _mentions_year(templates: object) -> bool:
    return bool(re.search(r"\{(filing_)?year\}", str(templates)))


def _years_in(*values: object) -> set[int]:
    return set(map(int, re.findall(r"(?<![0-9])[12][0-9]{3}(?![0-9])", str(values))))
