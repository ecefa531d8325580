"""What the page, the Markdown summary and the diff all say the same way."""

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Grade
from pytest_ledger.plural import how_many
from pytest_ledger.report.summary import NOTHING_CHECKED, rows_by_verdict


def headline(run: GradedRun) -> str:
    verdicts, total = rows_by_verdict(run), len(run.rows)
    statements = how_many(total, "statement")
    if wrong := verdicts[Grade.QUERY_DEFECT]:
        return f"{wrong:,} of {statements} {'has' if wrong == 1 else 'have'} a defect"
    if run.checked_nothing:
        return NOTHING_CHECKED.removesuffix(".")
    if open_rows := verdicts[Grade.UNRESOLVED]:
        verb = "is" if open_rows == 1 else "are"
        return f"No defect found, but {open_rows:,} of {statements} {verb} unresolved"
    if run.problems:
        return f"No defect found in {statements}, but some of the run could not be read"
    return f"No defect found in {statements}"


def source(row: GradedRow) -> str | None:
    """Where the statement starts."""
    file, line = row.line.file, row.line.line
    return f"{file}:{line}" if file and line is not None else file


def label(row: GradedRow) -> str:
    """A row's name and source, for a line of text."""
    name, where = row.line.name or f"row {row.number}", source(row)
    return f"{name} ({where})" if where else name
