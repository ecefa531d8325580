"""A sum over the rows of a ROLLUP, a CUBE or GROUPING SETS adds the totals to their own parts.

It is a defect when one sum takes in rows of several levels, and so it is when UNION puts a total
under its parts. Filtering or partitioning by GROUPING, or by the label of the total, is right.

    wrong: SELECT SUM(t) FROM (SELECT SUM(total) AS t FROM orders GROUP BY ROLLUP (status))
    right: SELECT SUM(t) FROM (SELECT SUM(total) AS t FROM orders GROUP BY status)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_aggregated, count_groups, over_rows, result_rows
from pytest_ledger.checks.measures.amounts import undressed
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.sets.branches import union_of
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.relations import Block, SetOperation, source_of
from pytest_ledger.sql.syntax import is_aggregate, is_constant, number, outermost
from pytest_ledger.sql.tracing import Traced
from pytest_ledger.text import Edit, how_many

_LEVELS = (exp.Rollup, exp.Cube, exp.GroupingSets)


class RollupSum(Check):
    family = "rollup_sum"
    looks_at = (exp.Sum,)

    groups: int

    @classmethod
    def find(cls, node: exp.Sum, scope: Scope) -> Iterator[Self]:
        found = undressed(Traced(node.this, scope.block))
        if groups := _with_a_stacked_total(node, found, scope):
            yield cls(subject=scope.name(node.this), groups=groups)
        group, block = found.block.query.args.get("group"), found.block
        levels = group.find(*_LEVELS) if group and is_aggregate(found.node) else None
        if levels is None or not found.can_be_carried or scope.engine == "mysql":
            return  # MySQL's rollups cannot always say which level a row is of
        aggregate, keys = Aggregate(scope.block, node), list(dict.fromkeys(block.group_keys))
        if (aggregate.over_groups and found.path) or _is_scaled_down(node):
            return
        level = found.beside(exp.Grouping(expressions=[key.copy() for key in keys]))
        if found.path:
            groups = count_aggregated(scope, aggregate, "COUNT(DISTINCT _1) > 1", level)
        elif aggregate.filter:
            return
        else:
            rows = result_rows(scope)
            groups = count_groups(
                scope, aggregate.groups, "COUNT(DISTINCT _1) > 1", level, rows=rows
            )
        if groups:
            is_plain = (
                found.path and not aggregate.windowed and len(scope.statement.uses[block]) == 1
            )
            yield cls(
                subject=scope.name(node.this),
                groups=groups,
                instead=_finest(levels, block, scope) if is_plain else (),
                mended="without the total rows",
            )

    def grade(self) -> Verdict:
        note = (
            f"The sum of {self.subject} takes in total rows as well as the rows that they total, "
            f"in {how_many(self.groups, 'group')}."
        )
        return Verdict(Grade.QUERY_DEFECT, note, "Keep one level, by GROUPING(), before summing.")


def _with_a_stacked_total(call: exp.Sum, column: Traced, scope: Scope) -> int:
    """How many groups take in a UNION's branch of totals as well as a branch of their parts."""
    source, aggregate = source_of(column.node), over_rows(call, scope.block)
    if not source or not aggregate or not isinstance(source.relation, SetOperation):
        return 0
    found = union_of(source.relation.query)
    if not found or len(found[1]) != 2 or not column.is_row_by_row or _is_scaled_down(call):
        return 0
    parts, total = sorted(found[1], key=lambda arm: -len(arm.block.group_keys))
    name = source.inner_name(column.node.name)
    amount = total.outputs.get(name)
    if not isinstance(amount, exp.Sum | exp.Count) or amount != parts.outputs[name]:
        return 0
    reads = [
        [arm.block.query.args.get(key) for key in ("from_", "joins", "where")] for arm in found[1]
    ]
    labels = [
        n
        for n, own in total.outputs.items()
        if own.is_string
        and parts.outputs[n] in parts.block.group_keys
        and not is_constant(parts.outputs[n])
    ]
    if reads[0] != reads[1] or not labels:
        return 0
    both = "COUNT(CASE WHEN _1 = _2 THEN 1 END) > 0 AND COUNT(CASE WHEN _1 <> _2 THEN 1 END) > 0"
    label = column.beside(source.column(labels[0]))
    return count_aggregated(scope, aggregate, both, label, total.outputs[labels[0]])


def _is_scaled_down(call: exp.Sum) -> bool:
    """`SUM(x) OVER () / 2`, and `2 * x / SUM(x) OVER ()`, allow for the totals."""
    division = call.find_ancestor(exp.Div, exp.Select)
    whole = division and outermost(division, exp.Binary)
    factors = (
        map(number, whole.find_all(exp.Literal)) if isinstance(division, exp.Div) and whole else ()
    )
    return any(factor in (0.5, 2, 3, 4, 200, 300, 400) for factor in factors)


def _finest(levels: exp.Expr, block: Block, scope: Scope) -> list[Edit]:
    written = scope.edit.written(block.query).args["group"]
    own = list(written.find_all(*_LEVELS))
    if len(own) != 1 or isinstance(levels, exp.GroupingSets) or not own[0].expressions:
        return []
    if any(isinstance(node, exp.Grouping) for node in block.nodes) or scope.block.where:
        return []
    text, (start, _) = scope.edit.text(written), scope.edit.span(written)
    first, last = (
        scope.edit.span(own[0].expressions[0])[0],
        scope.edit.span(own[0].expressions[-1])[1],
    )
    opening = start + text.lower().rindex(levels.key, 0, first - start)
    return [Edit(opening, first, ""), Edit(last, start + text.index(")", last - start) + 1, "")]
