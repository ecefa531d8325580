"""One statement to check, with what came beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pytest_ledger.evidence.written import Written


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
    line: int | None = None  # in `file`, of the first character as written, or of its record
    definition: bool = False  # the query of a view, a table, an INSERT or a dbt model
    column: int | None = None  # of that character, from 1; None for a record
    written: Written | None = None  # when `sql` is not the text as it was written
    unique_id: str | None = None  # of a dbt model
    expected_within: float | None = None  # half of its last written digit; None goes by `expected`
    params: Mapping[str, str] = field(default_factory=dict, hash=False)
    not_run: str | None = None  # why it must not be run, in sentences
    ai_not_run: str | None = None
    unreadable: str | None = None  # it stands for a file that could not be read, and this is why


UNNUMBERED = -1  # the `row` of a statement whose file gave none, until all files are read
