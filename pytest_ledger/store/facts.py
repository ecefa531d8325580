"""The facts that a check can cite: those of builds, and the registry's current ones."""

import json
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

from pytest_ledger.errors import LedgerError
from pytest_ledger.options import option
from pytest_ledger.sources.citations import Citation, read_citations
from pytest_ledger.statements.expected import half_a_digit
from pytest_ledger.store import URL_VARIABLE, default_schema
from pytest_ledger.store.database import DATABASE
from pytest_ledger.text import did_you_mean

REGISTRY = "registry"

_CITED = ("source_record_id", "publisher", "file", "sha256", "sheet", "cell")
_CURRENT = """
    SELECT source_id || '/' || package_id, source_record_id, value, source_name, source_file,
        artifact_sha256, sheet, file_cell, unit, period, label
    FROM current_facts WHERE %(ids)s::text[] IS NULL OR source_record_id = ANY(%(ids)s)
    ORDER BY source_id, package_id, record_set_id, row_ordinal, measure_ordinal
"""
_VALUE_CELLS = """
    SELECT source_record_id, {number} FROM {facts}
    JOIN fact_source_cells USING ({build}fact_key) JOIN source_cells USING ({build}source_cell_key)
    WHERE role = 'value' AND source_record_id {among}
"""


def read_facts(
    source: str | Path, schema: str | None = None, ids: list[str] | None = None
) -> list[tuple[str, Citation]]:
    """The facts of a build or the registry, or those with these `ids`, each after its origin."""
    url = _registry_url(str(source))
    if url is None:
        facts = read_citations(Path(source).expanduser())
        return [(str(source), facts[each]) for each in ids or facts if each in facts]
    from pytest_ledger.store.registry import check_readable, number, registry

    with registry(url, schema or default_schema()) as connection:
        check_readable(connection)
        return [
            (f"the registry's {package}", Citation(record_id, number(value), *details))
            for package, record_id, value, *details in connection.execute(_CURRENT, {"ids": ids})
        ]


def cite(
    given: str | Path | Sequence[str | Path] | None, expected: Mapping[int, str]
) -> dict[int, dict[str, Any]]:
    """For each row that expects `fact:ID`, the `expected` and `citation` of its line."""
    sources = [given] if isinstance(given, str | Path) else given or []
    ids = {row: text.removeprefix("fact:") for row, text in expected.items()}
    found: dict[str, list[tuple[str, Citation]]] = defaultdict(list)
    cells: dict[str, list[Decimal]] = {}
    for source in sources:
        for origin, fact in read_facts(source, ids=list(ids.values())):
            found[fact.source_record_id].append((origin, fact))
        cells = _value_cells(source, list(ids.values())) | cells
    lines = {}
    for row, record_id in ids.items():
        if record_id not in found:
            raise LedgerError(f"Row {row} expects {expected[row]}{_not_found(record_id, sources)}")
        (origin, fact), *others = found[record_id]
        for elsewhere, other in others:
            if (other.value, other.unit) != (fact.value, fact.unit):
                raise LedgerError(
                    f"Row {row} expects {expected[row]}, which is {fact.value} {fact.unit} in"
                    f" {origin} and {other.value} {other.unit} in {elsewhere}: give --facts only"
                    " the build that you mean."
                )
        citation = {name: getattr(fact, name) for name in _CITED}
        lines[row] = {"expected": fact.value, "citation": citation}
        if within := _scaled_precision(fact.value, cells.get(record_id, [])):
            lines[row]["expected_within"] = within
    return lines


def _value_cells(source: str | Path, ids: list[str]) -> dict[str, list[Decimal]]:
    """By fact, the numbers in the publisher's file that it was made from."""
    if url := _registry_url(str(source)):
        from pytest_ledger.store.registry import registry

        query = _VALUE_CELLS.format(
            number="value_json::text", facts="current_facts", build="build_id, ", among="= ANY(%s)"
        )
        with registry(url, default_schema()) as connection:
            rows = connection.execute(query, [ids]).fetchall()
    else:
        among = "IN (SELECT value FROM json_each(?))"
        query = _VALUE_CELLS.format(
            number="value_json", facts="aggregate_facts", build="", among=among
        )
        path = Path(source).expanduser().resolve() / DATABASE
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as build:
                rows = build.execute(query, [json.dumps(ids)]).fetchall()
        except sqlite3.Error:
            raise LedgerError(f"{path} cannot be read: build it again") from None
    cells = defaultdict(list)
    for record_id, text in rows:
        cells[record_id].append(Decimal(text))
    return cells


def _scaled_precision(value: float, cells: list[Decimal]) -> float | None:
    """212 in a table of thousands was rounded, so the fact 212,000 is good to 500 either way."""
    scale = abs(Decimal(str(value)) / total) if (total := sum(cells)) else Decimal(1)
    if scale == 1 or scale.normalize().as_tuple().digits != (1,):
        return None
    return float(scale) * sum(half_a_digit(float(cell)) or 0.5 for cell in cells)


def _not_found(record_id: str, sources: Sequence[str | Path]) -> str:
    if not sources:
        return f": name the build that holds it, or the registry, with {option('facts')}."
    names = ("the registry" if _registry_url(str(each)) else str(each) for each in sources)
    known = (fact.source_record_id for source in sources for _, fact in read_facts(source))
    hint = did_you_mean(record_id, known) or "; `ledger facts` lists the ids"
    return f", which is not in {' or '.join(names)}{hint}"


def _registry_url(source: str) -> str | None:
    """None for a build. What may hold a password is never taken for a path, which errors quote."""
    if os.path.isdir(os.path.expanduser(source)):
        return None
    if source != REGISTRY:
        return source if re.search(r"://|^postgres(ql)?\S*:|password=|:.*@", source) else None
    if url := os.environ.get(URL_VARIABLE):
        return url
    raise LedgerError(f"set {URL_VARIABLE} to the registry's URL")
