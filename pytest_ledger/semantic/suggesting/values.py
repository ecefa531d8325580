"""`literal` and `values_declared`: a list of values that is stale or missing."""

from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation

from pytest_ledger.grouping import group_by
from pytest_ledger.ledger import Grade
from pytest_ledger.semantic.model import Unquoted, Value
from pytest_ledger.semantic.names import Misfit, fold
from pytest_ledger.semantic.personal import value_looks_personal
from pytest_ledger.semantic.suggesting.current import CurrentModel
from pytest_ledger.semantic.suggesting.suggestion import (
    Gap,
    RunRow,
    Standing,
    Suggestion,
    rows_of,
    to_column,
)
from pytest_ledger.text import excerpt, some_of


def suggest_values(
    gaps: list[Gap], rows: Sequence[RunRow], current: CurrentModel
) -> Iterator[Suggestion]:
    absent = _absent_values(rows)
    for name, group in group_by(gaps, lambda gap: fold(gap.part.subject)).items():
        try:
            if found := _suggestion(group, absent.get(name, []), current):
                yield found
        except Misfit as misfit:
            text = f"The values of {group[0].part.subject}: {misfit}."
            yield Suggestion(Standing.UNSUPPORTED, text, rows_of(group))


def _suggestion(gaps: list[Gap], absent: list[Gap], current: CurrentModel) -> Suggestion | None:
    table, name = current.column(gaps[0].part.subject)
    column, subject = current.model.tables[table].columns[name], f"{table}.{name}"
    listed = column.values or []
    if listed:
        literals = (gap for gap in gaps if gap.part.family == "literal")
        gaps = [gap for gap in literals if not _among(gap.part.evidence["literal"], listed)]
    if not gaps:
        return None
    if column.sensitive:
        raise Misfit("the column is sensitive, so they are never written")
    new, rows = _new_values(gaps, listed), rows_of(gaps)
    if not new:
        raise Misfit("the run did not record them")
    if "sensitive" not in column.model_fields_set and (
        current.looks_personal(table, name) or any(value_looks_personal(str(v)) for v in new)
    ):
        text = (
            f"{subject} looks personal, so its values are not shown. Mark it `sensitive: true`, "
            "or `sensitive: false` to have them listed."
        )
        return Suggestion(Standing.DECISION, text, rows)
    addition = to_column(table, name, {"values": new})
    if listed:
        text = f"Add {some_of([excerpt(value) for value in new])} to the values of {subject}."
    elif absent:
        literal, row = absent[0].part.evidence["literal"], absent[0].row.number
        text = (
            f"List the values of {subject}? Row {row} also names {excerpt(literal)}, which the "
            "column does not hold: list it too, or it becomes a defect."
        )
        return Suggestion(Standing.DECISION, text, rows, addition)
    else:
        text = f"List the values of {subject}."
    return Suggestion(Standing.CHANGE, text, rows, addition)


def _new_values(gaps: list[Gap], listed: list[Value]) -> list[Value]:
    """What the column was seen to hold. A few literals may extend a list, but never start one."""
    seen: list[Value] = [v for gap in gaps for v in gap.part.evidence.get("observed") or []]
    if listed:
        seen += [gap.part.evidence["literal"] for gap in gaps]
    typed = any(not isinstance(value, str) for value in [*listed, *seen])
    new: list[Value] = []
    for value in seen:
        if not _among(value, [*listed, *new]):
            new.append(Unquoted(value).meaning() if typed and isinstance(value, str) else value)
    return new


def _among(value: Value, values: Sequence[Value]) -> bool:
    """A listed number stands for any spelling of it, and listed text only for itself."""
    return any(
        str(value) == str(each) or (type(each) in (int, float) and _number(value) == _number(each))
        for each in values
    )


def _number(value: Value) -> Decimal | None:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _absent_values(rows: Sequence[RunRow]) -> dict[str, list[Gap]]:
    """By column, the values that no row holds and that pass only while it has no list."""
    noted = (
        Gap(row, part)
        for row in rows
        for part in row.ledger.parts
        if part.grade is Grade.NOTED and part.family == "literal"
        if part.evidence.get("literal", "").strip() and "like" not in str(part.evidence.get("op"))
    )
    return group_by(noted, lambda gap: fold("{table}.{column}".format_map(gap.part.evidence)))
