"""Letting a statement in: the guard, the scope check, and the run itself."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from pytest_ledger.checks.running import last_row
from pytest_ledger.checks.running.quoted_words import mistaken_columns
from pytest_ledger.evidence.outcome import Outcome
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import or_unresolved, why_unread
from pytest_ledger.probes.scheduler import Scheduler
from pytest_ledger.sql.binding import UnlistedTablesError, read
from pytest_ledger.sql.exposure import sensitive_outputs, trace_views, unlisted_columns
from pytest_ledger.sql.relations import Block, BoundQuery, source_of
from pytest_ledger.sql.tables import Catalog, Table
from pytest_ledger.warehouse import Refused, Result, guard
from pytest_ledger.warehouse.failures import REASONS

_REFUSALS = {
    "table_scope": (
        "The statement reads a table that the model does not list.",
        "Add it to the model.",
    ),
    "column_scope": (
        "The statement reads a column that the model does not list.",
        "Add it to the model.",
    ),
    "select_star": (
        "A * carries a column that the model does not list into the result.",
        "Name the columns.",
    ),
}
_MISSING = ("table_not_found", "column_not_found")


@dataclass
class Execution:
    """What became of a statement. `outcome` is its `run.json`."""

    outcome: Outcome
    statement: BoundQuery | None = None
    result: Result | None = None
    query: exp.Query | None = None  # the guard's mark on it lets the text be sent again
    limit_is_settled: bool = False  # whether the result's LIMIT is known to cut no tie that shows

    @cached_property
    def hidden(self) -> list[bool] | None:
        """Which columns of the result must not be written down; None for all, names included."""
        statement = self.statement
        if statement is None or self.result is None:
            return None
        hidden = or_unresolved(lambda: sensitive_outputs(statement), lambda why: None)
        width = len(self.result.columns)
        return (
            [False] * width if hidden == [] else hidden if hidden and len(hidden) == width else None
        )


def execute(
    sql: str,
    catalog: Catalog,
    scheduler: Scheduler,
    not_run: str | None,
    *,
    parsed: exp.Query | None = None,
    peek: bool = False,
) -> Execution:
    """`parsed` is what the guard made of `sql`, if that is at hand. `peek` looks past a LIMIT."""
    if not_run:
        return Execution(Outcome(status="not_run", remediation=not_run))
    try:
        query = parsed or guard.vet(sql, scheduler.warehouse.dialect)
        statement = read(query, sql, catalog)
        trace_views(statement.tables, catalog)
        named, starred = unlisted_columns(statement)
    except Refused as refusal:
        if refusal.rule == "unparseable" and (answer := scheduler.why_invalid(sql)).failure:
            return _failed(answer, ())
        return _refused(refusal.rule, refusal.detail, refusal.detail)
    except UnlistedTablesError as error:
        if error.unlisted:
            return _out_of_scope("table_scope", error.unlisted)
        if failed := _rejected(sql, scheduler, error.unknown):
            return failed
        if catalog.has_model:
            return _out_of_scope("table_scope", error.unknown)
        detail = f"The warehouse's catalog does not describe {', '.join(error.unknown)}."
        return _refused("unscopable", detail, detail)
    except Exception as error:
        detail = f"What it reads cannot be told: {why_unread(error)}."
        return _rejected(sql, scheduler) or _refused("unscopable", detail, detail)
    if named or starred:
        return _out_of_scope("column_scope" if named else "select_star", named or starred)
    answer, limit_is_settled = last_row.run(statement, query, scheduler, peek=peek)
    if answer.result and (mistaken := mistaken_columns(statement)):
        return _failed(Answer(sql, None, "column_not_found"), mistaken)
    if answer.result:
        outcome = Outcome(status="ok", traps=True)
        if not _reads_any_row(statement, answer.result, scheduler):
            outcome.tables = "empty" if statement.tables else "none"
        return Execution(outcome, statement, answer.result, query, limit_is_settled)
    if scheduler.dry_run:
        return Execution(Outcome(status="not_run"), statement)
    return _failed(answer, _suspects(statement, answer.failure))


def _reads_any_row(statement: BoundQuery, result: Result, scheduler: Scheduler) -> bool:
    """A row of the result often tells, and saves a probe."""
    root = statement.root
    if result.rows and isinstance(root, Block) and (root.coarsest_keys or not root.grouped):
        needed = (source.relation for source in root.joined if not source.optional)
        if any(isinstance(relation, Table) for relation in needed):
            return True
    tables = sorted(statement.tables, key=lambda table: table.stored.is_view)
    return any(scheduler.has_rows(table.node()) for table in tables)


def _rejected(sql: str, scheduler: Scheduler, names: Iterable[str] = ()) -> Execution | None:
    """Ask the engine, without reading a row, whether it rejects a statement that we cannot bind."""
    if (answer := scheduler.why_invalid(sql)).failure:
        return _failed(answer, names if answer.failure in _MISSING else ())
    answer = scheduler.ask(guard.vet(sql, scheduler.warehouse.dialect).limit(0, copy=False))
    return _failed(answer, names) if answer.failure in _MISSING else None


def _suspects(statement: BoundQuery, failure: str | None) -> list[str]:
    """The names in the statement that the engine is likely not to have found."""
    nodes = statement.nodes
    if failure == "table_not_found":
        return [
            f"{n.catalog}.{n.db}.{n.name}" for n in nodes if isinstance(n, exp.Table) and n.catalog
        ]
    unbound = (n for n in nodes if isinstance(n, exp.Column) and not source_of(n))
    return [
        c.name for c in unbound if failure == "column_not_found" and not c.find_ancestor(exp.Order)
    ]


def _listed(names: Iterable[object]) -> list[str] | None:
    return sorted(set(map(str, names))) or None


def _refused(rule: str, detail: str, remediation: str, names: Iterable[object] = ()) -> Execution:
    outcome = Outcome(status="refused", rule=rule, detail=detail, remediation=remediation)
    outcome.names = _listed(names)
    return Execution(outcome)


def _out_of_scope(rule: str, names: Iterable[object]) -> Execution:
    return _refused(rule, *_REFUSALS[rule], names)


def _failed(answer: Answer, names: Iterable[str]) -> Execution:
    kind = answer.failure
    reason = next((text for known, text in REASONS.items() if known == kind), REASONS["other"])
    outcome = Outcome(status="failed", kind=kind, detail=f"{reason.capitalize()}.")
    outcome.names, outcome.cause = _listed(names), answer.cause
    return Execution(outcome)
