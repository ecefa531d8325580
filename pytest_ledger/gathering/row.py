"""Gathering the evidence for one statement."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pytest_ledger.gathering.admission import Attempt, attempt, why_unread
from pytest_ledger.gathering.answers import Returned, comparison, number_in
from pytest_ledger.gathering.probes.aggregates import gather_aggregates
from pytest_ledger.gathering.probes.inquiry import Inquiry, Json
from pytest_ledger.gathering.probes.joins import gather_joins
from pytest_ledger.gathering.probes.mentions import gather_mentions
from pytest_ledger.gathering.probes.prober import Prober, as_csv
from pytest_ledger.gathering.probes.receipt import gather_receipt
from pytest_ledger.gathering.probes.traps import gather_traps
from pytest_ledger.gathering.probes.values import gather_values
from pytest_ledger.grading.outputs import render
from pytest_ledger.semantic import Model
from pytest_ledger.sql.mentions import Prose
from pytest_ledger.sql.metrics import Metrics
from pytest_ledger.sql.roles import Roles
from pytest_ledger.sql.scope import sensitive_outputs
from pytest_ledger.sql.tables import Catalog
from pytest_ledger.statements import Statement

T = TypeVar("T")
MASK = "[sensitive]"


@dataclass
class GatheredRow:
    files: dict[str, bytes]
    comparison: Json  # for its line of rows.jsonl; empty when there is nothing to compare with
    queries: list[str]  # the statement, if it was let in, then its probes


class Gatherer:
    """What the rows of one run share. Safe to call from several threads."""

    def __init__(self, model: Model, prober: Prober, tolerance: float) -> None:
        self.prober = prober
        self.tolerance = tolerance
        self.catalog = Catalog(model, prober.warehouse.tables(), prober.warehouse.dialect)
        self.roles = Roles(self.catalog)
        self.metrics = Metrics(self.catalog)
        self.prose = Prose(model)

    def gather(self, statement: Statement, expected: float | None) -> GatheredRow:
        sql, ai_sql = statement.sql, statement.ai_statement
        own = attempt(sql, self.catalog, self.prober, statement.not_run)
        documents: dict[str, Json] = {"run.json": own.outcome}
        row = GatheredRow({"statement.sql": sql.encode(errors="replace")}, {}, [])
        row.files["statement.csv"] = _result_file(own)
        if own.reading:
            inquiry = Inquiry(own.reading, self.prober, self.roles, self.metrics)
            if own.result and not own.result.truncated:
                inquiry.rows_returned = len(own.result.rows)
            documents |= self._examine(inquiry)
            row.queries = [sql, *(answer.sql for answer in inquiry.answers.values() if answer.sql)]
            for stem, answer in inquiry.answers.items():
                row.files[f"{stem}.csv"] = answer.csv
                if answer.sql:
                    row.files[f"{stem}.sql"] = f"{answer.sql}\n".encode(errors="replace")
        attempts = [own]
        if ai_sql:
            attempts.append(ai := attempt(ai_sql, self.catalog, self.prober, statement.ai_not_run))
            row.files["ai-statement.sql"] = ai_sql.encode(errors="replace")
            row.queries += [ai_sql] if ai.reading else []
            documents |= {"ai-statement.run.json": ai.outcome, **self._contrast(ai, own, row)}
        if ai_sql or expected is not None:
            answers = [Returned(each.result, _number(each)) for each in attempts]
            within = statement.expected_within
            row.comparison = comparison(answers, expected, within, self.tolerance)
        row.files |= {name: render(document) for name, document in documents.items()}
        return row

    def _examine(self, inquiry: Inquiry) -> dict[str, Json]:
        def unjudged(why: str) -> Json:
            return {"literals": [], "columns": {}, "unreadable": why}

        joins = _or_open(
            lambda: gather_joins(inquiry), lambda why: {"joins": [], "unreadable": why}
        )
        prepare = _or_open(
            lambda: gather_aggregates(inquiry), lambda why: {"aggregates": [], "unchecked": why}
        )
        plan, judge = _or_open(
            lambda: gather_values(inquiry), lambda why: (unjudged(why), unjudged(why))
        )
        return {
            "join-probes.json": joins,
            "statement-prepare.json": prepare,
            "filter-values.plan.json": plan,
            "filter-values.judge.json": judge,
            "statement-receipt.json": _receipt(inquiry),
            "mentions.json": gather_mentions(inquiry.reading, self.prose),
            "traps.json": _or_open(
                lambda: gather_traps(inquiry), lambda why: {"traps": [], "unreadable": why}
            ),
        }

    def _contrast(self, ai: Attempt, own: Attempt, row: GatheredRow) -> dict[str, Json]:
        from pytest_ledger.gathering.probes.claims import gather_claims

        claims = _or_open(
            lambda: gather_claims(ai.reading, own.reading), lambda why: gather_claims(None, None)
        )
        if ai.reading is None:
            return {"claims.json": claims}
        inquiry = Inquiry(ai.reading, self.prober, self.roles, self.metrics)
        receipt = _receipt(inquiry)
        row.queries += (answer.sql for answer in inquiry.answers.values())
        return {"claims.json": claims, "receipt.json": receipt}


def _receipt(inquiry: Inquiry) -> Json:
    def unread(why: str) -> Json:
        return {section: {"items": [], "undetermined": why} for section in ("tables", "columns")}

    return _or_open(lambda: gather_receipt(inquiry), unread)


def _or_open(gather: Callable[[], T], leave_open: Callable[[str], T]) -> T:
    """What cannot be read leaves its own family open, and the others and the run go on."""
    try:
        return gather()
    except Exception as error:
        return leave_open(why_unread(error))


def _masked(tried: Attempt) -> list[bool] | None:
    """Which columns of the result must not be written down; None for all, names included."""
    reading, result = tried.reading, tried.result
    if reading is None or result is None:
        return None
    hidden = _or_open(lambda: sensitive_outputs(reading), lambda why: None)
    width = len(result.columns)
    return [False] * width if hidden == [] else hidden if hidden and len(hidden) == width else None


def _result_file(tried: Attempt) -> bytes:
    if tried.result is None:
        return b""
    columns, hidden = tried.result.columns, _masked(tried)
    if hidden is None:  # a pivot makes names of values
        columns, hidden = (
            [f"column_{n}" for n, _ in enumerate(columns, start=1)],
            [True] * len(columns),
        )
    rows = (
        [MASK if hide else cell for cell, hide in zip(row, hidden, strict=True)]
        for row in tried.result.rows
    )
    return as_csv([columns, *rows])


def _number(tried: Attempt) -> int | float | None:
    found = number_in(tried.result)
    hidden = _masked(tried) if found else None
    return found[1] if found and hidden and not hidden[found[0]] else None
