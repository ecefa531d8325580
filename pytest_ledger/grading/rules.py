"""The rules, in the order their parts are listed."""

from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.grading.aggregates import grade_aggregates
from pytest_ledger.grading.claims import grade_claims
from pytest_ledger.grading.filters import grade_filters
from pytest_ledger.grading.fit import grade_fit
from pytest_ledger.grading.joins import grade_joins
from pytest_ledger.grading.metrics import grade_metrics
from pytest_ledger.grading.runs import grade_runs
from pytest_ledger.grading.traps import grade_traps
from pytest_ledger.grading.unusable import grade_unusable
from pytest_ledger.grading.values import grade_values
from pytest_ledger.ledger import Part


def apply_rules(row: RowEvidence) -> list[Part]:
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
        *grade_traps(row),
        *grade_claims(row),
    ]
