"""Building a source package: its cells, rows and facts, as files and as tables."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_ledger.sources.facts import Fact
from pytest_ledger.sources.grid import Cell, Grid
from pytest_ledger.sources.keys import SheetKeys, key
from pytest_ledger.sources.layout import SPEC
from pytest_ledger.sources.package import Package
from pytest_ledger.sources.parsers.delimited import DelimitedGrid, normalised_name
from pytest_ledger.sources.problems import Problem
from pytest_ledger.sources.quality import gates
from pytest_ledger.sources.urls import without_secrets
from pytest_ledger.sources.yaml_files import dump_yaml
from pytest_ledger.store.build import PACKAGE_FOLDER, Subject, draft_build, finish, write_report
from pytest_ledger.store.database import DATABASE, Database, as_json, storable, writing
from pytest_ledger.store.folders import write_jsonl, write_lines
from pytest_ledger.text import Json

_ALIGNMENT = (
    *("source_concept", "concept", "concept_relation", "legal_vintage", "period_type", "period"),
    *("concept_authority", "concept_evidence_url", "concept_evidence_notes"),
)
_UNTRACED_FACTS = """
    SELECT DISTINCT source_record_id FROM aggregate_facts
    LEFT JOIN fact_source_cells USING (fact_key) LEFT JOIN source_cells USING (source_cell_key)
    WHERE address IS NULL OR role = 'value' AND cell_type != 'number'
