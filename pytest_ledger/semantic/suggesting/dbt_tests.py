"""A run's findings as the tests to add to a dbt project's YAML files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from pytest_ledger.ledger import Grade, Ledger
from pytest_ledger.semantic.dbt.manifest import Manifest, Node
from pytest_ledger.semantic.dbt.tables import relation_of
from pytest_ledger.semantic.model import Model, Relationship
from pytest_ledger.semantic.names import fold
from pytest_ledger.semantic.suggesting.suggestion import Addition, RunRow, Suggestion, combined

Test = tuple[str, str, Any]  # a table, its column, and the test


class DbtTests:
    """Stands where a `ModelFile` does. It only prints: a project lays its files out its own way."""

    def __init__(self, manifest: Path, model: Model, dialect: str | None) -> None:
        self.model, self.dialect, self._manifest = model, dialect, Manifest(manifest)
        of_type, by_place = self._manifest.of_type, {}
        for each in (of_type("source") | of_type("model", "seed", "snapshot")).values():
            schema, name = relation_of(each)
            by_place[fold(schema or ""), fold(name)] = each
        self._nodes = {
            key: node
            for key, table in model.tables.items()
            if (node := by_place.get((fold(table.schema_name or ""), fold(model.table_name(key)))))
        }

    def anchor_in_the_way(self, addition: Addition) -> str | None:
        return None

    def preview(self, addition: Addition) -> list[str]:
        return []

    def has_test_for(self, suggestion: Suggestion) -> bool:
        return any(self._tests(suggestion.addition))

    def text(self, additions: Sequence[Addition]) -> str:
        """One piece of YAML for each table, under the name of the file to put it in."""
        tables: dict[str, dict[str, list[Any]]] = {}
        for table, column, test in self._tests(combined(additions)):
            tests = tables.setdefault(table, {}).setdefault(column, [])
            tests += [test] * (test not in tests)
        return "---\n".join(self._entry(self._nodes[key], tables[key]) for key in sorted(tables))

    def _tests(self, addition: Addition) -> Iterator[Test]:
        for table, entry in addition.get("tables", {}).items():
            for column, facts in entry.get("columns", {}).items():
                if "values" in facts and table in self._nodes:
                    known = self.model.tables[table].columns[column].values or []
                    values = [*known, *facts["values"]]
                    plain = [v if type(v) in (int, float, bool) else str(v) for v in values]
                    given: dict[str, Any] = {"values": plain}
                    given |= {} if any(isinstance(v, str) for v in values) else {"quote": False}
                    yield table, column, self._test("accepted_values", given)
        for each in map(Relationship.model_validate, addition.get("relationships", [])):
            child, _, column = each.source[0].rpartition(".")
            parent, _, key = each.target[0].rpartition(".")
            if len(each.source) == 1 and {child, parent} <= self._nodes.keys():
                to = _reference(self._nodes[parent])
                yield child, column, self._test("relationships", {"to": to, "field": key})
                if [key] not in (self.model.tables[parent].key, *self.model.tables[parent].unique):
                    yield parent, key, "unique"

    def _test(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        are_nested = self._manifest.version >= (1, 10, 5)
        return {name: {"arguments": arguments} if are_nested else arguments}

    def _entry(self, node: Node, columns: dict[str, list[Any]]) -> str:
        key = "data_tests" if self._manifest.version >= (1, 8) else "tests"
        entry = {"name": node["name"], "columns": [{"name": c, key: t} for c, t in columns.items()]}
        if source := node.get("source_name"):
            entry, file = {"name": source, "tables": [entry]}, node.get("original_file_path")
        else:
            file = str(node.get("patch_path") or "").rpartition("://")[2]
        where = " ".join(f"{file or 'A YAML file'} of {node.get('package_name')}".split())
        content = {f"{node['resource_type']}s": [entry]}
        return f"# {where}\n{yaml.safe_dump(content, sort_keys=False, allow_unicode=True)}"


def with_joins_as_gaps(row: RunRow) -> RunRow:
    """A join that the data bears out is no gap, but a test would keep it true.

    The test would fail on the first key that has no parent, so every key must have one.
    """
    parts = []
    for part in row.ledger.parts:
        if part.family == "join" and (found := part.evidence.get("relationship")):
            holds = found.get("share", 1) >= 1 and found.get("cardinality") != "many_to_many"
            part = replace(part, grade=Grade.MODEL_GAP if holds else Grade.CONFIRMED)
        parts.append(part)
    return replace(row, ledger=Ledger(tuple(parts)))


def _reference(node: Node) -> str:
    if source := node.get("source_name"):
        return f"source({source!r}, {node['name']!r})"
    version = "" if node.get("version") is None else f", v={node['version']!r}"
    return f"ref({node['name']!r}{version})"
