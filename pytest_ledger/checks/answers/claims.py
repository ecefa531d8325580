"""The statement and an AI's statement for the same question filter alike.

These parts appear with `--with-claims`, for a statement that has an `ai_statement`. `predicates` is
confirmed when the two have the same filters. `date_window` is confirmed when they cover the same
dates, or when neither filters on a date. A difference is unresolved, with both sides in the note,
because either statement may be the wrong one.
"""

import json

from pytest_ledger.checks.unchecked import open_part
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.claims import SIDES, Claim, Claims
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Part

CLAIM_PARTS = {
    "predicates": ("filter_predicates", "filters"),
    "date_window": ("date_window", "date windows"),
}


def grade_claims(row: RowEvidence) -> list[Part]:
    if row.claims is None:
        return []
    return [_claim(part_id, row.claims) for part_id in CLAIM_PARTS]


def _claim(part_id: str, claims: Claims | Unusable) -> Part:
    name, topic = CLAIM_PARTS[part_id]
    unchecked = f"the two statements' {topic} were not compared"
    if isinstance(claims, Unusable):
        return open_part(part_id, claims, unchecked)
    claim = next((claim for claim in claims.claims if claim.name == name), None)
    if claim is None:
        return open_part(part_id, Unusable(claims.FILE, f"has no {name} claim"), unchecked)
    if claim.status == "agrees":
        grade, note = Grade.CONFIRMED, f"The two statements' {topic} agree."
    elif claim.status == "differs":
        ours, theirs = (json.dumps(s, ensure_ascii=False) for s in (claim.golden, claim.generated))
        grade = Grade.UNRESOLVED
        note = f"The {topic} differ: this statement has {ours}, and the AI's has {theirs}."
    elif name == "date_window" and _neither_has_a_window(claim, claims):
        grade, note = Grade.CONFIRMED, "Neither statement filters on a date."
    else:
        grade, note = Grade.UNRESOLVED, f"The two statements' {topic} could not be compared."
    return Part(part_id, grade, note, claim.only("status", "generated", "golden"))


def _neither_has_a_window(claim: Claim, claims: Claims) -> bool:
    unreadable, temporal = claims.unreadable or {}, claims.temporal_predicates or {}
    return (
        claim.status == "unknown"
        and claim.generated is None
        and claim.golden is None
        and all(side in unreadable and not unreadable[side] for side in SIDES)
        and all(temporal.get(side) == 0 for side in SIDES)
    )
