"""A value that the statement names matches no row.

`literal:<table>.<column>=<value>` checks each value in `=`, `<>`, IN, `= ANY(...)`, LIKE and CASE,
also under LOWER, UPPER, TRIM or BINARY and in a CTE of parameters. The engine does the comparing,
so its collation holds. The part is confirmed when rows hold the value or the model lists it.

A value that no row holds is a defect in these cases:

- It is a near miss (in case, in spacing or by a typo) of a value that the statement does not also
  use. The fix is the stored spelling, where that may be written down.
- It is a flag written the wrong way, such as `= 1` on a column of 'T' and 'F'.
- The model lists the column's values, and this is not one of them.
- It alone picks the rows of a one-off query. A number must then be compared with a key or a
  `dimension`, and a pattern must lack its `%` or be tried on a short list of codes.

Otherwise it is only noted: in an exclusion, a mapping or a pivot, in a list or an OR beside values
that do match, and in a view or a dbt model, which is written for data that is yet to come.

    wrong: SELECT COUNT(*) FROM orders WHERE status = 'Paid'
    right: SELECT COUNT(*) FROM orders WHERE status = 'paid'

It is a model gap when rows hold the value and the model's list does not. It is unresolved when the
column is empty, or the model calls it sensitive. Dates and amounts are not checked, and neither is
a value that the statement can supply itself, as `COALESCE(status, 'none')` does.

`values_declared:<table>.<column>` appears only with a model. It is confirmed when the model lists
the column's values, and a model gap when there are at most 25 and no list. It is noted when the
column is wide, empty or private, or its table has over a million rows. In such a table, a value is
first looked for among the rows that the statement reads.
"""

from typing import Any

from pytest_ledger.checks.names import about
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.evidence.values import JudgedColumn, JudgedLiteral
from pytest_ledger.ledger import Grade, Kind, Part

_GRADES = {str(grade): grade for grade in Grade}


def grade_values(row: RowEvidence) -> list[Part]:
    judge = row.judge
    if isinstance(judge, Unusable):
        return []
    sensitive = judge.sensitive_columns
    return [
        *(with_proof(_literal(each, sensitive), each.proof) for each in judge.literals),
        *(
            with_proof(_values_declared(key, each), each.proof)
            for key, each in judge.columns.items()
        ),
    ]


def _literal(literal: JudgedLiteral, sensitive: set[str]) -> Part:
    column = f"{literal.table}.{literal.column}" if literal.table else literal.column
    grade = _GRADES.get(literal.verdict, Grade.UNRESOLVED)
    reason = (literal.note or f"the value was judged {literal.verdict}").rstrip(".")
    if not literal.table and grade is not Grade.UNRESOLVED:
        grade, reason = Grade.UNRESOLVED, "the column belongs to no single table"
    by_warehouse = literal.tier in ("distinct", "exists") and literal.declared != "populated"
    if not reason.endswith("?"):
        reason += "."
    if by_warehouse and "declare" not in reason and not literal.proof:
        reason += " The model declares no values for this column, so the warehouse decided."
    evidence: dict[str, Any] = {
        "table": literal.table,
        "column": literal.column,
        "literal": literal.literal,
        "op": literal.op,
        "tier": literal.tier,
        "declared": literal.declared,
        "rows_with_value": literal.rows_with_value,
    }
    if column.lower() not in sensitive:
        evidence["near_miss"], evidence["observed"] = literal.near_miss, literal.observed
    # Our own reasons start with the value.
    note = (
        f"In {column}, {reason}" if literal.proof else f"'{literal.literal}' in {column}: {reason}"
    )
    return _about(column, Part(f"literal:{column}={literal.literal}", grade, note, evidence))


def _values_declared(key: str, column: JudgedColumn) -> Part:
    if column.declared == "populated":
        grade, note = Grade.CONFIRMED, f"The model lists the values of {key}."
    elif column.sensitive:
        grade, note = Grade.NOTED, f"{key} is sensitive, so its values are never listed."
    elif column.withheld:
        grade, note = Grade.NOTED, f"The values of {key} may be private, so they are not listed."
    elif column.distinct == "listed" and column.declared in ("absent", "empty"):
        grade, note = Grade.MODEL_GAP, f"{key} holds only a few values, and the model lists none."
    elif column.distinct == "too_large":
        grade, note = Grade.NOTED, f"The table of {key} is too large to scan for its values."
    elif column.distinct == "overflow":
        grade, note = Grade.NOTED, f"{key} holds too many values for the model to list."
    elif column.distinct == "empty":
        grade, note = Grade.NOTED, f"{key} holds no values to list."
    else:
        probe = "failed" if column.distinct == "failed" else "gave no answer"
        grade, note = Grade.UNRESOLVED, f"The probe for the values of {key} {probe}."
    evidence: dict[str, Any] = {
        "declared": column.declared,
        "distinct": column.distinct,
        "observed_count": column.observed_count,
    }
    if grade is Grade.MODEL_GAP and column.observed:
        evidence["observed"] = column.observed
    return _about(key, Part(f"values_declared:{key}", grade, note, evidence))


def _about(column: str, part: Part) -> Part:
    part.about = about(column)
    if part.grade is Grade.MODEL_GAP:
        part.kind, part.subject = Kind.DESCRIPTION, column
    return part
