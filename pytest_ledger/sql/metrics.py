"""Matching a statement's outputs to the model's metrics, by what they compute."""

from __future__ import annotations

from dataclasses import dataclass

from sqlglot import exp

from pytest_ledger.sql.lineage import field_of, fields_in, fingerprint, inline, origins_in
from pytest_ledger.sql.syntax import (
    branches,
    folds_group,
    is_aggregate,
    is_constant,
    picked,
    undress,
    walk_own,
)
from pytest_ledger.sql.tables import Catalog, ColumnType, Field


@dataclass(frozen=True)
class Metric:
    name: str
    sql: str
    tables: tuple[str, ...]


class Metrics:
    def __init__(self, catalog: Catalog) -> None:
        self._by_meaning: dict[str, Metric] = {}
        self._by_name: dict[str, tuple[str, Metric]] = {}
        self.balances: dict[str, list[tuple[Field, Field]]] = {}
        for name, declared in catalog.model.metrics.items():
            tree = catalog.expression(declared.sql)
            if tree is None:
                continue
            tables = tuple(sorted({field.table.name for field in fields_in(tree)}))
            meaning, metric = _meaning(tree), Metric(name, declared.sql, tables)
            self._by_meaning.setdefault(meaning, metric)
            self._by_name[name.lower()] = meaning, metric
            for over in filter(None, map(catalog.field_at, declared.non_additive_over)):
                for total in tree.find_all(exp.Sum):
                    self._add_balance(total.this, over)

    def _add_balance(self, summed: exp.Expr, over: Field) -> None:
        for value in (each for each in branches(undress(summed)) if not is_constant(each)):
            for measure in [field for field in fields_in(value) if field.table is over.table][:1]:
                self.balances.setdefault(fingerprint(value), []).append((measure, over))

    def match(self, inlined: exp.Expr) -> Metric | None:
        return self._by_meaning.get(_meaning(inlined))

    def contradicted(self, name: str, inlined: exp.Expr) -> Metric | None:
        """The metric that an output is named after, if the output computes something else."""
        meaning, metric = self._by_name.get(name.lower(), (None, None))
        return metric if meaning != _meaning(inlined) else None

    def declares(self, aggregate: exp.Expr) -> bool:
        return all(map(self.match, inline(aggregate)))

    def balances_of(self, inlined: exp.Expr) -> list[tuple[Field, Field]]:
        """If the model sums this value as a balance: its column, and what it does not add over."""
        return self.balances.get(fingerprint(inlined), [])


def _meaning(node: exp.Expr) -> str:
    return fingerprint(_folded(node))


def _folded(node: exp.Expr) -> exp.Expr:
    """The expression less its presentation, with a sum of sums or counts read as one."""
    node = undress(node)
    while isinstance(node, exp.Sum) and isinstance(undress(node.this), exp.Sum | exp.Count):
        inner = undress(node.this)
        if isinstance(inner.this, exp.Distinct):
            break
        node = inner
    return node


def is_measure(inlined: exp.Expr) -> bool:
    """Whether an output is a number aggregated over a group, rather than a label or a rank."""
    node = undress(inlined)
    if isinstance(node, exp.Window | exp.Case | exp.Predicate) and not _has_aggregate_value(node):
        return False
    column = field_of(picked(node))
    if column and (column.temporal or column.kind is ColumnType.TEXT):  # the first day, or a name
        return False
    return any(map(folds_group, node.dfs()))


def _has_aggregate_value(node: exp.Expr) -> bool:
    values = branches(node) if isinstance(node, exp.Case) else []
    return any(is_aggregate(each) for value in values for each in value.dfs())


def as_metric(inlined: exp.Expr) -> exp.Expr | None:
    """The output as the model could declare it; None if it takes more than one level to compute."""
    node = _folded(inlined)
    calls = [each for each in walk_own(node) if is_aggregate(each)]
    nested = any(is_aggregate(inner) for call in calls for inner in call.dfs() if inner is not call)
    inside = {
        id(each)
        for call in calls
        for each in (call.parent if isinstance(call.parent, exp.Filter) else call).dfs()
    }
    loose = any(isinstance(each, exp.Column) and id(each) not in inside for each in node.dfs())
    stored = all(origin and origin.field for origin in origins_in(node))
    return node if stored and not (nested or loose or node.find(exp.Window, exp.Query)) else None
