"""What a check is handed beside its node: the SELECT that the node is in, and its rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context
from pytest_ledger.probes.rows import Rows
from pytest_ledger.probes.scheduler import RowSet
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.relations import Block, UnreadableError, source_of
from pytest_ledger.sql.syntax import conjuncts, is_aggregate, walk_own
from pytest_ledger.sql.tables import SIZEABLE_TABLE, Field, Table
from pytest_ledger.warehouse import Result


class NotWorthAScan(Exception):
    """Ends a check that can only note, with no part."""


class Scope:
    """A probe that gives no answer raises, which leaves the check's part open."""

    def __init__(self, context: Context, block: Block, *, only_notes: bool = False) -> None:
        self.context, self.block, self._only_notes = context, block, only_notes
        self.statement, self.engine = context.statement, context.catalog.engine
        self.edit = Editor(self.statement)
        self.probes: list[Callable[[], Answer]] = []  # written out only if they prove something

    def name(self, node: exp.Expr) -> str:
        """`table.column` for a stored column, and else the expression."""
        return str(field_of(inline(node)[0]) or self.statement.show(node))

    def field(self, node: exp.Expr) -> Field | None:
        """The stored column that the node is, through any CTEs and subqueries."""
        fields = {field_of(variant) for variant in inline(node)}
        return fields.pop() if len(fields) == 1 else None

    @property
    def rows_returned(self) -> float:
        """By the whole statement; infinite if there are too many to fetch."""
        result = self.context.result
        return len(result.rows) if result and not result.truncated else math.inf

    def ask(self, probe: exp.Select) -> Result:
        """The result of a probe of the check's own making."""
        answer = self.context.scheduler.ask(probe)
        self.probes.append(lambda: answer)
        return _result(answer)

    def counts(self, probe: exp.Select) -> dict[str, Any]:
        """The one line of a probe that only counts, by column."""
        cells = (int(cell or 0) for cell in self.ask(probe).rows[0])
        return dict(zip(probe.named_selects, cells, strict=True))

    def count(self, *conditions: exp.Expr, without: exp.Expr | None = None) -> int:
        """How many of the rows that the SELECT reads meet all the conditions.

        If they hold an aggregate or a window, it is the rows that the SELECT makes.
        """
        terms = [term for condition in conditions for term in conjuncts(condition)]
        if self.statement.most_rows >= SIZEABLE_TABLE and any(map(self._finds_no_null, terms)):
            return 0
        own = (node for condition in conditions for node in walk_own(condition))
        if any(is_aggregate(node) or isinstance(node, exp.Window) for node in own):
            return self._count_results(conditions, without)
        rows = trees.count_if(*(condition.copy() for condition in conditions))
        return int(self.measure({"row_count": rows}, without=without)[0] or 0)

    def measure(
        self, columns: Mapping[str, exp.Expr], *, without: exp.Expr | None = None
    ) -> tuple[Any, ...]:
        """Aggregates over the rows that the SELECT reads. All checks' share one query."""

        def select(columns: Mapping[str, exp.Expr]) -> exp.Select:
            rows = self.rows(without)
            return rows.finish(rows.selecting(columns))

        key = (self.block, *map(id, self._filters_on(without)))
        if key not in self.context.row_sets:
            is_large = self.statement.most_rows >= SIZEABLE_TABLE
            self.context.row_sets[key] = RowSet(select, is_large)
        return self._measure(self.context.row_sets[key], columns)

    def measure_table(self, table: Table, columns: Mapping[str, exp.Expr]) -> tuple[Any, ...]:
        """Aggregates of `field.node()` over a whole table. All statements share the answers."""
        if self._only_notes and table.is_large:
            raise NotWorthAScan
        rows = RowSet(lambda columns: trees.select(columns, table.node()))
        own = {name: trees.over_table(each) for name, each in columns.items()}
        return self._measure(self.context.scheduler.tables.setdefault(table, rows), own)

    def is_lookup(self, table: Table) -> bool:
        """Whether it is cheaper to measure this whole table than the statement's own rows."""
        most = self.statement.most_rows
        if table.stored.rows is not None and table.stored.rows < SIZEABLE_TABLE:
            return True  # and all statements share the answer
        return (
            not table.is_large and most >= SIZEABLE_TABLE and most > 2 * (table.stored.rows or most)
        )

    def rows(self, without: exp.Expr | None = None) -> Rows:
        """The rows that the SELECT reads, or would if a test in its WHERE or ON let all through."""
        lifted = self._filters_on(without)
        if not lifted:
            return Rows.joined(self.context, self.block)
        others = [each for each in self.block.where if not any(each is c for c in lifted)]
        rows = Rows.joined(self.context, self.block, others)
        for test in (each for each in lifted if not any(each is c for c in self.block.where)):
            for copy in [node for node in rows.select.find_all(type(test)) if node == test]:
                copy.replace(exp.true())
        return rows

    def _finds_no_null(self, test: exp.Expr) -> bool:
        """Whether it is `column IS NULL` of a table with no such row, which spares a large join."""
        is_test = isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)
        source = source_of(test.this) if is_test and not test.args.get("negate") else None
        if not source or source.optional or not isinstance(table := source.relation, Table):
            return False
        field = self.field(test.this)
        if not field or table.stored.rows is None or self.context.is_dear(table):
            return False
        if len(self.block.group_keys) != len(self.block.coarsest_keys):  # a ROLLUP makes NULLs
            return False

        def plan() -> exp.Query:
            missing = [trees.is_null(trees.name(field.name))]
            return trees.select({"n": trees.integer(1)}, table.node(), where=missing, limit=1)

        result = self.context.scheduler.ask_about(("has a NULL", field), plan).result
        return result is not None and not result.rows

    def _count_results(self, conditions: Sequence[exp.Expr], without: exp.Expr | None) -> int:
        rows = Rows.returned(self.context, self.block, limited=False)
        if clause := without and without.find_ancestor(exp.Having, exp.Qualify, exp.Select):
            rows.select.set(clause.key, None)
        met = trees.when(trees.all_of([each.copy() for each in conditions]), trees.integer(1))
        count = {"row_count": trees.count(trees.name("_met"))}
        return int(
            self.ask(rows.finish(trees.select(count, rows.selecting({"_met": met})))).rows[0][0]
        )

    def _filters_on(self, node: exp.Expr | None) -> list[exp.Expr]:
        """The conditions of WHERE and ON that the node is in."""
        conditions = (condition for condition, _ in self.block.conditions if node is not None)
        return [each for each in conditions if any(child is node for child in each.dfs())]

    def _measure(self, rows: RowSet, columns: Mapping[str, exp.Expr]) -> tuple[Any, ...]:
        answer = self.context.scheduler.measure(rows, columns)
        self.probes.append(partial(self._on_its_own, answer, rows, columns))
        return _result(answer).rows[0]

    def _on_its_own(self, answer: Answer, rows: RowSet, columns: Mapping[str, exp.Expr]) -> Answer:
        """A proof that a person sees is a query of its own."""
        probe = rows.select({name: each.copy() for name, each in columns.items()})
        return replace(answer, sql=answer.sql or self.context.scheduler.warehouse.render(probe))


def _result(answer: Answer) -> Result:
    if answer.result is None:
        raise UnreadableError(answer.why_not)
    return answer.result
