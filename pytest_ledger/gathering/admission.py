"""Letting a statement in: the guard, the scope check, and the run itself."""

from __future__ import annotations

import traceback
from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp

from pytest_ledger.gathering.probes.inquiry import Json
from pytest_ledger.gathering.probes.prober import Prober
from pytest_ledger.sql.reading import UnlistedTablesError, read
from pytest_ledger.sql.relations import Reading, UnreadableError, source_of
from pytest_ledger.sql.scope import unlisted_columns
from pytest_ledger.sql.tables import Catalog
from pytest_ledger.statements.statement import NOT_COMPILED
from pytest_ledger.warehouse import Refused, Result, guard
from pytest_ledger.warehouse.failures import REASONS

MAX_RESULT_ROWS = 1000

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
class Attempt:
    """What became of a statement. `outcome` is its `run.json`."""

    outcome: Json
    reading: Reading | None = None
    result: Result | None = None


def attempt(sql: str, catalog: Catalog, prober: Prober, not_run: str | None) -> Attempt:
    if not_run:
        return Attempt(_outcome("not_run", remediation=not_run))
    if sql == NOT_COMPILED:
        return Attempt(_outcome("not_run", remediation="Run `dbt compile` on the whole project."))
    try:
        query = guard.vet(sql, prober.warehouse.dialect)
        reading = read(query, sql, catalog)
        named, starred = unlisted_columns(reading)
    except Refused as refusal:
        return _refused(refusal.rule, refusal.detail, refusal.detail)
    except UnlistedTablesError as error:
        if error.unlisted:
            return _out_of_scope("table_scope", error.unlisted)
        return _missing_name(sql, prober, error.unknown) or _out_of_scope(
            "table_scope", error.unknown
        )
    except Exception as error:
        detail = f"What it reads cannot be told: {why_unread(error)}."
        return _missing_name(sql, prober) or _refused("unscopable", detail, detail)
    if named or starred:
        return _out_of_scope("column_scope" if named else "select_star", named or starred)
    answer = prober.send(query, sql, MAX_RESULT_ROWS)
    if answer.result:
        return Attempt(_outcome("ok") | {"traps": True}, reading, answer.result)
    if prober.dry_run or prober.stopped:
        return Attempt(_outcome("not_run"), reading)
    return _failed(answer.failure, _suspects(reading, answer.failure))


def why_unread(error: Exception) -> str:
    """A statement that trips our own code is left open, so that it cannot hide the other rows."""
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"it met a bug in pytest-ledger ({type(error).__name__} in {place.name})"


def _missing_name(sql: str, prober: Prober, names: Iterable[str] = ()) -> Attempt | None:
    """Ask the engine, without reading a row, whether the statement names something it lacks."""
    answer = prober.ask(guard.vet(sql, prober.warehouse.dialect).limit(0, copy=False))
    return _failed(answer.failure, names) if answer.failure in _MISSING else None


def _suspects(reading: Reading, failure: str | None) -> list[str]:
    """The names in the statement that the engine is likely not to have found."""
    nodes = reading.nodes
    if failure == "table_not_found":
        return [
            f"{n.catalog}.{n.db}.{n.name}" for n in nodes if isinstance(n, exp.Table) and n.catalog
        ]
    unbound = (n for n in nodes if isinstance(n, exp.Column) and not source_of(n))
    return [
        c.name for c in unbound if failure == "column_not_found" and not c.find_ancestor(exp.Order)
    ]


def _outcome(status: str, names: Iterable[object] = (), **given: str | None) -> Json:
    outcome: Json = {
        "status": status,
        **dict.fromkeys(("rule", "kind", "detail", "remediation")),
        **given,
    }
    if listed := sorted(set(map(str, names))):
        outcome["names"] = listed
    return outcome


def _refused(rule: str, detail: str, remediation: str, names: Iterable[object] = ()) -> Attempt:
    return Attempt(_outcome("refused", names, rule=rule, detail=detail, remediation=remediation))


def _out_of_scope(rule: str, names: Iterable[object]) -> Attempt:
    return _refused(rule, *_REFUSALS[rule], names)


def _failed(kind: str | None, names: Iterable[str]) -> Attempt:
    reason = next((text for known, text in REASONS.items() if known == kind), REASONS["other"])
    return Attempt(_outcome("failed", names, kind=kind, detail=f"{reason.capitalize()}."))
