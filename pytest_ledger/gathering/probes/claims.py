"""`claims.json`: where the person's statement and the AI's differ."""

from pytest_ledger.evidence.claims import SIDES
from pytest_ledger.gathering.probes.inquiry import Json
from pytest_ledger.sql.claims import claims_of
from pytest_ledger.sql.relations import Reading

_NAMES = (
    "tables",
    "outputs",
    "filter_predicates",
    "date_window",
    "group_keys",
    "join_keys",
    "ordering",
    "limit",
)


def gather_claims(generated: Reading | None, golden: Reading | None) -> Json:
    sides = [claims_of(reading) if reading else None for reading in (generated, golden)]
    claims = []
    for name in _NAMES:
        meanings, shown = zip(
            *(side.claim(name) if side else (None, None) for side in sides), strict=True
        )
        unknown = None in sides or (name == "date_window" and None in meanings)
        status = "unknown" if unknown else "agrees" if meanings[0] == meanings[1] else "differs"
        claims.append({"name": name, "status": status, "generated": shown[0], "golden": shown[1]})
    return {
        "claims": claims,
        "unreadable": {
            key: None if side else "it could not be read within the model"
            for key, side in zip(SIDES, sides, strict=True)
        },
        "temporal_predicates": {
            key: side.temporal_predicates if side else None
            for key, side in zip(SIDES, sides, strict=True)
        },
    }
