"""Whether a statement's rows hang on values that match nothing, or can do without them."""

from __future__ import annotations

from collections.abc import Collection

from sqlglot import exp

from pytest_ledger.sql.relations import Block, BoundQuery, Relation, SetOperation, Source
from pytest_ledger.sql.syntax import is_aggregate, is_among, is_negated, operands, parent_of, unwrap


def picks_the_rows(
    test: exp.Expr, block: Block, statement: BoundQuery, dead: Collection[int], *, beside: bool
) -> bool:
    """`dead` holds the ids of the tests that no row passes.

    With `beside`, the statement also names a value of the same column that does match.
    """
    while isinstance(around := parent_of(test), exp.Connector | exp.Escape):
        if not _is_dead(test, dead):
            return False
        test = around
    if not _is_dead(test, dead):
        return False
    if isinstance(around, exp.Join):
        picks = not (around.kind == "ANTI" or (around.side and beside))
    elif isinstance(around, exp.Where) and isinstance(around.parent, exp.Select):
        picks = True
    else:  # a CASE or FILTER, which picks the rows only of the aggregate that it is in
        aggregates = list(filter(is_aggregate, block.nodes))
        picks = isinstance(around, exp.Where | exp.If | exp.Having) and not beside
        picks &= len(aggregates) == 1 and _is_within(test, aggregates[0])
    return picks and _is_needed(block, statement, beside)


def _is_dead(test: exp.Expr, dead: Collection[int]) -> bool:
    test = unwrap(test.this if isinstance(test, exp.Escape) else test)
    if isinstance(test, exp.And):
        return any(_is_dead(each, dead) for each in operands(test, exp.And))
    if isinstance(test, exp.Or):
        return all(_is_dead(each, dead) for each in operands(test, exp.Or))
    return id(test) in dead


def _is_within(test: exp.Expr, aggregate: exp.Expr) -> bool:
    whole = aggregate.parent if isinstance(aggregate.parent, exp.Filter) else aggregate
    return is_among(test, whole.dfs())


def _is_needed(block: Block, statement: BoundQuery, beside: bool) -> bool:
    """Whether the result is the poorer when the block has no rows. An exclusion is not."""
    subqueries = [source for each in statement.blocks for source in each.subqueries]
    reached: list[Relation] = [block]
    for relation in reached:
        uses = [*statement.uses[relation], *(s for s in subqueries if s.relation is relation)]
        if not uses:
            return True
        reached += {use.owner for use in uses if _hands_on(use, beside)}.difference(reached)
    return False


def _hands_on(use: Source, beside: bool) -> bool:
    if isinstance(use.owner, SetOperation):
        if isinstance(use.owner.query, exp.Except):
            return use is use.owner.arms[0]
        return isinstance(use.owner.query, exp.Intersect) or not beside
    if use in use.owner.subqueries:
        test = use.node.find_ancestor(exp.Predicate, exp.Select)
        if not isinstance(test, exp.Predicate):
            return not beside
        return not is_negated(test) and not isinstance(parent_of(test), exp.Or)
    return not (use.join and use.join.kind == "ANTI") and not (use.optional and beside)
