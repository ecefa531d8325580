"""A CASE branch is never reached, because an earlier one takes all its rows.

CASE stops at the first test that holds, so `WHEN total > 1000` is dead after `WHEN total > 100`. It
is a defect when the earlier test covers the later one whatever the data, rows meet the later one,
and their results differ. Branches that only overlap in today's data get no part.

    wrong: SELECT CASE WHEN total > 100 THEN 'big' WHEN total > 500 THEN 'huge' END FROM orders
    right: SELECT CASE WHEN total > 500 THEN 'huge' WHEN total > 100 THEN 'big' END FROM orders
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.logic.conditions import implies
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.clause_edits import with_copies
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.text import how_many

MAX_BRANCHES = 40  # each is compared with all before it


class CaseShadowed(Check):
    family = "case_shadowed"
    looks_at = (exp.Case,)

    rows: int
    dead: str
    earlier: str

    @classmethod
    def find(cls, node: exp.Case, scope: Scope) -> Iterator[Self]:
        arms, edit = node.args["ifs"], scope.edit
        if node.this or not 1 < len(arms) <= MAX_BRANCHES:
            return
        order: list[int] = []
        shadowed = []
        for place, arm in enumerate(arms):
            wider = next((n for n in order if _shadows(arms[n], arm)), None)
            order.insert(len(order) if wider is None else order.index(wider), place)
            if wider is not None:
                shadowed.append((arm.this, arms[wider].this))
        if not shadowed or (copies := with_copies(node, scope.block))[0] is not node:
            return
        counts = scope.context.each(lambda pair: scope.count(*pair, without=node), shadowed)
        if not any(counts):
            return
        rows, (dead, earlier) = next(each for each in zip(counts, shadowed, strict=True) if each[0])
        instead = {
            edit.replace(own[place].args[key], edit.text(own[moved].args[key]))
            for own in (edit.written(copy).args["ifs"] for copy in copies)
            for place, moved in enumerate(order)
            for key in ("this", "true")
            if place != moved
        }
        yield cls(
            subject=scope.name(dead.find(exp.Column) or dead),
            at=dead,
            rows=rows,
            dead=edit.text(dead),
            earlier=edit.text(earlier),
            instead=sorted(instead),
            mended="with the narrower test first",
        )

    def grade(self) -> Verdict:
        takes = f"WHEN {self.earlier} comes first and takes its {how_many(self.rows, 'row')}"
        note = f"WHEN {self.dead} is never reached: {takes}."
        return Verdict(Grade.QUERY_DEFECT, note, "Put the narrower test first.")


def _shadows(earlier: exp.If, later: exp.If) -> bool:
    """The same test twice has no right order, and a constant one is a template's switch."""
    if earlier.args["true"] == later.args["true"] or is_constant(earlier.this):
        return False
    return implies(later.this, earlier.this) and not implies(earlier.this, later.this)
