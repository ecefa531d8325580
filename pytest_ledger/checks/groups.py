"""Probes that count the groups in which something holds. They bring back no stored value."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.relations import Block
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.sql.tracing import Traced

Value = exp.Expr | Traced


def carried(rows: Rows, value: Value) -> exp.Expr:
    """The value as the probe's own SELECT can read it."""
    if not isinstance(value, Traced):
        return value.copy()
    if not value.path:
        return value.node.copy()
    return rows.carry((*value.path, value.block.joined[0]), value.node.copy())


def count_groups(
    scope: Scope,
    keys: Sequence[Value],
    test: str,
    *values: Value,
    where: Sequence[exp.Expr] = (),
    rows: Rows | None = None,
) -> int:
    """How many groups of the rows that the SELECT reads pass a HAVING `test` of the values."""
    rows = rows or scope.rows()
    varying = (key for key in keys if isinstance(key, Traced) or not is_constant(key))
    own_keys = trees.numbered("_key", (carried(rows, key) for key in varying))
    own_values = trees.numbered("_value", (carried(rows, value) for value in values))
    read = rows.selecting(own_keys | own_values, [each.copy() for each in where])
    met = trees.when(trees.sql(test, *map(trees.name, own_values)), trees.integer(1))
    groups = trees.select({"met": met}, read, group=own_keys)
    probe = trees.select({"group_count": trees.count(trees.name("met"))}, groups)
    return int(scope.counts(rows.finish(probe))["group_count"])


def count_aggregated(scope: Scope, aggregate: Aggregate, test: str, *values: Value) -> int:
    """The same, for the groups and the rows of one aggregate."""
    where = [aggregate.filter] if aggregate.filter else []
    return count_groups(scope, aggregate.groups, test, *values, where=where)


def over_rows(call: exp.Expr, block: Block) -> Aggregate | None:
    """The call as an aggregate, if it takes in every row that the SELECT reads as it comes."""
    aggregate = Aggregate(block, call)
    skipped = aggregate.distinct or aggregate.over_groups or block.outer_columns
    return None if skipped or aggregate.value is None else aggregate


def result_rows(scope: Scope) -> Rows:
    """The rows that the SELECT's windows see: after GROUP BY, and before QUALIFY and DISTINCT."""
    rows = Rows.returned(scope.context, scope.block, limited=False)
    for clause in ("qualify", "distinct", "order"):
        rows.select.set(clause, None)
    return rows
