"""The statement may not answer the question that came with it.

This is the one part that is decided by reading and not by measuring. Record a reading with
`ledger fit`. `plausible` confirms the part. `doubtful`, or no reading at all, leaves it unresolved,
so it can hold a row back but never accuses one. A statement with no question has no such part.
"""

from pytest_ledger.checks.unchecked import open_part
from pytest_ledger.evidence.base import ABSENT, Unusable
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Part

_UNJUDGED = (
    "Nothing has judged whether the statement answers its question. Read it and give its `fit` as "
    "plausible or doubtful, beside the statement or with `ledger fit`; or let --judge ask a model."
)


def grade_fit(row: RowEvidence) -> list[Part]:
    fit = row.fit
    if isinstance(fit, Unusable):
        part = open_part("question_fit", fit, "the fit to the question was not checked")
        part.note = _UNJUDGED if fit.problem == ABSENT else part.note
        return [part] if row.ran else []
    if fit.fit == "no_question":
        return []
    evidence = {"fit": fit.fit, "reason": fit.reason}
    if fit.fit == "plausible":
        note = "The statement plausibly answers the question, by reading and not by measurement."
        return [Part("question_fit", Grade.CONFIRMED, note, evidence)]
    if fit.fit == "open":
        note = f"Whether the statement answers its question is open, because {fit.reason}."
        return [Part("question_fit", Grade.UNRESOLVED, note, evidence)]
    note = f"The statement may not answer the question: {fit.reason or 'no reason was given.'}"
    return [Part("question_fit", Grade.UNRESOLVED, note, evidence)]
