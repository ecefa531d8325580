"""A test in WHERE removes the rows that an outer join kept.

A row with no partner has NULL in all of the partner's columns, so it fails
`WHERE o.status = 'paid'`, and the LEFT JOIN acts as an inner one. A later inner join on those
columns does the same. It is noted when keeping the rows would change the answer. It is a defect
when the statement also asks for the rows with no partner, with IS NULL or a count of 0, since it
can then never find one.

    wrong: |
      SELECT c.name, o.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id
      WHERE o.total > 1000
    right: |
      SELECT c.name, o.id FROM customers c
      LEFT JOIN orders o ON o.customer_id = c.id AND o.total > 1000
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import Condition, condition, points
from pytest_ledger.checks.nulls.outer_joins import (
    count_where,
    join_keys,
    null_tested,
    unfiltered,
    where_terms,
    written_on,
)
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.clause_edits import and_also, remove_clause, remove_terms
from pytest_ledger.sql.relations import Source, source_of, sources_in
from pytest_ledger.sql.syntax import operands, unwrap
from pytest_ledger.text import Edit, how_many

_STRICT = exp.EQ | exp.NEQ | exp.GT | exp.GTE | exp.LT | exp.LTE | exp.In | exp.Between
_PASSES_NULL_ON = (
    *(exp.Paren, exp.Cast, exp.Lower, exp.Upper, exp.Trim, exp.Add, exp.Sub, exp.Mul, exp.Div),
    *(exp.Year, exp.Month, exp.Extract, exp.Date, exp.DateTrunc, exp.TimestampTrunc, exp.TimeToStr),
    exp.TsOrDsToTimestamp,
)


class OuterFilter(Check):
    family = "outer_filter"
    looks_at = (exp.Select,)

    removed_rows: int
    kept: str
    optional: str
    wanted: bool = False  # the statement asks for the rows with no partner
    joined: str | None = None  # the inner join that removes them, if WHERE does not

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        block = scope.block
        for optional in (each for each in block.joined if each.optional and not each.needs):
            joined = (sources_in(on, block) for on, join in block.conditions if join)
            partners = (s for on in joined if optional in on for s in on if s is not optional)
            kept = next(partners, None)
            if kept and (found := _in_where(optional, scope) or _in_a_join(optional, scope)):
                subject = "-".join(sorted(source.label.lower() for source in (kept, optional)))
                yield cls(
                    subject=subject,
                    kept=kept.label,
                    optional=optional.label,
                    mended="when those rows are kept",
                    **found,
                )

    def grade(self) -> Verdict:
        advice = "Move the test into ON to keep them."
        cause = f"WHERE tests {self.optional}, which"
        if self.wanted:
            asks = f"The statement asks for rows of {self.kept} with no partner in {self.optional}"
            return Verdict(Grade.QUERY_DEFECT, f"{asks}, but {cause} removes them all.", advice)
        if self.joined:
            cause = f"The inner join to {self.joined}"
            advice = "Make that a LEFT JOIN too to keep them."
        removes = f"removes {how_many(self.removed_rows, 'row')} of {self.kept}"
        return Verdict(Grade.NOTED, f"{cause} {removes} that the outer join had kept.", advice)


def _in_where(optional: Source, scope: Scope) -> dict[str, Any] | None:
    block = scope.block
    tests = [each for each in block.where if _rejects_null(each, optional)]
    if not tests:
        return None
    others = [c for c in block.where if not any(source_of(n) is optional for n in c.dfs())]
    removed = _unmatched(Rows.joined(scope.context, block, others), optional, scope)
    wanted = _asks_for_unmatched(optional, scope)
    if not removed and not wanted:
        return None
    instead = _into_on(optional, scope)
    return {"at": tests[0], "removed_rows": removed, "wanted": wanted, "instead": instead}


def _in_a_join(optional: Source, scope: Scope) -> dict[str, Any] | None:
    block = scope.block
    later = block.joined[block.joined.index(optional) + 1 :]
    for source in later if optional.join and optional.join.side == "LEFT" else ():
        join = source.join
        if not join or join.side or join.method or join.parent is not block.query:
            continue
        if any(source_of(other) is optional for _, other in join_keys(source)):
            before = block.joined[: block.joined.index(source)]
            own = [c for c in block.where if set(sources_in(c, block)) <= set(before)]
            rows = Rows.joined(scope.context, block, own)
            rows.select.set("joins", rows.select.args["joins"][: join.index])
            if removed := _unmatched(rows, optional, scope):
                start = scope.edit.span(join)[0]
                end = start + len("INNER ") * (join.kind == "INNER")
                left, label = Edit(start, end, scope.edit.keywords("LEFT ")), source.label
                return {"at": join, "removed_rows": removed, "joined": label, "instead": [left]}
    return None


def _unmatched(rows: Rows, optional: Source, scope: Scope) -> int:
    return count_where(rows, trees.is_null(rows.identity((optional,))[0]), scope, "removed_rows")


def _rejects_null(condition: exp.Expr, source: Source) -> bool:
    test = unwrap(condition)
    if isinstance(test, exp.Or):
        return all(_rejects_null(arm, source) for arm in operands(test, exp.Or))
    test = unwrap(test.this) if isinstance(test, exp.Not) else test
    if isinstance(test, exp.Column):
        return source_of(test) is source
    sides = test.iter_expressions() if isinstance(test, _STRICT | exp.Like | exp.ILike) else ()
    inner = (
        n for side in sides for n in side.dfs(prune=lambda n: not isinstance(n, _PASSES_NULL_ON))
    )
    return any(isinstance(node, exp.Column) and source_of(node) is source for node in inner)


def _asks_for_unmatched(optional: Source, scope: Scope) -> bool:
    """Whether it tests for a NULL, or for a count of 0, in a column that every partner has."""
    block = scope.block

    def always_set(column: exp.Expr | None) -> bool:
        if column is None or source_of(column) is not optional:
            return False
        if any(column == own for own, _ in join_keys(optional)):
            return True
        if column not in counted and not ((field := scope.field(column)) and field.is_key):
            return False  # a search for bad rows may rightly find none
        is_null = trees.is_null(column.copy())
        return not count_where(unfiltered(optional, scope), is_null, scope, "nulls")

    having = block.query.args.get("having")
    counts = filter(None, map(condition, operands(having and having.this, exp.And)))
    counted = [test.subject.this for test in counts if _wants_none(test)]
    return any(map(always_set, [*map(null_tested, block.where), *counted]))


def _wants_none(test: Condition) -> bool:
    if not isinstance(test.subject, exp.Count) or not isinstance(test.constants[0], float):
        return False
    some = [(1.0, 0), *(point for point in points([test]) if point > (1.0, 0))]
    return test.holds((0.0, 0)) and not any(map(test.holds, some))


def _into_on(optional: Source, scope: Scope) -> list[Edit]:
    block, edit, terms = scope.block, scope.edit, where_terms(scope.block)
    earlier = set(block.joined[: block.joined.index(optional) + 1])
    moved = [term for term in terms if _rejects_null(term, optional)]
    is_left = optional.join is not None and optional.join.side == "LEFT"
    if not (moved and is_left and (on := written_on(optional, scope))):
        return []
    read = (source for term in moved for source in sources_in(term, block))
    if any(source.owner is block and source not in earlier for source in read):
        return []
    texts = [f"({edit.text(t)})" if isinstance(t, exp.Or) else edit.text(t) for t in moved]
    if len(moved) < len(terms):
        return [*and_also(edit, on, texts), *remove_terms(edit, terms, moved)]
    return [*and_also(edit, on, texts), remove_clause(edit, block.query, "where")]
