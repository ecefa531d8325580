"""What to do about a defect."""

from pytest_ledger.ledger import Part

_BY_FAMILY = {
    "runs": "Correct the statement. If the model lists a name the warehouse lacks, mend the model.",
    "join": "Join on the columns that relate the two tables.",
    "join_key": "Join on columns that hold the same keys, in the same type and format.",
    "cardinality": "Complete the join key, or reduce one side to one row per key before joining.",
    "fan_out": "Aggregate each table before joining it, or use EXISTS where the join only filters.",
    "aggregation": "Use an aggregate that suits the column; read a balance at one date.",
    "literal": "Use a value that the column holds, spelled as it is stored.",
    "date_bound": "Compare with < the next day instead.",
}


def what_to_do(part: Part) -> str | None:
    """The part's own advice, or else its family's."""
    if fix := part.evidence.get("fix"):
        return str(fix)
    if part.evidence.get("rule") == "select_star":
        return "Name the columns you need."
    return _BY_FAMILY.get(part.family)
