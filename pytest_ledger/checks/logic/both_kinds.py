"""Counting the things that have a row of each of two kinds."""

from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.checks.groups import count_groups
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
    flags = (trees.when(kind.copy(), trees.integer(1)) for kind in kinds)
    return count_groups(scope, keys, "COUNT(_1) > 0 AND COUNT(_2) > 0", *flags, rows=rows)
