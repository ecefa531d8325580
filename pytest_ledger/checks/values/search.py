"""Probes for the values that one comparison names, in one stored column."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from sqlglot import exp

from pytest_ledger.checks.values.comparisons import Comparison, Lookup
from pytest_ledger.checks.values.written import Value
from pytest_ledger.memo import remembered
from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context
from pytest_ledger.probes.privacy import first_values, values_where, withholding
from pytest_ledger.semantic.personal import FEW_VALUES
from pytest_ledger.sql.tables import ColumnType, Field
from pytest_ledger.warehouse import Result

MAX_SINGLE_PROBES = 200  # for one list. Values that a shared scan settles do not count
MAX_SOUGHT = 20  # of one list's values, for which a wide column is searched for a typo
MAX_CANDIDATES = 2000
MAX_COLUMNS = 30  # in a wider table, no other column is searched for a value
_SQUASHED = "REPLACE(REPLACE(REPLACE(_1, ' ', ''), '_', ''), '-', '')"

Kept = tuple[str, Answer]  # the stem that a probe is filed under, and its whole answer


class ValueSearch:
    """Never make one for a column that the model calls sensitive.

    One that is only guessed to be is asked about the statement's own values, and is never listed.
    """

    def __init__(self, context: Context, comparison: Comparison, lookup: Lookup) -> None:
        self.context, self.comparison, self.lookup = context, comparison, lookup
        self._single_probes = 0

    @property
    @remembered
    def distinct(self) -> Kept | None:
        """The column's values with their counts, up to one more than a short list has."""
        if self.lookup.field.sensitive:
            return None
        return self._file("distinct", first_values(self.context, self.lookup.expression))

    @property
    @remembered
    def observed(self) -> list[str | int] | None:
        """Every value that the column holds, if they are few."""
        result = self.distinct[1].result if self.distinct else None
        if result is None or len(result.rows) > FEW_VALUES:
            return None
        return [value if isinstance(value, int) else str(value) for value, _ in result.rows]

    def is_empty(self, probes: list[str]) -> bool:
        """Whether the column holds no value at all."""
        if self.distinct:
            probes.append(self.distinct[0])
            return self.observed == []
        table, test = self.lookup.field.table.node(), trees.not_null(self._subject())
        probe = trees.select({"n": trees.integer(1)}, table, where=[test], limit=1)
        result = self.context.ask(f"{self.lookup.field}.any", probe, probes).result
        return result is not None and not result.rows

    def holds_exactly(self, text: str) -> bool:
        return value_key(self.lookup, text) in self._found

    def rows_with(self, value: Value, stem: str, probes: list[str]) -> Answer:
        """How many rows hold the value, compared as the engine compares."""
        rows = self._found.get(value_key(self.lookup, value.text), 0)
        settled = self._scan if rows else self._scan_for_the_rest
        if settled and (rows or settled[1].counts == (0,)):
            probes.append(settled[0])
            answer = Answer("", Result(["n"], [(rows,)]))
            if len(self.comparison.values) <= MAX_SINGLE_PROBES:
                self.context.keep(f"{stem}.exists", answer)
            return answer
        self._single_probes += 1
        if self._single_probes > MAX_SINGLE_PROBES:
            return Answer("", None, f"over {MAX_SINGLE_PROBES} values needed a probe each")
        return self.context.ask(f"{stem}.exists", self._count([value.sent]), probes)

    def rows_containing(self, value: Value, stem: str, probes: list[str]) -> int:
        probe = self._count([exp.Literal.string(f"%{value.text}%")])
        return (self.context.ask(f"{stem}.contains", probe, probes).counts or (0,))[0]

    def columns_with(self, value: Value, stem: str, probes: list[str]) -> list[Field]:
        """The table's other text columns that hold the value."""
        own = self.lookup.field
        others = [
            each
            for each in own.table.fields.values()
            if each is not own and each.kind is ColumnType.TEXT and each.declared
            if each.guessed or not each.sensitive
        ]
        tests = (trees.sql("CAST(_1 AS TEXT) = _2", trees.name(f.name), value.sent) for f in others)
        counts = dict(zip((f.name for f in others), map(trees.count_if, tests), strict=True))
        if not 0 < len(counts) <= MAX_COLUMNS:
            return []
        found = self.context.ask(
            f"{stem}.elsewhere", trees.select(counts, own.table.node()), probes
        )
        return [each for each, rows in zip(others, found.counts or (), strict=False) if rows]

    def folded(self, stem: str, probes: list[str]) -> list[str]:
        """The values that would match one of those not found, but for case and spacing."""
        if self._folded is None:
            return []
        saved, answer = self._folded
        if len(self.comparison.values) <= MAX_SINGLE_PROBES:
            probes.append(self.context.keep(f"{stem}.exists_folded", saved))
        return _values_in(answer)

    def alike(self, value: Value, stem: str, probes: list[str]) -> list[str]:
        """The values of a wide column that one typo could have turned into this one."""
        text = re.sub(r"[^a-z0-9]", "_", value.text.strip().lower())
        if not self._is_text or self.lookup.field.sensitive or len(text) < 3:
            return []
        if len(self._not_found) > MAX_SOUGHT:
            return []
        bounds = (trees.integer(len(text) + step) for step in (-1, 1))
        ends = map(exp.Literal.string, (f"{text[:2]}%", f"{text[0]}%{text[3:][-2:]}"))
        shape = "LENGTH(_1) BETWEEN _2 AND _3 AND (_1 LIKE _4 OR _1 LIKE _5)"
        answer = self._values(trees.sql(shape, self._lowered(), *bounds, *ends), MAX_CANDIDATES)
        probes.append(self.context.keep(f"{stem}.alike", self._saved(answer)))
        return _values_in(answer)

    @property
    def _is_text(self) -> bool:
        return not self.lookup.plain or self.lookup.field.kind is ColumnType.TEXT

    @property
    @remembered
    def _folded(self) -> tuple[Answer, Answer] | None:
        if not self._is_text:
            return None
        subject, texts = self._lowered(), [each.text.lower() for each in self._not_found]
        if not self.comparison.is_pattern:
            subject, texts = trees.sql(_SQUASHED, subject), [re.sub("[ _-]", "", t) for t in texts]
        test = self.test(subject, list(map(exp.Literal.string, texts)))
        answer = self._values(test, FEW_VALUES + 3 * len(texts))
        return self._saved(answer), answer

    @property
    @remembered
    def _scan(self) -> Kept | None:
        """One probe that counts all of the comparison's values, where one can."""
        values = self.comparison.values
        if self.comparison.is_pattern:
            return None
        if self.observed is not None:
            return self.distinct
        if len(values) == 1:
            return None
        test = self.test(self._subject(), [each.sent for each in values])
        return self._file("among", self._values(test, None))

    @property
    @remembered
    def _scan_for_the_rest(self) -> Kept | None:
        """Whether the engine's collation finds any value that we could not match by its text."""
        if len(self._not_found) < 2:
            return None
        answer = self.context.scheduler.ask(self._count([each.sent for each in self._not_found]))
        return self.context.keep(f"{self.lookup.field}.others", answer), answer

    @property
    @remembered
    def _found(self) -> dict[object, int]:
        result = self._scan[1].result if self._scan else None
        return {value_key(self.lookup, v): int(rows) for v, rows in result.rows} if result else {}

    @property
    @remembered
    def _not_found(self) -> list[Value]:
        return [each for each in self.comparison.values if not self.holds_exactly(each.text)]

    def _file(self, suffix: str, answer: Answer) -> Kept:
        return self.context.keep(f"{self.lookup.field}.{suffix}", self._saved(answer)), answer

    def _saved(self, answer: Answer) -> Answer:
        return withholding(self.context, self.lookup.expression, answer)

    def _subject(self) -> exp.Expr:
        return trees.over_table(self.lookup.expression)

    def _lowered(self) -> exp.Expr:
        return trees.sql("LOWER(TRIM(CAST(_1 AS TEXT)))", self._subject())

    def _count(self, values: Sequence[exp.Expr]) -> exp.Select:
        test = self.test(self._subject(), values)
        return trees.select({"n": trees.count()}, self.lookup.field.table.node(), where=[test])

    def _values(self, test: exp.Expr, limit: int | None) -> Answer:
        return self.context.scheduler.ask(values_where(self.lookup.expression, test, limit))

    def test(self, subject: exp.Expr, values: Sequence[exp.Expr]) -> exp.Expr:
        node, (first, *others) = self.comparison.node, (value.copy() for value in values)
        if others:
            return exp.In(this=trees.operand(subject), expressions=[first, *others])
        if not isinstance(node, exp.Like | exp.ILike):
            return trees.compare(exp.EQ, subject, first)
        like = trees.compare(type(node), subject, first)
        escape = node.parent if isinstance(node.parent, exp.Escape) else None
        return exp.Escape(this=like, expression=escape.expression.copy()) if escape else like


def _values_in(answer: Answer) -> list[str]:
    return [str(value) for value, _ in answer.result.rows] if answer.result else []


def value_key(lookup: Lookup, value: object) -> object:
    """Numbers are equal by value, as the engine has it, and anything else by its text."""
    if lookup.plain and lookup.field.kind in (ColumnType.INTEGER, ColumnType.NUMBER):
        with suppress(InvalidOperation):
            return Decimal(str(value)).normalize()
    return str(value)
