"""Gathering the evidence for one statement: the files of its row, in memory."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from pytest_ledger.checks.aggregates.measure import measure_aggregates
from pytest_ledger.checks.answers.comparing import Returned, comparison, number_in
from pytest_ledger.checks.answers.contrast import contrast
from pytest_ledger.checks.joins.measure import measure_joins
from pytest_ledger.checks.model.key import stale_keys
from pytest_ledger.checks.model.mentions import Prose, find_mentions
from pytest_ledger.checks.model.receipt import measure_receipt
from pytest_ledger.checks.running.execution import Execution, execute
from pytest_ledger.checks.values.measure import measure_values, plan_of
from pytest_ledger.checks.views import look_inside, say_which_were_tables, through_views
from pytest_ledger.checks.walk import Walker
from pytest_ledger.evidence.aggregates import Prepare
from pytest_ledger.evidence.base import Document, render
from pytest_ledger.evidence.joins import JoinProbes
from pytest_ledger.evidence.receipt import Columns, Receipt, Tables
from pytest_ledger.evidence.traps import Traps
from pytest_ledger.evidence.values import Judge
from pytest_ledger.probes.answers import as_csv
from pytest_ledger.probes.context import Context, or_unresolved
from pytest_ledger.probes.scheduler import Scheduler
from pytest_ledger.semantic import Model
from pytest_ledger.sql.metrics import Metrics
from pytest_ledger.sql.roles import Roles
from pytest_ledger.sql.tables import Catalog
from pytest_ledger.sql.upstream import Upstream
from pytest_ledger.statements import Statement
from pytest_ledger.text import Json

MASK = "[sensitive]"


@dataclass
class GatheredRow:
    files: dict[str, bytes]
    comparison: Json  # for its line of rows.jsonl; empty when there is nothing to compare with
    context: Context | None = None  # of a statement that was let in


class Gatherer:
    """What the rows of one run share. Call it under the scheduler."""

    def __init__(
        self, model: Model, scheduler: Scheduler, tolerance: float, walker: Walker
    ) -> None:
        self.scheduler = scheduler
        self.tolerance = tolerance
        self.catalog = Catalog(model, scheduler.warehouse.tables(), scheduler.warehouse.dialect)
        self.upstream = Upstream(self.catalog)
        self.roles = Roles(self.catalog)
        self.metrics = Metrics(self.catalog)
        self.prose = Prose(model)
        self.walker = walker

    def gather(
        self, given: Statement, expected: float | None, mended_from: Context | None = None
    ) -> GatheredRow:
        """A mended statement is checked only for what could be a defect."""
        sql, ai_sql, notes = given.sql, given.ai_statement, mended_from is None
        parsed = mended_from.take_parsed(sql) if mended_from else None
        own = execute(sql, self.catalog, self.scheduler, given.not_run, parsed=parsed, peek=notes)
        built = self.catalog.model.built.get(given.unique_id or "")
        if (
            built
            and own.outcome.status == "failed"
            and (old := self.upstream.not_rebuilt(built.parents))
        ):
            why = f"{old} has changed since it was built; run `dbt build`."
            own = execute(sql, self.catalog, self.scheduler, why)
        if bound := own.statement:
            or_unresolved(lambda: self.upstream.inherit(bound.tables), lambda why: None)
        files = {"statement.sql": sql.encode(errors="replace"), "run.json": render(own.outcome)}
        files["statement.csv"] = _result_file(own) if notes else b""
        context = None
        if own.statement:
            context = Context(own.statement, self.scheduler, self.roles, self.metrics)
            context.result, context.hidden = own.result, own.hidden
            context.limit_is_settled = own.limit_is_settled
            context.vetted |= {sql: own.query} if own.query else {}
            context.definition = given.definition
            context.own_keys = built.keys if built else []
            context.matches_metrics &= given.unique_id is None  # metrics are built on dbt models
            files |= self._examine(context, notes)
        attempts = [own]
        if ai_sql:
            attempts.append(ai := execute(ai_sql, self.catalog, self.scheduler, given.ai_not_run))
            files["ai-statement.sql"] = ai_sql.encode(errors="replace")
            files |= self._contrast(ai, own)
        if not ai_sql and expected is None:
            return GatheredRow(files, {}, context)
        answers = [Returned(each.result, _number(each)) for each in attempts]
        return GatheredRow(
            files, comparison(answers, expected, given.expected_within, self.tolerance), context
        )

    def _examine(self, context: Context, notes: bool) -> dict[str, bytes]:
        def joins_and_aggregates() -> list[Any]:  # in turn: a join says which repeats count
            joins = _measured(measure_joins, context, JoinProbes(joins=[]))
            return [
                joins,
                _measured(measure_aggregates, context, Prepare(aggregates=[]), "unchecked"),
            ]

        opened = through_views(context, self.upstream)
        walked = context if opened is None or self.catalog.upstream else opened
        tasks: list[Callable[[], list[Any]]] = [
            lambda: [_measured(measure_values, context, Judge(literals=[]))],
            lambda: self.walker.findings(walked, notes=notes),
            lambda: [_receipt(context), find_mentions(context.statement, self.prose)],
            joins_and_aggregates,
        ]
        (judge,), traps, of_model, (joins, prepare) = context.each(lambda task: task(), tasks)
        if opened:
            prepare.unchecked = (
                or_unresolved(lambda: look_inside(opened, joins, prepare, judge), str)
                or prepare.unchecked
            )
        say_which_were_tables(context, opened, prepare)
        documents = [judge, Traps(traps=[*stale_keys(context), *traps]), *of_model, joins, prepare]
        files = {document.FILE: render(document) for document in documents}
        files["filter-values.plan.json"] = render(plan_of(judge, context))
        for stem, answer in context.answers.items():
            files[f"{stem}.csv"] = answer.csv
            if answer.sql:
                files[f"{stem}.sql"] = f"{answer.sql}\n".encode(errors="replace")
        return files

    def _contrast(self, ai: Execution, own: Execution) -> dict[str, bytes]:
        claims = or_unresolved(
            lambda: contrast(ai.statement, own.statement), lambda why: contrast(None, None)
        )
        files = {"ai-statement.run.json": render(ai.outcome), claims.FILE: render(claims)}
        if ai.statement:
            context = Context(ai.statement, self.scheduler, self.roles, self.metrics)
            files["receipt.json"] = render(_receipt(context))
        return files


def _measured(
    measure: Callable[[Context], Document],
    context: Context,
    empty: Document,
    key: str = "unreadable",
) -> Document:
    return or_unresolved(lambda: measure(context), lambda why: structs.replace(empty, **{key: why}))


def _receipt(context: Context) -> Receipt:
    def unread(why: str) -> Receipt:
        tables, columns = Tables(items=[], undetermined=why), Columns(items=[], undetermined=why)
        return Receipt(tables=tables, columns=columns)

    return or_unresolved(lambda: measure_receipt(context), unread)


def _result_file(tried: Execution) -> bytes:
    if tried.result is None:
        return b""
    columns, hidden = tried.result.columns, tried.hidden
    if hidden is None:  # a pivot makes names of values
        columns, hidden = (
            [f"column_{n}" for n, _ in enumerate(columns, start=1)],
            [True] * len(columns),
        )
    if not any(hidden):
        return as_csv([columns, *tried.result.rows])
    rows = (
        [MASK if hide else cell for cell, hide in zip(row, hidden, strict=True)]
        for row in tried.result.rows
    )
    return as_csv([columns, *rows])


def _number(tried: Execution) -> int | float | None:
    found = number_in(tried.result)
    hidden = tried.hidden if found else None
    return found[1] if found and hidden and not hidden[found[0]] else None
