"""agami's entries in our terms. What agami does not serve is left out."""

import re
from pathlib import Path
from typing import Any

from sqlglot import exp

from pytest_ledger.errors import LedgerError
from pytest_ledger.grouping import listed
from pytest_ledger.semantic.agami.tree import Entry, Tree
from pytest_ledger.semantic.draft import Draft
from pytest_ledger.semantic.fragments import (
    checked_filter,
    checked_metric,
    known_dialect,
    operand,
    parse_fragment,
)
from pytest_ledger.semantic.model import Column, Example, Metric, Model, Table
from pytest_ledger.semantic.names import Misfit, fold
from pytest_ledger.text import excerpt, some_of

End = tuple[str, list[str]]

_WITHOUT_A_PLACE = {
    "table": ("caveats", "column_groups"),
    "column": ("foreign_key", "unit", "value_transform", "date_format"),
    "relationship": ("join_type",),
    "metric": ("unit", "semi_additive_agg", "other_names"),
}
_SIGN_OFFS = ("confidence", "signed_off_by", "signed_off_role", "signed_off_at")
_STRING = re.compile(r"'[^']*'")
_PARAMETER = re.compile(r"(?<![:\w\]]):[A-Za-z_]\w*")
_OTHER_METRIC = re.compile(r"'[^']*'|\{([^{}]+)\}")
_TIME_WORDS = ("time", "date", "day", "period")


def import_agami(root: Path) -> tuple[Model, list[str]]:
    """The model in an agami tree, and a notice for each thing that had to be dropped."""
    return _Importer(Tree(root)).run()


