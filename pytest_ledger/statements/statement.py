"""One statement to check, with what came beside it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Statement:
    row: int
    sql: str
    question: str | None = None
    expected: float | str | None = None  # a number, or `fact:<source_record_id>`
    ai_statement: str | None = None
    fit: str | None = None  # plausible, doubtful or no_question
    fit_reason: str | None = None
    words: str | None = None
    name: str | None = None  # selects the row with -k, and matches it between runs
    file: str | None = None
    line: int | None = None  # of the first character of `sql`, or of its record, in `file`
    definition: bool = False  # the query of a view, a table, an INSERT or a dbt model


NOT_COMPILED = "-- dbt has not compiled this model"
UNNUMBERED = -1  # the `row` of a statement whose file gave none, until all files are read
