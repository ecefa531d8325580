"""Shapes that are often silently wrong. Finding one accuses nothing: a probe decides."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlglot import exp

from pytest_ledger.sql.joins import compared_with
from pytest_ledger.sql.lineage import field_of, fields_in, inline
from pytest_ledger.sql.relations import Block, Source, source_of, sources_in
from pytest_ledger.sql.syntax import (
    is_aggregate,
    is_constant,
    is_negated,
    number,
    outermost,
    parent_of,
    undress,
    unwrap,
    walk_own,
)
from pytest_ledger.sql.tables import Field, Kind


def not_ins(block: Block) -> Iterator[tuple[exp.Expr, Source, bool]]:
    """Each `x NOT IN (subquery)` or `x <> ALL (subquery)`, and whether it is correlated."""
    for subquery in block.subqueries:
        comparison = compared_with(subquery)
        if comparison is None or not is_negated(comparison):
            continue
        if isinstance(parent_of(outermost(comparison, exp.Not)), exp.Coalesce | exp.Is):
            continue  # the statement says what an unknown answer means
        quantifier = exp.All if isinstance(comparison, exp.NEQ) else exp.Any
        lists = isinstance(comparison, exp.In) or isinstance(comparison.expression, quantifier)
        read = filter(None, map(source_of, subquery.node.find_all(exp.Column)))
        correlated = not all(_is_inside(source, subquery) for source in read)
        plain = isinstance(subquery.relation, Block) and not subquery.relation.grouped
        filters = isinstance(comparison.find_ancestor(exp.Where, exp.Select), exp.Where)
        if (
            lists
            and not isinstance(comparison.this, exp.Tuple)
            and (not correlated or (plain and filters))
        ):
            yield comparison, subquery, correlated


def is_not_in_a_null(node: exp.Expr) -> bool:
    """Whether the node is `x NOT IN (..., NULL)`."""
    lists_null = isinstance(node, exp.In) and any(isinstance(v, exp.Null) for v in node.expressions)
    return lists_null and is_negated(node)


def _is_inside(source: Source, subquery: Source) -> bool:
    node: exp.Expr | None = source.node
    while node is not None and node is not subquery.node:
        node = node.parent
    return node is not None


@dataclass
class DateBound:
    """A timestamp held to `<=` a bare date, which stops at that day's first instant."""

    node: exp.Expr
    column: exp.Expr
    field: Field
    bound: exp.Expr
    single_day: bool  # the date is the lower bound too


def date_bounds(block: Block, stamp_kinds: Collection[Kind]) -> Iterator[DateBound]:
    lower = [pair for node in block.nodes for pair in _bounds(node, upper=False)]
    for node in block.nodes:
        for column, bound in _bounds(node, upper=True):
            joins = isinstance(node, exp.EQ) and not is_constant(inline(bound)[0])
            if joins or is_negated(node):
                continue
            fields = (field_of(variant) for variant in inline(column))
            stamp = next((f for f in fields if f and f.kind in stamp_kinds), None)
            if stamp and _is_a_day(bound):
                single = any(c == column and undress(b) == undress(bound) for c, b in lower)
                yield DateBound(node, column, stamp, bound, single)


def _bounds(node: exp.Expr, *, upper: bool) -> list[tuple[exp.Expr, exp.Expr]]:
    """The columns that the node bounds inclusively on one side, with their bounds."""
    if isinstance(node, exp.Between):
        found = [(node.this, node.args["high" if upper else "low"])]
    elif isinstance(node, exp.EQ):
        found = [(node.left, node.right), (node.right, node.left)]
    elif isinstance(node, exp.LTE | exp.GTE):
        forward = isinstance(node, exp.LTE) == upper
        found = [(node.left, node.right) if forward else (node.right, node.left)]
    else:
        return []
    return [
        (unwrap(column), bound) for column, bound in found if isinstance(unwrap(column), exp.Column)
    ]


