"""`question_fit`: on a reading, the statement answers its question."""

from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Part


def grade_fit(row: RowEvidence) -> list[Part]:
    fit = row.fit
    if isinstance(fit, Unusable) or fit.fit == "no_question":
        return []
    evidence = {"fit": fit.fit, "reason": fit.reason}
    if fit.fit == "plausible":
        note = "The statement plausibly answers the question, by reading and not by measurement."
        return [Part("question_fit", Grade.CONFIRMED, note, evidence)]
    note = f"The statement may not answer the question: {fit.reason or 'no reason was given.'}"
    return [Part("question_fit", Grade.UNRESOLVED, note, evidence)]
