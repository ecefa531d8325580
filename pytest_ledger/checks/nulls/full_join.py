"""A FULL JOIN shows only one side's key, or keeps apart two rows whose keys are NULL.

Rows that only the other side has come out with NULL for the key that is shown. That is a defect
when they are listed with their amounts and nothing else to name them, and otherwise it is noted. A
NULL key never equals another, so two rows that belong together come out as two halves. That is
noted.

    setup: |
      CREATE TABLE sales (day DATE PRIMARY KEY, sold INTEGER);
      CREATE TABLE refunds (day DATE PRIMARY KEY, refunded INTEGER);
      INSERT INTO sales VALUES ('2026-03-01', 40), ('2026-03-02', 25);
      INSERT INTO refunds VALUES ('2026-03-02', 5), ('2026-03-03', 10), ('2026-03-04', 8);
    wrong: SELECT s.day, s.sold, r.refunded FROM sales s FULL JOIN refunds r ON r.day = s.day
    right: SELECT day, sold, refunded FROM sales FULL JOIN refunds USING (day)
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.nulls.outer_joins import join_keys, written_on
from pytest_ledger.checks.operands import is_read, number_type
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.probes.trees import sql
from pytest_ledger.sql.clause_edits import written_uses
from pytest_ledger.sql.relations import Source, source_of
from pytest_ledger.sql.syntax import parent_of
from pytest_ledger.text import Edit, how_many

MAX_PAIRS = 1000  # every NULL key pairs with every other
_SAME = "_1 IS NOT DISTINCT FROM _2"
_Pairs = list[tuple[exp.Expr, exp.Expr]]


class FullJoin(Check):
    family = "full_join"
    looks_at = (exp.Join,)

    rows: int
    other: str
    null_keys: bool = False
    nameless: bool = False

    @classmethod
    def find(cls, node: exp.Join, scope: Scope) -> Iterator[Self]:
        source = source_of(node.this)
        if node.side != "FULL" or source is None:
            return
        if pairs := [pair for pair in join_keys(source) if source_of(pair[1])]:
            yield from cls._one_key(pairs, scope)
            yield from cls._null_keys(source, pairs, scope)
            yield from cls._one_key([(other, own) for own, other in pairs], scope)

    @classmethod
    def _one_key(cls, pairs: _Pairs, scope: Scope) -> Iterator[Self]:
        block = scope.block
        outputs = [output for output in block.outputs.values() if is_read(output, scope)]
        columns = [each for output in outputs for each in output.find_all(exp.Column)]
        lost = [(own, other) for own, other in pairs if own in outputs and other not in columns]
        if not lost:
            return
        shown, other = lost[0]
        if rows := scope.count(sql("_1 IS NULL AND _2 IS NOT NULL", shown, other)):
            theirs = [each for each in columns if source_of(each) is source_of(other)]
            amounts = theirs and all(_is_amount(each, scope) for each in theirs)
            yield cls(
                subject=scope.name(shown),
                at=next(output for output in outputs if output == shown),
                rows=rows,
                other=scope.name(other),
                nameless=bool(amounts) and rows > 1 and not block.collapses,
                instead=sorted({edit for pair in lost for edit in _coalesced(*pair, scope)}),
                mended="with both sides' keys",
            )

    @classmethod
    def _null_keys(cls, source: Source, pairs: _Pairs, scope: Scope) -> Iterator[Self]:
        partner = source_of(pairs[0][1])
        if partner is None or any(source_of(other) is not partner for _, other in pairs):
            return

        def halves(pair: tuple[exp.Expr, exp.Expr]) -> int:
            agree = [sql(_SAME, *each) for each in pairs if each is not pair]
            rows = Rows.alone(scope.context, scope.block, [source, partner])
            both = [sql("_1 IS NULL AND _2 IS NULL", *pair), *agree]
            some = rows.selecting({"one": trees.integer(1)}, both).limit(MAX_PAIRS, copy=False)
            probe = rows.finish(trees.select({"pairs": trees.count()}, some))
            return int(scope.counts(probe)["pairs"])

        counts = scope.context.each(halves, pairs)
        if split := [pair for pair, count in zip(pairs, counts, strict=True) if count]:
            tests = [test for own, _ in split if (test := parent_of(own))]
            can_mend = scope.engine != "postgres" and written_on(source, scope)  # it needs an `=`
            instead = [
                scope.edit.rewrite(t, _SAME, t.this, t.expression) for t in tests if can_mend
            ]
            own, other = map(scope.name, split[0])
            yield cls(
                subject=own,
                at=tests[0],
                other=other,
                rows=max(counts),
                null_keys=True,
                instead=instead,
                mended="when they are paired",
            )

    def grade(self) -> Verdict:
        if self.null_keys:
            note = f"{self.subject} and {self.other} both hold NULL,"
            note += " and the FULL JOIN keeps those rows apart."
            return Verdict(
                Grade.NOTED, note, "Join with IS NOT DISTINCT FROM, or COALESCE both keys."
            )
        note = f"{self.subject} is NULL in the {how_many(self.rows, 'row')} that only the other"
        note += " side of the FULL JOIN has."
        grade = Grade.QUERY_DEFECT if self.nameless else Grade.NOTED
        return Verdict(grade, note, f"Show COALESCE({self.subject}, {self.other}).")


def _is_amount(column: exp.Expr, scope: Scope) -> bool:
    field = scope.field(column)
    is_number = number_type(column) is not None
    return is_number and not (field and scope.context.references.is_identifier(field))


def _coalesced(shown: exp.Expr, other: exp.Expr, scope: Scope) -> Iterator[Edit]:
    edit, query = scope.edit, scope.edit.written(scope.block.query)
    text = edit.write("COALESCE(_1, _2)", shown, other)
    for use in written_uses(query, shown, "group", "order"):
        if not use.find_ancestor(exp.AggFunc):
            name = edit.keywords(" AS ") + use.this.sql(scope.engine) if use.parent is query else ""
            yield edit.replace(use, text + name)