def _is_a_day(bound: exp.Expr) -> bool:
    """Whether the bound is a date with no time of day: written out, computed or read."""
    value = inline(bound)[0]
    if any(field.sensitive for field in fields_in(value)):
        return False
    if (written := undress(value)).is_string:
        return re.fullmatch(r"\d{4}-\d\d-\d\d", written.name) is not None
    if column := field_of(value):
        return column.kind is Kind.DATE
    to_date = isinstance(value, exp.Cast) and value.to.is_type(exp.DType.DATE)
    dated = (exp.LastDay, exp.Date, exp.TsOrDsToDate, exp.DateStrToDate, exp.DateFromParts)
    less_a_day = isinstance(value, exp.Sub) and value.find(
        exp.DateTrunc, exp.TimestampTrunc, exp.Cast
    )
    return to_date or isinstance(value, dated) or bool(less_a_day)


@dataclass
class Division:
    """A ratio of two aggregates that this engine may cut to a whole number."""

    node: exp.Binary
    scaled_after: bool  # multiplied, rounded to decimals or cast, which shows a fraction was meant
    scaled_before: bool  # `100 * a / b` may mean whole percent


def divisions(block: Block) -> Iterator[Division]:
    clauses = filter(None, [*block.outputs.values(), block.query.args.get("having")])
    found = (node for clause in clauses for node in walk_own(clause) if _may_truncate(node))
    for node in dict.fromkeys(found):
        if isinstance(node, exp.Binary) and _is_ratio(node):
            yield Division(node, _is_scaled_after(node), _is_scaled_before(node.left))


def _may_truncate(node: exp.Expr) -> bool:
    return isinstance(node, exp.IntDiv) or (
        isinstance(node, exp.Div) and node.args.get("typed", False)
    )


def _is_ratio(node: exp.Binary) -> bool:
    sides = [inline(side) for side in (node.left, node.right)]
    if not all(any(is_aggregate(n) for v in side for n in v.dfs()) for side in sides):
        return False
    return not any(_is_fractional(variant) for side in sides for variant in side)


def _is_fractional(value: exp.Expr) -> bool:
    """Whether the value is plainly not an integer, so that no probe is needed."""
    value = unwrap(value)
    if isinstance(value, exp.Cast):
        return value.to.is_type(*exp.DataType.REAL_TYPES)
    if isinstance(value, exp.Mul | exp.Add | exp.Sub):
        return _is_fractional(value.left) or _is_fractional(value.right)
    if isinstance(value, exp.Nullif | exp.Coalesce):
        return _is_fractional(value.this)
    return isinstance(value, exp.Avg) or (value.is_number and not value.is_int)


def _is_scaled_after(division: exp.Binary) -> bool:
    node: exp.Expr = division
    parent = parent_of(node)
    while isinstance(parent, exp.Coalesce | exp.Nullif):
        node, parent = parent, parent_of(parent)
    if isinstance(parent, exp.Mul):
        return is_constant(parent.left) or is_constant(parent.right)
    if isinstance(parent, exp.Round):
        return bool(number(parent.args.get("decimals") or exp.Null()))
    return isinstance(parent, exp.Cast) and parent.to.is_type(*exp.DataType.REAL_TYPES)


def _is_scaled_before(numerator: exp.Expr) -> bool:
    node = undress(numerator)
    return isinstance(node, exp.Mul) and (is_constant(node.left) or is_constant(node.right))


def outer_filters(block: Block) -> Iterator[tuple[Source, Source, exp.Expr]]:
    """Each outer join, as its kept and optional sides, with a WHERE that no NULL can pass."""
    for optional in (source for source in block.joined if source.optional):
        for condition in block.where:
            test = unwrap(condition.this) if isinstance(condition, exp.Not) else condition
            if not isinstance(test, _NEVER_TRUE_OF_NULL):
                continue
            if any(source_of(unwrap(side)) is optional for side in test.iter_expressions()):
                ons = (
                    on
                    for on, join in block.conditions
                    if join and optional in sources_in(on, block)
                )
                others = (s for on in ons for s in sources_in(on, block) if s is not optional)
                if kept := next(others, None):
                    yield kept, optional, condition
                break


_NEVER_TRUE_OF_NULL = (
    exp.EQ,
    exp.NEQ,
    exp.GT,
    exp.GTE,
    exp.LT,
    exp.LTE,
    exp.In,
    exp.Between,
    exp.Like,
    exp.ILike,
)
