"""A test in WHERE can remove the rows that an outer join kept."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.relations import Source, source_of, sources_in
from pytest_ledger.sql.syntax import (
    unwrap,
)

_STRICT = exp.EQ | exp.NEQ | exp.GT | exp.GTE | exp.LT | exp.LTE | exp.In | exp.Between


class OuterFilter(Check):
    family = "outer_filter"
    looks_at = (exp.Where,)
    accuses = False

    removed_rows: int
    kept: str
    optional: str

    @classmethod
    def find(cls, node: exp.Where, scope: Scope) -> Iterator[Self]:
        block = scope.block
        for optional in block.joined if node.parent is block.query else ():
            test = next((c for c in block.where if _rejects_null(c, optional)), None)
            if test is None or optional.needs:
                continue
            joined = (sources_in(on, block) for on, join in block.conditions if join)
            kept = next(
                (s for on in joined if optional in on for s in on if s is not optional), None
            )
            if kept is None:
                continue
            others = [c for c in block.where if not any(source_of(n) is optional for n in c.dfs())]
            rows = Rows.joined(scope.context, block, others)
            unmatched = [trees.is_null(rows.identity((optional,))[0])]
            found = scope.counts(
                rows.finish(rows.selecting({"removed_rows": trees.count()}, unmatched))
            )
            if found["removed_rows"]:
                subject = "-".join(sorted(source.label.lower() for source in (kept, optional)))
                yield cls(
                    subject=subject, at=test, kept=kept.label, optional=optional.label, **found
                )

    def grade(self) -> Verdict:
        removes = f"WHERE tests {self.optional}, which removes {how_many(self.removed_rows, 'row')}"
        kept = f"of {self.kept} that the outer join had kept"
        return Verdict(Grade.NOTED, f"{removes} {kept}. Move the test into ON to keep them.")


def _rejects_null(condition: exp.Expr, source: Source) -> bool:
    test = unwrap(condition.this) if isinstance(condition, exp.Not) else condition
    strict = source.optional and isinstance(test, _STRICT | exp.Like | exp.ILike)
    return strict and any(source_of(unwrap(side)) is source for side in test.iter_expressions())
