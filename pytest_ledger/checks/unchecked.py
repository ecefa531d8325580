"""An input that is not there is a part that was not checked."""

from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Part


def open_part(part_id: str, file: Unusable, unchecked: str) -> Part:
    evidence = {"file": file.file, "problem": file.problem}
    return Part(part_id, Grade.UNRESOLVED, f"{file}, so {unchecked}.", evidence)


def grade_unusable(row: RowEvidence) -> list[Part]:
    """One open part for each file that a statement that ran should have."""
    if not row.ran:
        return []
    expected = (
        ("fan_out:*", row.prepare, "no aggregate was checked"),
        ("receipt:*", row.receipt, "no default filter or metric was checked"),
        ("join:*", row.joins, "no join was checked"),
        ("literal:*", row.judge, "no filter value was checked"),
        ("traps:*", row.traps, "none of the smaller checks was made"),
    )
    return [
        open_part(part_id, file, unchecked)
        for part_id, file, unchecked in expected
        if isinstance(file, Unusable)
    ]