class _Importer:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._draft = tree, Draft("agami")
        self._engines = tree.storage_types()
        self._dialect = known_dialect(self._engines[0]) if self._engines else None
        self._placeless: set[str] = set()
        self._metrics = {str(entry.get("name")): entry for entry in tree.entries["metrics"]}
        self._metric_sql: dict[str, str | None] = {}

    def run(self) -> tuple[Model, list[str]]:
        draft, entries = self._draft, self._tree.entries
        self._add_tables()
        if not draft.model.tables:
            raise LedgerError(f"{self._tree.root} has no table that can be imported")
        for entry in entries["relationships"]:
            ends = f"{entry.get('from_table')}-{entry.get('to_table')}"
            with draft.attempt(f"the relationship {ends}"):
                self._add_relationship(entry)
        for name, entry in self._metrics.items():
            with draft.attempt(f"the metric {name}"):
                self._add_metric(name, entry)
        for entry in entries["examples"]:
            with draft.attempt(f"the example {excerpt(entry.get('question'))}"):
                if "rejected" in (entry.get("status"), entry.get("review_state")):
                    raise Misfit("it is rejected")
                draft.model.examples.append(Example(question=entry["question"], sql=entry["sql"]))
        with draft.attempt("key_terminology"):
            terms = self._tree.datasource.get("key_terminology") or {}
            draft.model.glossary = {term: str(text) for term, text in terms.items() if text}
        self._report_placeless()
        return draft.finished()

    def _add_tables(self) -> None:
        """A table may be in several areas, each with some of its columns."""
        found: dict[tuple[str, str], tuple[str, Table, list[Entry]]] = {}
        for entry in self._tree.entries["tables"]:
            with self._draft.attempt(f"the table {entry.get('name')}"):
                self._admit("table", entry)
                if entry.get("source_type") == "sql":
                    raise Misfit("it is defined by SQL")
                *above, name = entry["name"].split(".")
                schema = entry.get("schema") or (above[-1] if above else None)
                description = entry.get("description") or None
                new = Table(schema_name=schema, description=description, columns={})
                columns = self._columns(name, entry["columns"])
                place = fold(schema or ""), fold(name)
                _, table, copies = found.setdefault(place, (name, new, []))
                for column, given in columns.items():
                    table.columns.setdefault(column, given).sensitive |= given.sensitive
                copies.append(entry)
        keys = self._draft.set_tables([(name, table) for name, table, _ in found.values()])
        for key, (_, _, copies) in zip(keys, found.values(), strict=True):
            for entry in copies:
                self._add_keys(key, entry)
                with self._draft.attempt(f"the filters of {key}"):
                    self._add_filters(key, listed(entry.get("default_filters")))

    def _columns(self, table: str, entries: list[Entry]) -> dict[str, Column]:
        columns = {}
        for entry in entries:
            with self._draft.attempt(f"the column {table}.{entry['name']}"):
                self._admit("column", entry)
                choices, aggregation = entry.get("choice_field"), entry.get("aggregation")
                columns[str(entry["name"] or "null")] = Column(
                    type=entry.get("type"),
                    description=entry.get("description") or None,
                    caveats=entry.get("caveats") or [],
                    values=None if choices is None else [str(choice) for choice in choices],
                    aggregation=None if aggregation == "unknown" else aggregation,
                    sensitive=_is_true(entry.get("sensitive")),
                )
        return columns

    def _add_keys(self, table: str, entry: Entry) -> None:
        with self._draft.attempt(f"the grain of {table}"):
            flagged = [c["name"] for c in entry["columns"] if _is_true(c.get("primary_key"))]
            self._draft.add_key(table, listed(entry.get("grain")) or flagged, primary=True)
        with self._draft.attempt(f"the unique keys of {table}"):
            hints = entry.get("performance_hints") or {}
            if hints.get("estimated_row_count"):
                self._placeless.add("row estimates")
            indexes = [i for i in hints.get("indexes") or [] if _is_true(i.get("is_unique"))]
            keys = [*listed(entry.get("unique_keys")), *listed(hints.get("unique_keys"))]
            for key in indexes + keys:
                with self._draft.attempt(f"a unique key of {table}"):
                    columns = key["columns"] if isinstance(key, dict) else key
                    self._draft.add_key(table, listed(columns), primary=False)

    def _add_filters(self, table: str, filters: list[str]) -> None:
        kept = self._draft.model.tables[table].default_filters
        for given in filters:
            with self._draft.attempt(f"the filter {excerpt(given)} of {table}"):
                if _PARAMETER.search(_STRING.sub("", given)):
                    raise Misfit("it takes a parameter")
                bare = given.replace("{alias}.", "")
                sql = checked_filter(bare, table, self._draft.names, self._dialect)
                if sql not in kept:
                    kept.append(sql)

    def _add_relationship(self, entry: Entry) -> None:
        self._admit("relationship", entry)
        source, target = (self._end_table(entry, side) for side in ("from", "to"))
        if entry.get("on"):
            ends = self._joined_on(entry["on"], source, target)
        else:
            ends = (source, [entry["from_column"]]), (target, [entry["to_column"]])
        cardinality: Any = entry.get("relationship") or "many_to_one"
        if cardinality == "one_to_many":
            self._draft.relate(ends[1], ends[0])
        else:
            self._draft.relate(*ends, cardinality)

    def _end_table(self, entry: Entry, side: str) -> str:
        name, schema = entry[f"{side}_table"], entry.get(f"{side}_schema")
        names, qualified = self._draft.names, f"{schema}.{name}"
        return names.table(qualified if names.has_table(qualified) else name)

    def _joined_on(self, sql: str, source: str, target: str) -> tuple[End, End]:
        tree = parse_fragment(sql, self._dialect).unnest()
        sources, targets = [], []
        for condition in tree.flatten() if isinstance(tree, exp.And) else [tree]:
            left, right = condition.this, condition.expression
            if (type(condition), type(left), type(right)) != (exp.EQ, exp.Column, exp.Column):
                raise Misfit(f"{excerpt(condition.sql())} is not an equality of two columns")
            if not (self._is_of(left, source) and self._is_of(right, target)):
                left, right = right, left
            if not (self._is_of(left, source) and self._is_of(right, target)):
                raise Misfit(f"{excerpt(condition.sql())} is not between columns of the two tables")
            sources.append(left.name)
            targets.append(right.name)
        return (source, sources), (target, targets)

    def _is_of(self, column: exp.Column, table: str) -> bool:
        spellings = ("", fold(self._draft.model.table_name(table)))
        return fold(column.table) in spellings and self._draft.names.has_column(table, column.name)

    def _add_metric(self, name: str, entry: Entry) -> None:
        description = entry.get("description") or entry.get("calculation") or None
        metric = Metric(sql=self._sql_of(name), description=description)
        for word in listed(entry.get("non_additive_dimensions")):
            with self._draft.attempt(f"the non-additive dimension {excerpt(word)} of {name}"):
                metric.non_additive_over.append(self._dimension(word, self._sources(entry)))
        self._draft.model.metrics[name] = metric

    def _sql_of(self, name: str) -> str:
        """A metric's SQL, with every `{other_metric}` written out."""
        if name in self._metric_sql:
            if (sql := self._metric_sql[name]) is None:
                raise Misfit(f"{name} is defined by itself")
            return sql
        if name not in self._metrics:
            raise Misfit(f"there is no metric {excerpt(name)}")
        entry = self._metrics[name]
        self._admit("metric", entry)
        bindings = {engine.lower(): sql for engine, sql in (entry.get("bindings") or {}).items()}
        ours = [bindings[engine.lower()] for engine in self._engines if engine.lower() in bindings]
        if not ours and len(set(bindings.values())) != 1:
            raise Misfit("it has no binding for this warehouse")
        self._metric_sql[name] = None
        try:
            written = _OTHER_METRIC.sub(self._expanded, [*ours, *bindings.values()][0])
        finally:
            del self._metric_sql[name]
        sql = checked_metric(written, self._draft.names, self._dialect, self._sources(entry))
        self._metric_sql[name] = sql
        return sql

    def _expanded(self, found: re.Match[str]) -> str:
        return operand(self._sql_of(found[1].strip()), self._dialect) if found[1] else found[0]

    def _sources(self, metric: Entry) -> list[str]:
        return [self._draft.names.table(name) for name in listed(metric.get("source_tables"))]

    def _dimension(self, word: str, tables: list[str]) -> str:
        """A column, or for a word such as `time` the one date that the table is kept by."""
        names, model = self._draft.names, self._draft.model
        if "." in word:
            return names.reference(word)
        found = [f"{table}.{word}" for table in tables if names.has_column(table, word)]
        if not found and word.lower() in _TIME_WORDS:
            for table in tables:
                entry = model.tables[table]
                dates = [n for n, c in entry.columns.items() if c.type in ("date", "timestamp")]
                found += [f"{table}.{n}" for n in [d for d in dates if d in entry.key] or dates]
        if len(found) != 1:
            raise Misfit(f"it could be {some_of(found)}" if found else "it is not a column")
        return names.reference(found[0])

    def _admit(self, kind: str, entry: Entry) -> None:
        state = entry.get("review_state")
        if state == "rejected" or (state == "stale" and kind in ("table", "column")):
            raise Misfit(f"it is {state}")
        self._placeless.update(f"{kind} {key}" for key in _WITHOUT_A_PLACE[kind] if entry.get(key))
        self._placeless.update("sign-offs" for key in _SIGN_OFFS if entry.get(key))

    def _report_placeless(self) -> None:
        others = {
            "entities": self._tree.entries["entities"],
            "ambiguities": self._tree.datasource.get("ambiguities"),
            "the narrative": (self._tree.root / "datasource.md").is_file(),
        }
        if dropped := sorted(self._placeless | {name for name, there in others.items() if there}):
            self._draft.notices.append(
                f"dropped what has no place in a model: {', '.join(dropped)}"
            )


def _is_true(flag: Any) -> bool:
    return str(flag).lower() in ("true", "yes", "on", "1")
