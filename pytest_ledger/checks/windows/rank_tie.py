"""RANK() = 1 keeps every row that ties for first place, so a group can have several.

It is a note when a partition has several such rows and they are listed or summed. It is never a
defect here, since showing ties may be meant. Where every partition has several, as when the rank
picks a whole day's snapshot, nothing is said. If a join to them repeats another table's amount,
`fan_out` reports that.

    setup: |
      CREATE TABLE sales (shop TEXT, product TEXT, units INTEGER);
      INSERT INTO sales VALUES ('east', 'tea', 9), ('east', 'jam', 9);
    wrong: SELECT * FROM sales QUALIFY RANK() OVER (PARTITION BY shop ORDER BY units DESC) = 1
    right: |
      SELECT * FROM sales
      QUALIFY ROW_NUMBER() OVER (PARTITION BY shop ORDER BY units DESC, product) = 1
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import readers
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.windows.over import Over
from pytest_ledger.ledger import Grade
from pytest_ledger.text import how_many


class RankTie(Check):
    family = "rank_tie"
    looks_at = (exp.Rank, exp.DenseRank)
    accuses = False

    ties: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        over = Over.of(node, scope)
        test = next((test for test, place in over.cuts() if place == 1), None) if over else None
        if not over or not test or not over.partition:
            return  # with no partition, it is the usual way to ask for all that tie
        read = (each for output in over.shown() for each in readers(output, scope))
        summed = any(each.find_ancestor(exp.Sum) for each in read)
        user = test.parent_select
        if not summed and user and user.args.get("joins") and user.find(exp.Sum):
            return  # fan_out's
        ties = over.tied_groups(across=1, alike_too=summed)
        if ties == 1 or (ties and ties < _partitions(over)):
            yield cls(subject=over.subject, at=over.node, ties=ties)

    def grade(self) -> Verdict:
        groups = how_many(self.ties, "group")
        note = f"Several rows tie for first place by {self.subject} in {groups}, and all are kept."
        return Verdict(Grade.NOTED, note, "For one row each, use ROW_NUMBER with a tie-breaker.")


def _partitions(over: Over) -> int:
    return over.count([over.call(exp.RowNumber())], {"partitions": "_1 = 1"})["partitions"]
