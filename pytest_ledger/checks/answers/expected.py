"""The statement returns the number that is expected of it.

A statement with an expected value, such as a comment `-- expected: 212`, has this part. It is
confirmed when the statement returns that number, to the precision that it was written with. It is a
defect when the statement returns another number or none, and unresolved when it did not run or its
result has no single number.
"""

from typing import Any

from pytest_ledger.evidence.run import RowLine
from pytest_ledger.ledger import Grade, Part
from pytest_ledger.text import shown_number

EXPECTED = "expected"
_FIX = "Correct the statement, or the expected value if the data has changed since it was written."


def grade_expected(line: RowLine) -> list[Part]:
    """A line that does not say how close the answer had to be has only its `status`."""
    answers, expected = line.answers, line.expected
    if answers is None or answers.within is None or expected is None:
        return []
    actual, wanted = answers.statement, shown_number(expected)
    if answers.within:
        wanted += f" ± {shown_number(answers.within)}"
    evidence: dict[str, Any] = {"expected": expected, "actual": actual, "within": answers.within}
    if line.statement_match is None:
        note = f"The statement gave no single number to compare with the expected {wanted}."
        return [Part(EXPECTED, Grade.UNRESOLVED, note, evidence)]
    if line.statement_match:
        note = f"The statement returns the expected {wanted}."
        return [Part(EXPECTED, Grade.CONFIRMED, note, evidence)]
    if answers.withheld:
        note = f"The statement does not return the expected {wanted}. Its answer is sensitive."
    elif actual is None:
        note = f"The statement returns no value, but {wanted} was expected."
    else:
        note = f"The statement returns {shown_number(actual)}, but {wanted} was expected."
        evidence["size"] = _size(actual, expected)
    return [Part(EXPECTED, Grade.QUERY_DEFECT, note, evidence | {"fix": _FIX})]


def _size(actual: float, expected: float) -> dict[str, Any]:
    gap = abs(actual - expected)
    says = f"The answer is {gap:,.10g} too {'high' if actual > expected else 'low'}."
    weight = min(1.0, gap / (max(abs(actual), abs(expected)) or 1))
    unknown = dict.fromkeys(("changed", "added", "removed", "rows", "column"))
    return {"says": says, **unknown, "before": actual, "after": expected, "weight": weight}
