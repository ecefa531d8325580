"""One NULL in the list after NOT IN, and no row passes.

`x NOT IN (1, NULL)` means `x <> 1 AND x <> NULL`, and the second test is never true. It is a defect
when the list holds a NULL, and leaving that out would give another answer. The check also covers
`<> ALL`, a NULL typed into a list or an array, and a correlated subquery that loses only some rows.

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
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import with_ctes
from pytest_ledger.sql.clause_edits import add_filter, qualified, remove_terms
from pytest_ledger.sql.joins import compared_with
from pytest_ledger.sql.relations import Block, Relation, SetOperation, names_of, source_of
from pytest_ledger.sql.syntax import (
    is_among,
    is_negated,
    is_under,
    outermost,
    parent_of,
    undress,
    unwrap,
)
from pytest_ledger.text import Edit, how_many


class NotIn(Check):
    family = "not_in"
    looks_at = (exp.In, exp.EQ, exp.NEQ)

    nulls: int | None = None
    lost_rows: int | None = None  # instead, for a correlated subquery

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        if scope.engine == "clickhouse":  # which passes over a NULL in the list
            return
        typed = _typed_list(node)
        nulls = [value for value in typed if isinstance(undress(value), exp.Null)]
        if nulls and is_negated(node):
            instead = remove_terms(scope.edit, typed, nulls) if len(nulls) < len(typed) else []
            name = scope.name(node.this)
            yield cls(subject=name, nulls=len(nulls), instead=instead, mended="without the NULL")
        subquery = next((s for s in scope.block.subqueries if compared_with(s) is node), None)
        if subquery is None or not _excludes_a_list(node):
            return
        inner = subquery.relation
        read = filter(None, map(source_of, subquery.node.find_all(exp.Column)))
        if all(is_among(source.node, subquery.node.dfs()) for source in read):
            assert isinstance(subquery.node, exp.Query)
            count = trees.count_if(trees.is_null(trees.name(names_of(inner)[0])))
            probe = trees.select({"nulls": count}, trees.derived(subquery.node.copy()))
            found = scope.counts(with_ctes(scope.context, probe))
        elif isinstance(inner, Block) and not inner.grouped and is_under(node, exp.Where):
            found = scope.counts(_lost_rows(node, inner, scope))
        else:
            return
        if any(found.values()):
            instead = _not_exists(node, inner, scope) or _without_nulls(inner, scope)
            name = scope.name(node.this)
            yield cls(subject=name, instead=instead, mended="when the NULL is passed over", **found)

    def grade(self) -> Verdict:
        holds = f"The list after {self.subject} NOT IN holds a NULL"
        advice = "Use NOT EXISTS, or leave the NULLs out of the list."
        if self.lost_rows:
            rows = how_many(self.lost_rows, "row")
            note = f"{holds} for {rows}, which then cannot pass the test."
            return Verdict(Grade.QUERY_DEFECT, note, advice)
        if self.nulls:
            return Verdict(Grade.QUERY_DEFECT, f"{holds}, so no row can pass the test.", advice)
        if self.nulls is None and self.lost_rows is None:
            return Verdict(Grade.UNRESOLVED, "The NULLs after NOT IN were not counted.")
        note = "In today's data no NULL in the list after NOT IN loses a row."
        return Verdict(Grade.CONFIRMED, note)


def _typed_list(node: exp.Expr) -> list[exp.Expr]:
    """The values of `IN (1, 2)`, `<> ALL (ARRAY[1, 2])` or `= ANY (ARRAY[1, 2])`."""
    right, quantifier = node.expression, "all" if isinstance(node, exp.NEQ) else "any"
    word = right.name.lower() if isinstance(right, exp.Anonymous) else right and right.key
    if word != quantifier:
        return node.expressions
    array = undress(right.expressions[0] if right.expressions else right.this)
    return array.expressions if isinstance(array, exp.Array) else []


def _not_exists(node: exp.Expr, inner: Relation, scope: Scope) -> list[Edit]:
    """Only where the outer column can be named inside the subquery."""
    test = node.parent if isinstance(node.parent, exp.Not) else node
    source, edit = source_of(node.this), scope.edit
    negates_itself = test is not node or isinstance(node, exp.NEQ)
    if not (isinstance(inner, Block) and source and negates_itself and _is_plain(inner.query)):
        return []
    if inner.grouped or inner.explodes or source.alias in inner.sources:
        return []
    outer = qualified(edit, source, node.this.name)
    listed = edit.written(inner.query).expressions[0]
    if "." not in outer or listed.is_star or listed.find(exp.Window):
        return []
    (start, end), (first, last) = edit.span(test), edit.span(inner.query)
    return [
        Edit(start, first, edit.keywords("NOT EXISTS (")),
        edit.replace(listed, "1"),
        *add_filter(edit, inner.query, "where", [edit.write("_1 = _2", unwrap(listed), outer)]),
        Edit(last, end, ")"),
    ]


def _without_nulls(inner: Relation, scope: Scope) -> list[Edit]:
    if isinstance(inner, SetOperation) and _is_plain(inner.query):
        arms = [_without_nulls(arm.relation, scope) for arm in inner.suppliers]
        return [edit for own in arms for edit in own] if all(arms) else []
    if not isinstance(inner, Block) or inner.explodes or not _is_plain(inner.query):
        return []
    listed = unwrap(scope.edit.written(inner.query).expressions[0])
    if listed.is_star or listed.find(exp.Window):
        return []
    clause = "having" if listed.find(exp.AggFunc) else "where"
    return add_filter(scope.edit, inner.query, clause, [scope.edit.write("_1 IS NOT NULL", listed)])


def _is_plain(query: exp.Expr) -> bool:
    """Whether one more filter takes out only the rows that fail it."""
    distinct = query.args.get("distinct")
    picks = isinstance(distinct, exp.Distinct) and distinct.args.get("on")
    return not picks and not any(map(query.args.get, ("limit", "offset", "qualify")))


def _excludes_a_list(node: exp.Expr) -> bool:
    """`x NOT IN (...)` or `x <> ALL (...)`, unless the statement says what unknown means."""
    settled = isinstance(parent_of(outermost(node, exp.Not)), exp.Coalesce | exp.Is)
    quantifier = exp.All if isinstance(node, exp.NEQ) else exp.Any
    lists = isinstance(node, exp.In) or isinstance(node.expression, quantifier)
    return lists and is_negated(node) and not settled and not isinstance(node.this, exp.Tuple)


def _lost_rows(node: exp.Expr, inner: Block, scope: Scope) -> exp.Select:
    listed = next(iter(inner.outputs.values()))
    nulls, values = (inner.query.where(t(listed.copy())) for t in (trees.is_null, trees.not_null))
    unlisted = exp.Not(this=exp.In(this=node.this.copy(), query=exp.Subquery(this=values)))
    rows, lost = scope.rows(without=node), [exp.Exists(this=nulls), unlisted]
    return rows.finish(rows.selecting({"lost_rows": trees.count()}, lost))
