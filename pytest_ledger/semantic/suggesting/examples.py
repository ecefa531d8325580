"""A worked example: a statement that held, where the AI's answer differed."""

from collections.abc import Iterator, Sequence

from sqlglot import parse_one
from sqlglot.errors import SqlglotError

from pytest_ledger.semantic.names import Misfit
from pytest_ledger.semantic.suggesting.current import CurrentModel
from pytest_ledger.semantic.suggesting.suggestion import Addition, RunRow, Standing, Suggestion
from pytest_ledger.text import excerpt


def suggest_examples(rows: Sequence[RunRow], current: CurrentModel) -> Iterator[Suggestion]:
    answers: dict[str, list[tuple[int, str, str]]] = {}
    for row in rows:
        if not row.example:
            continue
        question, sql = (text.replace("\r\n", "\n").strip() for text in row.example)
        try:
            _check(row, sql, current)
        except Misfit as misfit:  # not quoted: the question may hold what the statement holds
            yield Suggestion(Standing.UNSUPPORTED, f"A worked example: {misfit}.", [row.number])
            continue
        if row.gives_expected:
            answers.setdefault(_spaced(question).lower(), []).append((row.number, question, sql))
        elif row.gives_expected is None:
            text = (
                f"The run does not say whether the statement for {excerpt(question)} gives its "
                "expected number. If it does, add it as a worked example."
            )
            yield Suggestion(Standing.DECISION, text, [row.number], _example(question, sql))
        else:
            text = (
                f"The statement for {excerpt(question)} does not give its expected number, so it "
                "is no worked example. Mend the statement, or the number."
            )
            yield Suggestion(Standing.DECISION, text, [row.number])
    known = {(_spaced(e.question).lower(), _spaced(e.sql)) for e in current.model.examples}
    asked = {question for question, _ in known}
    for key, group in answers.items():
        statements = {_spaced(sql) for _, _, sql in group}
        if any((key, sql) in known for sql in statements):
            continue
        numbers, (_, question, sql) = [number for number, _, _ in group], group[0]
        if key in asked:
            text = f"The model answers {excerpt(question)} with other SQL. Choose one."
            yield Suggestion(Standing.DECISION, text, numbers)
        elif len(statements) > 1:
            text = f"Different statements answer {excerpt(question)}. Choose one as the example."
            yield Suggestion(Standing.DECISION, text, numbers)
        else:
            text = f"Add a worked example for {excerpt(question)}."
            yield Suggestion(Standing.CHANGE, text, numbers, _example(question, sql))


def _example(question: str, sql: str) -> Addition:
    return {"examples": [{"question": question, "sql": sql}]}


def _check(row: RunRow, sql: str, current: CurrentModel) -> None:
    try:
        tree = parse_one(sql, read=current.dialect)
    except (SqlglotError, RecursionError):
        raise Misfit("the run records no statement that can be read") from None
    # A `literal` part follows a value to its column through CTEs and aliases.
    compared = (part.evidence for part in row.ledger.parts if part.family == "literal")
    if current.names_a_sensitive_value(tree) or any(
        current.is_sensitive(each.get("table") or "", each.get("column") or "") for each in compared
    ):
        raise Misfit("its SQL holds a value of a sensitive column")


def _spaced(text: str) -> str:
    return " ".join(text.split()).rstrip("; ")
