"""A join that only chooses rows does not repeat them.

When a statement lists one table's rows and joins another just to filter them, each row appears once
for every partner it has. It is noted, with the count, when the result has identical rows for that
reason. It is never a defect, since one line for each partner may be meant. Nothing is said when the
rows differ in some column, or when they were alike before the join.

    wrong: SELECT c.id FROM customers c JOIN orders o ON o.customer_id = c.id
    right: SELECT c.id FROM customers c WHERE c.id IN (SELECT customer_id FROM orders)
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import TokenType, exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.aggregates import makes_new_rows
from pytest_ledger.sql.lineage import inline, leaves, origins_in
from pytest_ledger.text import Edit, how_many


class RepeatedRows(Check):
    family = "repeated_rows"
    looks_at = (exp.Select,)
    accuses = False

    rows: int
    listed: int
    through: str

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        block, result = scope.block, scope.context.result
        if block is not scope.statement.root or block.collapses or block.explodes or not result:
            return
        paths = list(leaves(block))
        if len(paths) < 2 or len(set(map(repr, result.rows))) == len(result.rows):
            return
        outputs = (v for output in block.outputs.values() for v in inline(output, makes_new_rows))
        read = {origin.path for output in outputs for origin in origins_in(output) if origin}
        shown = [path for path in paths if any(each[: len(path)] == path for each in read)]
        hidden = [path[-1].label for path in paths if path not in shown]
        if not shown or not hidden or any(source.needs for path in shown for source in path):
            return
        if any(scope.context.prover.counted_once(block, (), path) for path in shown):
            return
        rows = Rows.returned(scope.context, block, limited=False)
        identity = trees.numbered("_id", (each for path in shown for each in rows.identity(path)))
        each_row = trees.select({"n": trees.count()}, rows.selecting(identity), group=identity)
        counts = {"rows": trees.count(), "listed": trees.total(trees.name("n"))}
        found = scope.counts(rows.finish(trees.select(counts, each_row)))
        if found["listed"] > found["rows"]:
            yield cls(
                subject="-".join(dict.fromkeys(path[-1].label for path in shown)),
                through=" and ".join(dict.fromkeys(hidden)),
                at=next((s.node for s in block.joined if all(s is not p[0] for p in shown)), None),
                instead=[_distinct(node, scope)],
                mended="with DISTINCT",
                **found,
            )

    def grade(self) -> Verdict:
        note = (
            f"The join to {self.through} repeats rows of the result: "
            f"{how_many(self.rows, f'{self.subject} row')} are listed {self.listed:,} times."
        )
        note = note.replace(" are listed", " is listed") if self.rows == 1 else note
        return Verdict(Grade.NOTED, note, "Use EXISTS or IN if the join only filters, or DISTINCT.")


def _distinct(select: exp.Select, scope: Scope) -> Edit:
    first, _ = scope.edit.span(scope.edit.written(select).expressions[0])
    tokens = scope.statement.positions.tokens
    ends = [t.end + 1 for t in tokens if t.token_type is TokenType.SELECT and t.end < first]
    end = ends[-1] if ends else first
    return Edit(end, end, scope.edit.keywords(" DISTINCT"))
