"""Probes for the values that one comparison names, in one stored column."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cached_property

from sqlglot import exp

from pytest_ledger.checks.values import near_miss
from pytest_ledger.checks.values.comparisons import Comparison, Lookup, text_of
from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context
from pytest_ledger.sql.lineage import fingerprint
from pytest_ledger.sql.tables import ColumnType
from pytest_ledger.warehouse import Result

LIST_CEILING = 25
MAX_SINGLE_PROBES = 200  # for one list. Values that a shared scan settles do not count


class ValueSearch:
    """Never make one for a sensitive column."""

    def __init__(self, context: Context, comparison: Comparison, lookup: Lookup) -> None:
        self.context, self.comparison, self.lookup = context, comparison, lookup
        self._single_probes = 0

    @cached_property
    def distinct(self) -> tuple[str, Answer]:
        """The column's values with their counts, up to one past the ceiling."""

        def plan() -> exp.Query:
            return self._values(trees.not_null(self._subject()), LIST_CEILING + 1)

        subject = ("distinct", fingerprint(self.lookup.expression))
        answer = self.context.scheduler.ask_about(subject, plan)
        return self.context.keep(f"{self.lookup.field}.distinct", answer), answer

    @cached_property
    def observed(self) -> list[str | int] | None:
        """Every value that the column holds, if they are few."""
        result = None if self.comparison.is_pattern else self.distinct[1].result
        if result is None or len(result.rows) > LIST_CEILING:
            return None
        return [value if isinstance(value, int) else str(value) for value, _ in result.rows]

    def holds_exactly(self, text: str) -> bool:
        return value_key(self.lookup, text) in self._found

    def rows_with(self, literal: exp.Expr, stem: str, probes: list[str]) -> Answer:
        """How many rows hold the value, compared as the engine compares."""
        rows = self._found.get(value_key(self.lookup, text_of(literal)), 0)
        settled = self._scan if rows else self._scan_for_the_rest
        if settled and (rows or settled[1].counts == (0,)):
            probes.append(settled[0])
            answer = Answer("", Result(["n"], [(rows,)]))
            if len(self.comparison.literals) <= MAX_SINGLE_PROBES:
                self.context.keep(f"{stem}.exists", answer)
            return answer
        self._single_probes += 1
        if self._single_probes > MAX_SINGLE_PROBES:
            return Answer("", None, f"over {MAX_SINGLE_PROBES} values needed a probe each")
        return self.context.ask(f"{stem}.exists", self._count([literal]), probes)

    def folded(self, stem: str, probes: list[str]) -> list[str]:
        """The values that would match one of those not found, but for case and outer spaces."""
        answer = self._folded
        if answer is None:
            return []
        if len(self.comparison.literals) <= MAX_SINGLE_PROBES:
            probes.append(self.context.keep(f"{stem}.exists_folded", answer))
        return [str(value) for value, _ in answer.result.rows] if answer.result else []

    @cached_property
    def _folded(self) -> Answer | None:
        if self.lookup.plain and self.lookup.field.kind is not ColumnType.TEXT:
            return None
        fold = str.lower if self.comparison.is_pattern else near_miss.fold
        wanted = [exp.Literal.string(fold(text_of(each))) for each in self._not_found]
        test = self._test(exp.Lower(this=exp.Trim(this=self._subject())), wanted)
        return self.context.scheduler.ask(self._values(test, 3 * len(wanted)))

    @cached_property
    def _scan(self) -> tuple[str, Answer] | None:
        """One probe that counts all of the comparison's values, where one can."""
        if self.observed is not None:
            return self.distinct
        if len(self.comparison.literals) == 1:
            return None
        test = self._test(self._subject(), self.comparison.literals)
        return self._kept("among", self._values(test, None))

    @cached_property
    def _scan_for_the_rest(self) -> tuple[str, Answer] | None:
        """Whether the engine's collation finds any value that we could not match by its text."""
        several = len(self._not_found) > 1
        return self._kept("others", self._count(self._not_found)) if several else None

    @cached_property
    def _found(self) -> dict[object, int]:
        result = self._scan[1].result if self._scan else None
        return {value_key(self.lookup, v): int(rows) for v, rows in result.rows} if result else {}

    @cached_property
    def _not_found(self) -> list[exp.Expr]:
        return [each for each in self.comparison.literals if not self.holds_exactly(text_of(each))]

    def _kept(self, suffix: str, probe: exp.Select) -> tuple[str, Answer]:
        answer = self.context.scheduler.ask(probe)
        return self.context.keep(f"{self.lookup.field}.{suffix}", answer), answer

    def _subject(self) -> exp.Expr:
        return trees.over_table(self.lookup.expression)

    def _count(self, values: Sequence[exp.Expr]) -> exp.Select:
        test = self._test(self._subject(), values)
        return trees.select({"n": trees.count()}, self.lookup.field.table.node(), where=[test])

    def _values(self, test: exp.Expr, limit: int | None) -> exp.Select:
        rows = trees.select({"v": self._subject()}, self.lookup.field.table.node(), where=[test])
        counts = {"v": trees.name("v"), "n": trees.count()}
        listed = trees.select(counts, rows, group=["v"], limit=limit)
        return listed.order_by(trees.name("v"), copy=False)

    def _test(self, subject: exp.Expr, values: Sequence[exp.Expr]) -> exp.Expr:
        node, (first, *others) = self.comparison.node, (value.copy() for value in values)
        if others:
            return exp.In(this=trees.operand(subject), expressions=[first, *others])
        if not isinstance(node, exp.Like | exp.ILike):
            return trees.compare(exp.EQ, subject, first)
        like = trees.compare(type(node), subject, first)
        escape = node.parent if isinstance(node.parent, exp.Escape) else None
        return exp.Escape(this=like, expression=escape.expression.copy()) if escape else like


def value_key(lookup: Lookup, value: object) -> object:
    """Numbers are equal by value, as the engine has it, and anything else by its text."""
    if lookup.plain and lookup.field.kind in (ColumnType.INTEGER, ColumnType.NUMBER):
        with suppress(InvalidOperation):
            return Decimal(str(value)).normalize()
    return str(value)
