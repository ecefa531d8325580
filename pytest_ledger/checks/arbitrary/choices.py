"""Whether it matters which of several rows the engine picks."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.what_if import differ, what_if
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.clause_edits import add_keys
from pytest_ledger.sql.syntax import is_constant, unwrap
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.sql.views import rewritten
from pytest_ledger.text import Edit


def another_pick(
    query: exp.Query, scope: Scope, first: Sequence[str] = ()
) -> dict[str, Any] | None:
    """The fields of a finding that breaks the query's ties another way; None if no way matters.

    `first` are sort keys that must come before those that break the ties.
    """
    keys = _tie_breakers(query, scope)
    ways = ([*first, *(key + way for key in keys)] for way in ("", scope.edit.keywords(" DESC")))
    return first_change((add_keys(scope.edit, query, "order", way) for way in ways if keys), scope)


def first_change(picks: Iterable[Edit], scope: Scope) -> dict[str, Any] | None:
    """The fields of a finding for the first of these edits that changes the answer."""
    context, tried = scope.context, []
    for pick in picks:
        tried.append(rewritten(scope.statement, [pick]))
        if size := what_if(context, tried[-1]):
            return {"instead": [pick], "size": size, "mended": "with other rows picked"}
    # With no snapshot the statement runs again beside each edit, and may pick the same each time.
    if not context.scheduler.warehouse.consistent and tried[1:] and differ(context, *tried[:2]):
        return {}
    return {} if context.steady.get(False) is False else None  # it changed between two runs


def _tie_breakers(query: exp.Query, scope: Scope) -> list[str]:
    """The outputs that the order leaves open: by name where that is safe, and else by place."""
    block, keys = scope.block, []
    written = scope.edit.written(block.query).expressions
    by_name = query is block.query and len(written) == len(block.query.expressions)
    for place, output in enumerate(map(unwrap, block.query.expressions)):
        field = scope.field(output) if isinstance(output, exp.Column) else None
        if query is block.query and (output in block.sort_keys or is_constant(output)):
            continue
        if field and field.kind is ColumnType.OTHER:
            continue  # JSON, for one, may have no order
        named = by_name and isinstance(written[place], exp.Column) and not written[place].is_star
        keys.append(scope.edit.text(written[place]) if named else str(place + 1))
    return keys


def mixed_groups(value: exp.Expr, scope: Scope, *, returned: bool) -> int:
    """How many groups hold several values; with `returned`, of those that HAVING and LIMIT keep."""
    rows = Rows.returned(scope.context, scope.block, limited=returned)
    if not returned:
        rows.select.set("having", None)
    values = rows.selecting({"_values": trees.count_distinct(value.copy())})
    several = trees.count_if(trees.compare(exp.GT, trees.name("_values"), 1))
    return int(scope.counts(rows.finish(trees.select({"groups": several}, values)))["groups"])