"""


def build_package(package: Package, out: Path, *, replace: bool = False) -> dict[str, Any]:
    """Write the build of `package` to `out`, and return its summary."""
    with draft_build(out, replace) as draft:
        _write_snapshot(draft / PACKAGE_FOLDER, package)
        with writing(draft / DATABASE) as database:
            _store_artifact(database, package)
            _store_rows(draft, database, package)
            _store_cells(draft, database, package)
            _store_facts(draft, database, package)
            _store_lineage(database, package)
            _store_alignments(draft, database, package.facts)
            untraced = database.connection.execute(_UNTRACED_FACTS).fetchall()
        _write_regions(draft, package)
        _report_records(draft, package)
        lineage = [Problem("lineage", f"{name} has no stored cell") for (name,) in untraced]
        return finish(draft, _subject(package), {"lineage": lineage, **gates(package)})


def _subject(package: Package) -> Subject:
    date = re.match(r"\d{4}-\d\d-\d\d", package.spec.artifact.extracted_at)
    return Subject(
        kind="source_package",
        shelf=package.shelf._replace(year=str(package.year.number)),
        title=package.spec.label or package.shelf.package_id,
        date=date[0] if date else str(package.year.number),
        raw_year=package.shelf.year,
        raw_files={package.entry.filename: package.entry.checksum},
    )


def _write_snapshot(folder: Path, package: Package) -> None:
    """The spec, and the part of the manifest that was read. Publishing changes neither."""
    folder.mkdir()
    (folder / SPEC).write_bytes(package.spec_text.encode())
    entry = package.entry.model_dump(
        include={"filename", "source_url", "sha256", "size_bytes", "year", "years"},
        exclude_none=True,
    )
    manifest = {"source_id": package.shelf.source_id, "package_id": package.shelf.package_id}
    files = {package.shelf.year: entry | {"source_url": without_secrets(package.entry.source_url)}}
    text = dump_yaml(manifest | {"files": files})
    (folder / package.spec.artifact.manifest).write_bytes(text.encode())


def _store_artifact(database: Database, package: Package) -> None:
    artifact = package.spec.artifact
    details = {
        "source_url": without_secrets(package.entry.source_url),
        "size_bytes": package.entry.size_bytes,
        "extracted_at": artifact.extracted_at,
        "extraction_method": artifact.extraction_method,
    }
    database.insert("source_artifacts", [package.source | details])


def _store_rows(draft: Path, database: Database, package: Package) -> None:
    grid = package.grids[0]
    if not isinstance(grid, DelimitedGrid):
        write_lines(draft / "source_rows.jsonl", ())
        write_report(draft, "source_rows", {"row_count": 0, "columns": []})
        return
    keys = SheetKeys(package.entry.sha256, grid.name)
    columns = (
        (keys.column(number), package.entry.sha256, grid.name, number, name, normalised_name(name))
        for number, name in enumerate(grid.header, 1)
    )
    database.insert_tuples("source_columns", 6, columns)
    first = grid.header_row + 1
    records = (
        (row, keys.row_digest(row), values) for row, values in enumerate(grid.records, first)
    )
    database.insert_tuples("delimited_records", 3, records)
    numbered = enumerate(grid.records, first)
    lines = (f'{{"row_number":{row},"values":{values}}}' for row, values in numbered)
    write_lines(draft / "source_rows.jsonl", lines)
    write_report(draft, "source_rows", {"row_count": len(grid.records), "columns": grid.header})


def _store_cells(draft: Path, database: Database, package: Package) -> None:
    types: Counter[str] = Counter()
    with (draft / "source_cells.jsonl").open("w", encoding="utf-8", newline="\n") as file:

        def rows(grid: Grid, cells: Iterator[Cell]) -> Iterator[tuple[Any, ...]]:
            keys, sheet = SheetKeys(package.entry.sha256, grid.name), as_json(grid.name)
            for cell in cells:
                row, column, value = cell
                file_row, address, kind = grid.file_row(row), cell.address, cell.type
                cell_key, value_json = keys.cell(file_row, column), as_json(value)
                in_record = isinstance(grid, DelimitedGrid) and grid.has_record(row)
                types[kind] += 1
                file.write(
                    f'{{"source_cell_key":"{cell_key}","sheet_name":{sheet},"address":"{address}",'
                    f'"cell_type":"{kind}","value":{value_json}}}\n'
                )
                yield (
                    *(cell_key, package.entry.sha256, grid.name, row, column, address, kind),
                    *(value_json, _text(value), _number(value), file_row),
                    keys.row(file_row) if in_record else None,
                )

        for grid in package.grids:
            database.insert_tuples("source_cells", 12, rows(grid, _cells(grid, package)))
    sheets = [grid.name for grid in package.grids]
    report = {"cell_count": types.total(), "by_type": dict(sorted(types.items())), "sheets": sheets}
    write_report(draft, "source_cells", report)


def _cells(grid: Grid, package: Package) -> Iterator[Cell]:
    """Every filled cell, and any other that a fact rests on.

    A delimited file's values are stored as rows, so its own filled cells are just the header.
    """
    yield from grid.filled_cells()
    is_delimited = isinstance(grid, DelimitedGrid)
    others = {
        (grid.file_row(cell.row), cell.column): cell
        for record in package.records
        if record.grid is grid
        for cell, _ in record.lineage
        if cell.value is None or (is_delimited and cell.row > 1)
    }
    yield from (others[position] for position in sorted(others))


def _store_facts(draft: Path, database: Database, package: Package) -> None:
    facts = package.facts
    write_jsonl(draft / "facts.jsonl", facts)
    database.insert("aggregate_facts", facts)
    database.insert("source_records", (package.source | _record(fact) for fact in facts))
    database.insert("aggregate_constraints", (row for fact in facts for row in _constraints(fact)))
    counts = {
        f"by_{name}": Counter(str(fact[name]) for fact in facts)
        for name in ("record_set_id", "concept", "unit", "period")
    }
    write_report(draft, "facts", {"fact_count": len(facts), **counts})


def _record(fact: Fact) -> Json:
    return {
        "source_record_id": fact["source_record_id"],
        "source_cell_count": len(fact["source_cell_keys"]),
        "source_row_count": len(fact["source_row_keys"]),
    }


def _constraints(fact: Fact) -> Iterator[Json]:
    for ordinal, each in enumerate(fact["constraints"]):
        values = {"value_text": _text(each["value"]), "value_number": _number(each["value"])}
        yield each | values | {"fact_key": fact["fact_key"], "ordinal": ordinal}


def _store_lineage(database: Database, package: Package) -> None:
    cells = (
        (fact["fact_key"], ordinal, fact["source_cell_keys"][ordinal], link.role)
        for record, fact in zip(package.records, package.facts, strict=True)
        for ordinal, link in enumerate(record.lineage)
    )
    database.insert_tuples("fact_source_cells", 4, cells)
    rows = (
        (fact["fact_key"], ordinal, row_key)
        for fact in package.facts
        for ordinal, row_key in enumerate(fact["source_row_keys"])
    )
    database.insert_tuples("fact_source_rows", 3, rows)


def _store_alignments(draft: Path, database: Database, facts: list[Fact]) -> None:
    distinct = dict.fromkeys(
        tuple(fact[name] for name in _ALIGNMENT) for fact in facts if fact["source_concept"]
    )
    alignments = [dict(zip(_ALIGNMENT, values, strict=True)) for values in distinct]
    database.insert(
        "concept_alignments",
        (each | {"concept_alignment_key": key("concept_alignment", each)} for each in alignments),
    )
    write_report(draft, "concept_alignments", {"alignments": alignments})


def _write_regions(draft: Path, package: Package) -> None:
    """The rectangle of value cells that each record set reads."""
    cells: dict[tuple[str, str], list[Cell]] = {}
    for record, fact in zip(package.records, package.facts, strict=True):
        cells.setdefault((fact["record_set_id"], fact["sheet"]), []).extend(record.value_cells)
    regions = [
        {
            "record_set_id": record_set_id,
            "sheet_name": sheet,
            "top_row": min(cell.row for cell in region),
            "bottom_row": max(cell.row for cell in region),
            "left_column": min(cell.column for cell in region),
            "right_column": max(cell.column for cell in region),
        }
        for (record_set_id, sheet), region in cells.items()
    ]
    write_jsonl(draft / "source_regions.jsonl", regions)
    write_report(draft, "source_regions", {"region_count": len(regions)})


def _report_records(draft: Path, package: Package) -> None:
    """How many records each set gave, and how many cells they selected for each purpose."""
    sets = Counter(fact["record_set_id"] for fact in package.facts)
    write_report(draft, "source_records", {"record_count": sets.total(), "by_record_set_id": sets})
    roles = Counter(link.role for record in package.records for link in record.lineage)
    write_report(draft, "selectors", {"selector_count": sets.total(), "cells_by_role": roles})


def _text(value: Any) -> str | None:
    if isinstance(value, list | bool):
        return as_json(value)
    return None if value is None else str(value)


def _number(value: Any) -> Any:
    return storable(value) if type(value) in (int, float) else None
