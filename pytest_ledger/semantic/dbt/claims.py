"""What dbt's tests, constraints and snapshots claim: keys, value lists and relationships."""

import re
from contextlib import suppress
from typing import Any

from sqlglot import exp

from pytest_ledger.semantic.dbt.manifest import Manifest, Node, depends_on, entries, setting_of
from pytest_ledger.semantic.dbt.tables import Tables
from pytest_ledger.semantic.draft import Draft
from pytest_ledger.semantic.fragments import parse_fragment
from pytest_ledger.semantic.model import Built, Unquoted, Value
from pytest_ledger.semantic.names import Misfit, fold
from pytest_ledger.text import excerpt

_TESTS = ("not_null", "unique", "unique_combination_of_columns", "accepted_values", "relationships")
_ANY_FAILURE = ("!=0", "<>0", ">0", ">=1")
_JOINING = (exp.DPipe, exp.Concat, exp.ConcatWs, exp.Cast, exp.Paren, exp.Coalesce)
_LEAVES = (exp.Column, exp.Identifier, exp.Literal, exp.DataType, exp.DataTypeParam)
_OLD_FOREIGN_KEY = re.compile(r"(.+)\(([^()]+)\)\s*", re.DOTALL)


class Claims:
    def __init__(self, manifest: Manifest, draft: Draft, tables: Tables) -> None:
        self._manifest, self._draft, self._tables = manifest, draft, tables
        self._tests: dict[str, dict[str, Node]] = {kind: {} for kind in _TESTS}
        for test_id, test in manifest.of_type("test").items():
            with draft.attempt(test_id):
                kind = (test.get("test_metadata") or {}).get("name")
                # A relationship that some rows break still says how the tables join.
                if kind in self._tests and (kind == "relationships" or not _is_advisory(test)):
                    self._tests[kind][f"test {test.get('name', test_id)}"] = test
        self._unique = self._tests["unique"] | self._tests["unique_combination_of_columns"]

    def add_declared_keys(self) -> None:
        for table, constraint in self._constraints("primary_key", "unique"):
            with self._draft.attempt(f"a {constraint['type']} constraint of {table}"):
                primary = constraint["type"] == "primary_key"
                self._draft.add_key(table, constraint["columns"], primary=primary)
        for node_id, node in self._manifest.of_type("snapshot").items():
            with self._draft.attempt(f"the key of {node_id}"):
                self._add_snapshot_key(self._tables.key(node_id), node["config"])

    def add_tested_keys(self) -> None:
        tables, filled = self._tables, set()
        for what, test in self._tests["not_null"].items():
            with self._draft.attempt(what):
                if not setting_of(test, "where") and (node_id := self._tested(test)) in tables.keys:
                    filled.add((tables.key(node_id), fold(_column_of(test))))
        found = []
        for what, test in self._unique.items():
            with self._draft.attempt(what):
                table = self._whole_table(test)
                given = _arguments(test).get("combination_of_columns") or [_column_of(test)]
                columns = [column for text in given for column in self._columns_in(table, text)]
                primary = len(given) > 1 or (table, fold(given[0])) in filled
                found.append((table, self._draft.names.key(table, columns), primary))
        for table, columns, primary in sorted(found, key=self._likeliest_grain):
            self._draft.add_key(table, columns, primary=primary)

    def add_own_keys(self) -> None:
        """What each model says of its own result, ephemeral ones included."""
        built = self._draft.model.built
        for what, test in self._unique.items():
            with self._draft.attempt(what):
                if (model := built.get(self._tested(test) or "")) and not setting_of(test, "where"):
                    given = _arguments(test).get("combination_of_columns") or [_column_of(test)]
                    self._add_own_key(model, given)
        for node_id, model in built.items():
            node = self._manifest.nodes[node_id]
            with self._draft.attempt(f"the keys of {node_id}"):
                for constraint in _constraints_of(node):
                    if constraint["type"] in ("primary_key", "unique"):
                        self._add_own_key(model, constraint["columns"])
                # The other strategies replace every row of a key, such as a whole day's.
                merges = setting_of(node, "incremental_strategy") in (None, "default", "merge")
                key = setting_of(node, "unique_key")
                if key and merges and setting_of(node, "materialized") == "incremental":
                    self._add_own_key(model, [key] if isinstance(key, str) else key, finest=True)

    def _add_own_key(self, model: Built, given: list[str], *, finest: bool = False) -> None:
        """With `finest`, a key that the model declares over more columns overrules it."""
        with suppress(Misfit):
            key = [column for text in given for column in self._columns_in(model.table, text)]
            own, others = set(map(fold, key)), [set(map(fold, other)) for other in model.keys]
            if own and not any(own == other or (finest and own < other) for other in others):
                model.keys = sorted([*model.keys, key])

    def add_values(self) -> None:
        for what, test in self._tests["accepted_values"].items():
            with self._draft.attempt(what):
                table, arguments = self._whole_table(test), _arguments(test)
                name = self._draft.names.column(table, _column_of(test))
                given = arguments["values"]
                if not isinstance(given, list) or any("{{" in str(value) for value in given):
                    raise Misfit("its values are not written out")
                quoted = arguments.get("quote", True)
                values = [_value(value, quoted) for value in given if value is not None]
                self._draft.model.tables[table].columns[name].values = values

    def add_relationships(self) -> None:
        """After every key is known, because a relationship's cardinality depends on them."""
        for table, constraint in self._constraints("foreign_key"):
            with self._draft.attempt(f"a foreign_key constraint of {table}"):
                self._draft.relate((table, constraint["columns"]), self._referenced(constraint))
        for what, test in self._tests["relationships"].items():
            with self._draft.attempt(what):
                arguments = _arguments(test)
                child = self._tables.key(self._tested(test)), [_column_of(test)]
                parent = self._relation(arguments["to"], depends_on(test)), [arguments["field"]]
                unique = self._draft.is_unique(*parent)
                self._draft.relate(child, parent, "many_to_one" if unique else "many_to_many")

    def _constraints(self, *types: str) -> list[tuple[str, Node]]:
        found = []
        for node_id, table in self._tables.keys.items():
            node = self._manifest.nodes[node_id]
            with self._draft.attempt(f"the constraints of {table}"):
                found += [(table, c) for c in _constraints_of(node) if c["type"] in types]
        return found

    def _add_snapshot_key(self, table: str, config: Node) -> None:
        """The business key repeats once for each version of its row."""
        given = config["unique_key"]
        parts = [given] if isinstance(given, str) else given
        renamed = config.get("snapshot_meta_column_names") or {}
        columns = [column for text in parts for column in self._columns_in(table, text)]
        start, end = (renamed.get(name) or name for name in ("dbt_valid_from", "dbt_valid_to"))
        self._draft.add_key(table, [*columns, start], primary=True)
        self._draft.model.tables[table].validity = self._draft.names.key(table, [start, end])

    def _referenced(self, constraint: Node) -> tuple[str, list[str]]:
        target, columns = constraint.get("to"), constraint.get("to_columns")
        if not target:
            old = _OLD_FOREIGN_KEY.fullmatch(constraint["expression"])
            target, columns = (old[1], old[2].split(",")) if old else (constraint["expression"], [])
        table = self._relation(target, [])
        return table, columns or self._draft.model.tables[table].key

    def _relation(self, text: str, parents: list[str]) -> str:
        """The table that `ref(...)`, `source(...)` or a relation's name stands for."""
        if node_id := self._manifest.referred_to(text, parents):
            return self._tables.key(node_id)
        return self._draft.names.table(".".join(text.rpartition("}}.")[2].strip().split(".")[-2:]))

    def _tested(self, test: Node) -> str | None:
        parents = depends_on(test)
        return (
            test.get("attached_node")
            or self._manifest.referred_to(_arguments(test).get("model", ""), parents)
            or (parents[0] if len(parents) == 1 else None)
        )

    def _whole_table(self, test: Node) -> str:
        if where := setting_of(test, "where"):
            raise Misfit(f"it holds only where {excerpt(where)}")
        return self._tables.key(self._tested(test))

    def _columns_in(self, table: str | None, text: str) -> list[str]:
        """A column, or those of `a || '-' || b`: if that is unique, so are they together."""
        if text.isidentifier() or (table and self._draft.names.has_column(table, text)):
            return [text]
        tree = parse_fragment(text, self._draft.dialect)
        if not all(isinstance(node, _JOINING + _LEAVES) for node in tree.walk()):
            raise Misfit(f"{excerpt(text)} is not a column")
        return [column.name for column in tree.find_all(exp.Column, bfs=False)]

    def _likeliest_grain(self, found: tuple[str, list[str], bool]) -> tuple[int, list[int]]:
        """The shortest and leftmost key, since dbt lists its tests in no useful order."""
        table, columns, _ = found
        order = list(self._draft.model.tables[table].columns)
        return len(columns), [order.index(column) for column in columns]


def _constraints_of(node: Node) -> list[Node]:
    constraints = list(node.get("constraints") or [])
    for name, column in entries(node, "columns").items():
        constraints += [c | {"columns": [name]} for c in column.get("constraints") or []]
    return constraints


def _arguments(test: Node) -> Node:
    given: Node = test["test_metadata"].get("kwargs") or {}
    nested: Node = given.get("arguments") or {}
    return given | nested


def _column_of(test: Node) -> str:
    column: str = _arguments(test).get("column_name") or test["column_name"]
    return column


def _is_advisory(test: Node) -> bool:
    """Whether the project builds though the test fails, so that it claims nothing."""
    if str(setting_of(test, "severity")).lower() == "warn":
        return True
    return "".join(str(setting_of(test, "error_if") or "!=0").split()) not in _ANY_FAILURE


def _value(given: Any, quoted: bool) -> Value:
    """With `quote: false` a value is SQL: `'a'`, `1` or `true`."""
    if not isinstance(given, Value):
        raise Misfit("its values are not plain")
    if quoted or not isinstance(given, str):
        return given
    if len(given) > 1 and given[0] == given[-1] == "'":
        return given[1:-1].replace("''", "'")
    return Unquoted(given).meaning()
