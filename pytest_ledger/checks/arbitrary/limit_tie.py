"""A LIMIT that cuts through a tie keeps whichever rows the engine likes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.syntax import (
    unwrap,
)


class LimitTie(Check):
    family = "limit_tie"
    looks_at = (exp.Select,)
    accuses = False

    ties: int
    limit: int

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        block, context = scope.block, scope.context
        order, limit = node.args.get("order"), block.limit
        if not order or not limit or block.outer_columns or node.args.get("offset"):
            return
        keys = [block.sorted_by(unwrap(key.this)) for key in order.expressions]
        uncut = block is scope.statement.root and scope.rows_returned < limit
        if uncut or context.prover.unique_by(block, keys):
            return
        rows = Rows.returned(context, block, limited=True)
        columns = trees.numbered("_key", (key.copy() for key in keys))
        around_the_cut = rows.selecting(columns).limit(2, copy=False).offset(limit - 1, copy=False)
        alike = trees.select({"n": trees.count()}, around_the_cut, group=columns)
        ties = trees.count_if(trees.compare(exp.GT, trees.name("n"), 1))
        if scope.counts(rows.finish(trees.select({"ties": ties}, alike)))["ties"]:
            yield cls(at=node.args["limit"], ties=1, limit=limit)

    def grade(self) -> Verdict:
        note = f"LIMIT {self.limit} cuts through a tie, so the last row is arbitrary."
        return Verdict(Grade.NOTED, note)

    def evidence(self) -> dict[str, Any]:
        return {"ties": self.ties}
