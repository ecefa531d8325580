"""The statement does not run, reads what the model leaves out, or reads only empty tables.

`runs` is a defect when the engine rejects the statement through its own fault: invalid SQL, an
unknown table, column or function, an ambiguous or ungrouped column, a misused aggregate or a cast
that fails. So is a `*` that carries a column into the result which the model does not list. Any
other failure, such as a time limit or a refusal to run a write, leaves it unresolved.

    wrong: SELECT custmer_id FROM orders
    right: SELECT customer_id FROM orders

SQLite reads `"France"` as a string when no column has that name, and so does the check. The word is
still a defect where a column was plainly meant: when it is a near miss of one and is not compared
with one, or when it is summed, sorted by or compared only with another constant.

`scope` is confirmed once the statement has run. It is a model gap when the statement names a table
or column that the model does not list, and the statement is then not run.

`empty_tables` is unresolved, and appears when every table that the statement reads is empty, since
no fault could show there. A run in which all tables are empty fails.

`spending_limit` is unresolved, and appears when `--max-queries` or `--max-bytes` kept one of the
row's queries from being sent. A run with such a row fails, whatever `--fail-on` says.
"""

from typing import Any

from pytest_ledger.checks.unchecked import open_part
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.outcome import Outcome
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Kind, Part

SPENDING_LIMIT = "spending_limit"
_DEFECTS = {
    ("failed", "column_not_found"): "The statement names a column that the warehouse lacks.",
    ("failed", "table_not_found"): "The statement names a table that the warehouse lacks.",
    ("failed", "syntax"): "The warehouse rejected the statement as invalid SQL.",
    ("refused", "select_star"): "The statement was refused because it selects *.",
}
_SCOPE_RULES = {"table_scope": "table", "column_scope": "column"}
_LIMITS = {"query_limit": "--max-queries", "byte_limit": "--max-bytes"}


def grade_runs(row: RowEvidence) -> list[Part]:
    if isinstance(row.outcome, Unusable) or not (limit := row.outcome.stopped_by):
        return _grade_outcome(row)
    note = f"The run reached {_LIMITS.get(limit, 'a limit')} before this row was fully checked."
    advice = {"fix": "Raise the limit, or check fewer statements."}
    return [*_grade_outcome(row), Part(SPENDING_LIMIT, Grade.UNRESOLVED, note, advice)]


def _grade_outcome(row: RowEvidence) -> list[Part]:
    outcome = row.outcome
    if isinstance(outcome, Unusable):
        return [open_part("runs", outcome, "there is no record that the statement ran")]
    if row.ran:
        evidence = {"status": outcome.status}
        if outcome.tables is not None:
            evidence["tables"] = outcome.tables
        empty = "Every table that the statement reads is empty, so the data can show no fault."
        return [
            Part("runs", Grade.CONFIRMED, "The statement ran.", evidence),
            Part("scope", Grade.CONFIRMED, "The model exposes everything the statement reads."),
            *([Part("empty_tables", Grade.UNRESOLVED, empty)] if outcome.tables == "empty" else []),
        ]
    if outcome.status == "refused" and outcome.rule in _SCOPE_RULES:
        return [_did_not_run(outcome), _out_of_scope(outcome, outcome.rule)]
    return [_did_not_run(outcome)]


def _did_not_run(outcome: Outcome) -> Part:
    # `detail` stays behind: a careless writer may have put the engine's own text there.
    evidence = outcome.only("status", "rule", "kind", "remediation")
    cause = (outcome.rule if outcome.status == "refused" else outcome.kind) or "no cause recorded"
    if (outcome.status, cause) == ("failed", "invalid") and outcome.cause:
        note = f"The warehouse rejected the statement: it has {outcome.cause}."
        return Part("runs", Grade.QUERY_DEFECT, note, evidence | {"cause": outcome.cause})
    if defect := _DEFECTS.get((outcome.status, cause)):
        named = f"{defect[:-1]} ({', '.join(outcome.names)})." if outcome.names else defect
        evidence |= {"names": outcome.names} if outcome.names else {}
        return Part("runs", Grade.QUERY_DEFECT, named, evidence)
    match outcome.status:
        case "refused":
            note = "The statement was refused before it ran"
            if cause in _SCOPE_RULES:
                note += f": it names a {_SCOPE_RULES[cause]} that the model does not list."
            else:
                note += f". {outcome.remediation}" if outcome.remediation else f" ({cause})."
        case "failed":
            from pytest_ledger.warehouse.failures import REASONS  # which brings in sqlglot

            why = next((text for kind, text in REASONS.items() if kind == cause), cause)
            note = f"The statement failed for a reason that may not be its own: {why}."
        case _:
            note = f"The statement was not run. {outcome.remediation or ''}".rstrip()
    return Part("runs", Grade.UNRESOLVED, note, evidence)


def _out_of_scope(outcome: Outcome, rule: str) -> Part:
    note = f"The statement names a {_SCOPE_RULES[rule]} that the model does not expose."
    evidence: dict[str, Any] = outcome.only("rule", "detail", "remediation")
    if outcome.names:
        evidence["names"] = outcome.names
        note = f"{note[:-1]}: {', '.join(outcome.names)}."
    return Part("scope", Grade.MODEL_GAP, note, evidence, Kind.SCOPE, rule)
