"""The rules, in the order their parts are listed."""

from pluggy import HookRelay

from pytest_ledger.checks.aggregates.grade import grade_aggregates
from pytest_ledger.checks.answers.claims import grade_claims
from pytest_ledger.checks.joins.grade import grade_joins
from pytest_ledger.checks.model.default_filter import grade_filters
from pytest_ledger.checks.model.metric import grade_metrics
from pytest_ledger.checks.running.question_fit import grade_fit
from pytest_ledger.checks.running.runs import grade_runs
from pytest_ledger.checks.unchecked import grade_unusable
from pytest_ledger.checks.values.grade import grade_values
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.evidence.traps import Traps
from pytest_ledger.ledger import Part


def apply_rules(row: RowEvidence, hooks: HookRelay) -> list[Part]:
    """Every part that the evidence gives. Ids may still repeat."""
    joins = grade_joins(row)  # first, because a fan-out is only as sure as its joins
    return [
        *grade_runs(row),
        *grade_fit(row),
        *grade_unusable(row),
        *[part for join in joins for part in (join.part, *join.siblings)],
        *grade_aggregates(row, joins),
        *grade_filters(row),
        *grade_metrics(row),
        *grade_values(row),
        *_grade_traps(row, hooks),
        *grade_claims(row),
    ]


def _grade_traps(row: RowEvidence, hooks: HookRelay) -> list[Part]:
    if not (isinstance(row.traps, Traps) and row.traps.traps):
        return []
    from pytest_ledger.checks.check import grade_trap  # which brings in pydantic

    return [grade_trap(trap, hooks) for trap in row.traps.traps]
