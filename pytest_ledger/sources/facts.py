"""A record as a fact: its number with everything needed to read it and to trace it."""

from typing import Any

from pytest_ledger.sources.grid import column_name
from pytest_ledger.sources.keys import SheetKeys, key
from pytest_ledger.sources.parsers.delimited import DelimitedGrid
from pytest_ledger.sources.records import Record
from pytest_ledger.sources.years import Year
from pytest_ledger.text import Json

Fact = dict[str, Any]  # a line of facts.jsonl

_GEOGRAPHY = ("geography_id", "geography_level", "geography_name", "geography_vintage")

# A revised value is another fact. Reworded labels or evidence are not.
_IDENTITY = (
    *("source_record_id", "value", "unit", "concept", "aggregation", "period_type", "period"),
    *("geography_level", "geography_id", "geography_vintage", "entity", "entity_role", "domain"),
    *("filters", "assertion", "source_name", "source_table", "source_file", "vintage"),
)


def fact_of(record: Record, source: dict[str, Any], year: Year) -> Fact:
    """`source` describes the publisher's file, and is the same for every fact of a package."""
    fact = {
        "source_record_id": record.id,
        "value": record.value,
        **_meaning(record, year),
        **_population(record, year),
        **_place_in_table(record, year),
        **source,
        **_lineage(record, SheetKeys(source["artifact_sha256"], record.grid.name)),
    }
    identity = {name: fact[name] for name in _IDENTITY}
    identity["constraints"] = [each | {"label": None} for each in fact["constraints"]]
    fact["fact_key"] = key("fact", identity)
    return fact


def restricting(filters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in filters.items() if value not in (None, "all")}


def _copied(entry: object, *keys: str) -> Json:
    return {name: getattr(entry, name) for name in keys}


def _meaning(record: Record, year: Year) -> dict[str, Any]:
    record_set, measure = record.record_set, record.measure
    coverage = record_set.period_coverage
    return {
        "label": f"{measure.label}: {record.row.label}",
        **_copied(measure, "unit", "aggregation"),
        "period_type": record_set.period_type,
        "period": year.value(year.pick(record_set, "period")),
        "period_coverage": coverage and coverage.model_dump(exclude_none=True),
        **_copied(measure, "concept", "source_concept", "concept_relation"),
        **_copied(measure, "concept_authority", "concept_evidence_url"),
        "concept_evidence_notes": year.optional_text(measure.concept_evidence_notes),
        "legal_vintage": year.optional_text(measure.legal_vintage),
        **_copied(record_set, "provenance_class", "survey_instrument", "assertion"),
    }


def _population(record: Record, year: Year) -> dict[str, Any]:
    record_set, row, measure = record.record_set, record.row, record.measure
    merged = record_set.shared_filters | row.filters | measure.filters
    filters = {name: year.value(value) for name, value in merged.items()}
    stated = [
        vars(constraint) | {"value": year.value(constraint.value)}
        for constraint in (*record_set.shared_constraints, *row.constraints, *measure.constraints)
    ]
    implied = [
        {"variable": name, "operator": "in" if isinstance(value, list) else "==", "value": value}
        | {"unit": None, "role": "filter", "label": None}
        for name, value in restricting(filters).items()
    ]
    return {
        **{name: getattr(row, name) or getattr(record_set, name) for name in _GEOGRAPHY},
        **_copied(record_set, "entity", "entity_role", "domain"),
        "filters": filters,
        "constraints": stated or implied,
    }


def _place_in_table(record: Record, year: Year) -> dict[str, Any]:
    record_set, row, measure = record.record_set, record.row, record.measure
    column_id = row.source_column_id or measure.source_column_id or measure.measure_id
    return {
        "record_set_id": year.text(record_set.record_set_id),
        **_copied(record_set, "record_set_spec_id", "groupby_dimension"),
        "value_id": row.value_id,
        "row_ordinal": row.ordinal,
        "measure_id": measure.measure_id,
        "measure_ordinal": measure.ordinal,
        "source_row_id": row.source_row_id or row.value_id,
        "source_column_id": year.text(column_id),
        "table_record_kind": row.table_record_kind,
    }


def _lineage(record: Record, keys: SheetKeys) -> dict[str, Any]:
    grid, values = record.grid, record.value_cells
    column = column_name(values[0].column)
    file_rows = [grid.file_row(cell.row) for cell in values]
    lineage: dict[str, Any] = {
        "sheet": grid.name,
        "cell": _addresses(column, [cell.row for cell in values]),
        "file_cell": _addresses(column, file_rows),
        "lineage": [cell.address for cell, _ in record.lineage],
        "source_cell_keys": [
            keys.cell(grid.file_row(cell.row), cell.column) for cell, _ in record.lineage
        ],
        "source_row_keys": [],
    }
    if isinstance(grid, DelimitedGrid):
        lineage["source_lines"] = file_rows
        lineage["source_row_keys"] = [keys.row(row) for row in file_rows]
    return lineage


def _addresses(column: str, rows: list[int]) -> str:
    """`B4`, `B4:B9`, or a list where the rows are not next to each other."""
    if len(rows) > 1 and rows == list(range(rows[0], rows[0] + len(rows))):
        return f"{column}{rows[0]}:{column}{rows[-1]}"
    return ",".join(f"{column}{row}" for row in rows)
