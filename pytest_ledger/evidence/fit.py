"""`question_fit.json`: whether the statement answers its question."""

from typing import Literal

from pytest_ledger.evidence.base import Document


class QuestionFit(Document):
    FILE = "question_fit.json"

    fit: Literal["plausible", "doubtful", "no_question", "open"]  # open: a judge gave no answer
    reason: str | None = None
