"""Drafting a spec from a file. It builds as it stands, and guards every label that it rests on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.grouping import group_by
from pytest_ledger.sources.grid import Grid, column_name
from pytest_ledger.sources.package import parse_spec, read_records
from pytest_ledger.sources.tables import Figure, figures, numbers_in_prose, period_type
from pytest_ledger.sources.yaml_files import dump_yaml
from pytest_ledger.sources.years import Year

MAX_FIGURES = 1_000  # of a sheet: a draft is for a person to read
_TO_FILL_IN = ("geography_id", "geography_level", "entity", "domain", "groupby_dimension")
_ADVICE = """\
# A draft. Check each unit, aggregation and period, replace each `unknown`, and delete the rows and
# measures that you will not cite. A fact's id is <source_record_id_prefix>.<value_id>.<measure_id>.
"""


@dataclass(frozen=True)
class Draft:
    text: str
    year: int
    ids: list[str]  # of its facts
    cut_short: list[str]  # the sheets that have more numbers than were drafted


def slug(*words: object) -> str:
    text = " ".join(str(word).removesuffix("T00:00:00") for word in words).lower()
    return re.sub(r"[\W_]+", "_", text)[:60].strip("_")


def draft_spec(
    filename: str,
    reading: dict[str, Any],
    grids: list[Grid],
    source_id: str,
    package_id: str,
    year: int | None,
    unit: str,
) -> Draft:
    """`reading` holds the keys of `artifact` that gave `grids`."""
    sheets = _figures_by_sheet(grids, "html" in reading["parser"] or "pdf" in reading["parser"])
    if not sheets:
        raise LedgerError(
            f"{filename} has no row with a label and then a number: `ledger cells` shows how it"
            " is read"
        )
    year = year or _year_of(filename, [each for found in sheets.values() for each in found])
    ids = _Ids()
    record_sets: list[dict[str, Any]] = []
    for sheet, found in sheets.items():
        own = f".{ids.new(slug(sheet) or 'sheet')}" if len(sheets) > 1 else ""
        record_sets += _record_sets(sheet, found[:MAX_FIGURES], package_id + own, year, unit)
    if "delimited" in reading["parser"]:  # or it would follow the name of a revised file
        reading = reading | {"sheet_name": grids[0].name}
    provenance = {
        "source_name": source_id,
        "source_table": filename,
        "vintage": str(year),
        "extracted_at": date.today().isoformat(),
        "extraction_method": "cells read by address",
    }
    spec = {
        "schema_version": "ledger.source_package.v1",
        "package_id": package_id,
        "artifact": provenance | reading,
        "record_sets": record_sets,
    }
    cut_short = [sheet for sheet, found in sheets.items() if len(found) > MAX_FIGURES]
    text, path = _ADVICE + dump_yaml(spec), Path(filename)
    records = read_records(path, parse_spec(text, path), grids, Year(year))
    return Draft(text, year, [record.id for record in records], cut_short)


def _figures_by_sheet(grids: list[Grid], is_document: bool) -> dict[str, list[Figure]]:
    """A document's prose is drafted only when it has no table."""
    tables = [grid for grid in grids if not (is_document and grid.name == "document_numbers")]
    for find, among in ((figures, tables), (numbers_in_prose, grids[-1:] * is_document)):
        sheets = {grid.name: list(islice(find(grid), MAX_FIGURES + 1)) for grid in among}
        if any(sheets.values()):
            break
    return {sheet: found for sheet, found in sheets.items() if found}


def _year_of(filename: str, found: list[Figure]) -> int:
    years = re.findall(r"(?<![0-9])(?:19|20)[0-9]{2}(?![0-9])", filename)
    years = years or [_period(each)[1][:4] for each in found if each.period]
    if not years:
        raise LedgerError(f"{filename} does not say which year it is for: give --year")
    return max(map(int, years))


def _period(figure: Figure, year: int = 0) -> tuple[str | None, str]:
    if figure.period is None:
        return "calendar_year", str(year)
    return period_type(figure.period), str(figure.period.value).strip()


class _Ids:
    def __init__(self) -> None:
        self._used: Counter[object] = Counter()

    def new(self, name: str, scope: object = None) -> str:
        """`name`, or `name-2` if it is taken. A slug has no hyphen, so that one is free."""
        self._used[scope, name] += 1
        return name if (count := self._used[scope, name]) == 1 else f"{name}-{count}"


def _record_sets(
    sheet: str, found: list[Figure], prefix: str, year: int, unit: str
) -> Iterable[dict[str, Any]]:
    """A set has one period, and a number for each of its rows in each of its columns."""
    columns = group_by(found, lambda each: (_period(each, year), each.cell.column, each.header))
    sets: dict[Any, list[list[Figure]]] = defaultdict(list)
    for (period, *_), column in columns.items():
        sets[period, tuple(figure.cell.row for figure in column)].append(column)
    ids = _Ids()
    value_ids: dict[tuple[str, int], str] = {}
    for ((kind, period), _), its_columns in sets.items():
        rows = [_row(figure) for figure in its_columns[0]]
        for row in rows:  # a row that is in several sets keeps its id
            if (place := (period, row["row_number"])) not in value_ids:
                value_ids[place] = ids.new(row["value_id"], period)
            row["value_id"] = value_ids[place]
        measures = [_measure(column[0], sheet, unit) for column in its_columns]
        for measure in measures:
            measure["measure_id"] = ids.new(measure["measure_id"], ("measure", period))
        set_id = ids.new(f"{prefix}.{slug(period)}")
        yield {
            "record_set_id": set_id,
            "record_set_spec_id": f"{set_id}.v1",
            "source_record_id_prefix": f"{prefix}.{slug(period)}",
            "sheet_name": sheet,
            "period_type": kind,
            "period": period,
            **dict.fromkeys(_TO_FILL_IN, "unknown"),
            "rows": rows,
            "measures": measures,
        }


def _row(figure: Figure) -> dict[str, Any]:
    first, *others = figure.labels
    named = [cell.value for cell in figure.labels if cell != figure.period]
    row: dict[str, Any] = {
        "value_id": slug(*named) or (f"row_{first.row}" if named else "all"),
        "label": str(first.value),
        "ordinal": first.row,
        "row_number": first.row,
    }
    if first.column != 1:
        row["expected_row_header_column"] = column_name(first.column)
    if others:
        row["guard_cells"] = [
            {"column": column_name(cell.column), "expected_value": str(cell.value)}
            for cell in others
        ]
    return row


def _measure(figure: Figure, sheet: str, unit: str) -> dict[str, Any]:
    header, column = figure.header, column_name(figure.cell.column)
    title = f"column {column}" if header is None else str(header.value)
    label = title
    if header and header == figure.period:  # then only the sheet's name can say what it is
        label = "value" if re.fullmatch(r"(sheet|table_)\d*", sheet.lower()) else sheet
    name = slug(label) or slug("column", column)
    measure = {"measure_id": name, "label": label, "ordinal": figure.cell.column, "column": column}
    if header:
        measure |= {"expected_column_header_row": header.row, "expected_column_header": title}
    return measure | {"concept": name, "unit": unit, "aggregation": "sum"}
