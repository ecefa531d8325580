"""The numbers that a row's statements gave, each with whose it is."""

from dataclasses import dataclass

from pytest_ledger.checks.answers.expected import EXPECTED
from pytest_ledger.evidence.run import RowLine
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Grade
from pytest_ledger.report.row_files import own_text
from pytest_ledger.text import shown_number


@dataclass(frozen=True, slots=True)
class Answers:
    """Numbers are text, as they are to be shown."""

    expected: str | None
    own: str | None
    own_differs: bool  # from the expected value
    ai_statement: str | None
    ai: str | None
    ai_differs: bool
    compared: bool | None  # None when nothing was to be compared, False when it could not be

    @property
    def differ(self) -> bool:
        return self.own_differs or self.ai_differs

    @property
    def trouble(self) -> str | None:
        """A sentence, unless the answers agree."""
        if self.own_differs:
            return _differs("The statement", self.own, "the expected answer", self.expected)
        if self.ai_differs:
            other = "the expected answer" if self.expected else "this statement's"
            return _differs("The AI's statement", self.ai, other, self.expected or self.own)
        return "The answers could not be compared." if self.compared is False else None


def answers(row: GradedRow) -> Answers:
    """Other writers, and older runs, keep one number, which is the AI's where there is an AI."""
    line = row.line
    compared, differ = _compared(line), _differ(line)
    expected, actual = _number(line.expected), _number(line.actual)
    if not (compared is not None or line.status):
        return Answers(expected, actual, False, None, None, False, None)
    ai_statement = own_text(row.directory, "ai-statement.sql")
    if ai_statement is None and not _actual_is_the_ais(line):
        return Answers(expected, actual, differ, None, None, False, compared)
    own, own_differs = expected if line.statement_match else None, line.statement_match is False
    if line.answers:
        own = _number(line.answers.statement)
        expected = None if line.answers.within is None else expected  # then it is `own` again
    ai_differs = differ and (not own_differs or actual != expected)
    return Answers(expected, own, own_differs, ai_statement, actual, ai_differs, compared)


def _compared(line: RowLine) -> bool | None:
    return line.match is not None if line.compares else None


def _differ(line: RowLine) -> bool:
    return line.match is False or line.status in ("mismatch", "expected_doubtful")


def _actual_is_the_ais(line: RowLine) -> bool:
    """An archive leaves out the AI's statement, so a restored row has only its line to say so."""
    if line.answers:
        return "ai_statement" in line.given["answers"]
    if line.statement_match is None or line.actual is None:
        return False
    return line.match is False and (line.statement_match or line.actual == line.expected)


def untold_troubles(run: GradedRun) -> list[tuple[GradedRow, str]]:
    """The rows whose answers differ though no part fails for it, as when the AI's is wrong."""
    return [
        (row, trouble)
        for row in run.rows.values()
        if _may_have_trouble(row.line)
        and (trouble := answers(row).trouble)
        and not any(p.id == EXPECTED and p.grade is Grade.QUERY_DEFECT for p in row.ledger.parts)
    ]


def _may_have_trouble(line: RowLine) -> bool:
    """Told from the line alone, because `answers` reads a file."""
    return _differ(line) or line.statement_match is False or _compared(line) is False


def _number(value: object) -> str | None:
    """Of a result only a number: another writer may have put anything in `actual`."""
    return shown_number(value) if isinstance(value, int | float) else None


def _differs(who: str, given: str | None, other: str, wanted: str | None) -> str:
    if given and wanted:
        return f"{who} gives {given}, but {other} is {wanted}."
    return f"{who} does not give {other}."
