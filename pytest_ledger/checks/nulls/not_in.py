"""One NULL in the list after NOT IN, and no row passes.

`x NOT IN (1, NULL)` means `x <> 1 AND x <> NULL`, and the second test is never true. The check also
covers `<> ALL`, a NULL typed into the list, and a correlated subquery that loses only some rows.

    wrong: SELECT name FROM customers WHERE id NOT IN (SELECT customer_id FROM orders)
    right: |
      SELECT name FROM customers c
      WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import with_ctes
from pytest_ledger.sql.joins import compared_with
from pytest_ledger.sql.relations import Block, Source, names_of, source_of
from pytest_ledger.sql.syntax import (
    is_negated,
    outermost,
    parent_of,
)


class NotIn(Check):
    family = "not_in"
    looks_at = (exp.In, exp.EQ, exp.NEQ)

    nulls: int | None = None
    lost_rows: int | None = None  # instead, for a correlated subquery

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        if scope.engine == "clickhouse":  # which passes over a NULL in the list
            return
        if any(isinstance(value, exp.Null) for value in node.expressions) and is_negated(node):
            yield cls(subject=scope.name(node.this), nulls=1)
        subquery = next((s for s in scope.block.subqueries if compared_with(s) is node), None)
        if subquery is None or not _excludes_a_list(node):
            return
        inner = subquery.relation
        read = filter(None, map(source_of, subquery.node.find_all(exp.Column)))
        if all(_is_inside(source, subquery) for source in read):
            assert isinstance(subquery.node, exp.Query)
            nulls = trees.count_if(trees.is_null(trees.name(names_of(inner)[0])))
            probe = trees.select({"nulls": nulls}, trees.derived(subquery.node.copy()))
            yield cls(
                subject=scope.name(node.this), **scope.counts(with_ctes(scope.context, probe))
            )
        elif isinstance(inner, Block) and not inner.grouped and _is_in_where(node):
            yield cls(subject=scope.name(node.this), **scope.counts(_lost_rows(node, inner, scope)))

    def grade(self) -> Verdict:
        holds = f"The list after {self.subject} NOT IN holds a NULL"
        if self.lost_rows:
            rows = how_many(self.lost_rows, "row")
            return Verdict(
                Grade.QUERY_DEFECT, f"{holds} for {rows}, which then cannot pass the test."
            )
        if self.nulls:
            return Verdict(Grade.QUERY_DEFECT, f"{holds}, so no row can pass the test.")
        if self.nulls is None and self.lost_rows is None:
            return Verdict(Grade.UNRESOLVED, "The NULLs after NOT IN were not counted.")
        note = "In today's data no NULL in the list after NOT IN loses a row."
        return Verdict(Grade.CONFIRMED, note)


def _excludes_a_list(node: exp.Expr) -> bool:
    """`x NOT IN (...)` or `x <> ALL (...)`, unless the statement says what unknown means."""
    settled = isinstance(parent_of(outermost(node, exp.Not)), exp.Coalesce | exp.Is)
    quantifier = exp.All if isinstance(node, exp.NEQ) else exp.Any
    lists = isinstance(node, exp.In) or isinstance(node.expression, quantifier)
    return lists and is_negated(node) and not settled and not isinstance(node.this, exp.Tuple)


def _is_in_where(node: exp.Expr) -> bool:
    return isinstance(node.find_ancestor(exp.Where, exp.Select), exp.Where)


def _is_inside(source: Source, subquery: Source) -> bool:
    node: exp.Expr | None = source.node
    while node is not None and node is not subquery.node:
        node = node.parent
    return node is not None


def _lost_rows(node: exp.Expr, inner: Block, scope: Scope) -> exp.Select:
    listed = next(iter(inner.outputs.values()))
    nulls, values = (inner.query.where(t(listed.copy())) for t in (trees.is_null, trees.not_null))
    unlisted = exp.Not(this=exp.In(this=node.this.copy(), query=exp.Subquery(this=values)))
    rows, lost = scope.rows(without=node), [exp.Exists(this=nulls), unlisted]
    return rows.finish(rows.selecting({"lost_rows": trees.count()}, lost))
