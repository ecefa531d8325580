"""Counting the things that have a row of each of two kinds."""

from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows


def rows_without(terms: Sequence[exp.Expr], scope: Scope) -> Rows:
    """The SELECT's rows, with these conditions of its WHERE lifted."""
    others = [each for each in scope.block.where if each not in terms]
    return Rows.joined(scope.context, scope.block, others)


def things_with_both(
    rows: Rows, keys: Sequence[exp.Expr], kinds: tuple[exp.Expr, exp.Expr], scope: Scope
) -> int:
    named = trees.numbered("_key", (key.copy() for key in keys))
    flags = trees.numbered("_kind", (trees.when(kind.copy(), trees.integer(1)) for kind in kinds))
    met = trees.sql("CASE WHEN COUNT(_1) > 0 AND COUNT(_2) > 0 THEN 1 END", *map(trees.name, flags))
    things = trees.select({"met": met}, rows.selecting(named | flags), group=named)
    probe = trees.select({"things": trees.count(trees.name("met"))}, things)
    return int(scope.counts(rows.finish(probe))["things"])
