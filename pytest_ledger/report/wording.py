"""What the terminal, the page, the Markdown summary and the diff all say the same way."""

from collections import Counter

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import WEAKEST_FIRST, Grade, Part
from pytest_ledger.report.answers import answers
from pytest_ledger.report.faults import faults, via
from pytest_ledger.text import how_many

ACCEPTED = "accepted"
_ADVICE = {
    "runs": "Correct the statement. If the model lists a name the warehouse lacks, mend the model.",
    "join": "Join on the columns that relate the two tables.",
    "join_key": "Join on columns that hold the same keys, in the same type and format.",
    "cardinality": "Complete the join key, or reduce one side to one row per key before joining.",
    "fan_out": "Aggregate each table before joining it, or use EXISTS where the join only filters.",
    "aggregation": "Use an aggregate that suits the column; read a balance at one date.",
    "literal": "Use a value that the column holds, spelled as it is stored.",
    "date_bound": "Compare with < the next day instead.",
}


def rows_by_verdict(run: GradedRun) -> dict[str, int]:
    """Under a baseline, the rows whose defects are all accepted are counted apart."""
    verdicts = Counter(
        ACCEPTED if row.accepted and not faults(row) else row.ledger.verdict
        for row in run.rows.values()
    )
    names = [*reversed(WEAKEST_FIRST), *[ACCEPTED] * (run.baseline is not None)]
    return {str(verdict): verdicts[verdict] for verdict in names}


def nothing_checked(run: GradedRun) -> str:
    why = ", because every table that it reads is empty" if run.tables_are_empty else ""
    return f"Nothing in this run could be checked{why}."


def headline(run: GradedRun) -> str:
    verdicts, total = rows_by_verdict(run), len(run.rows)
    statements = how_many(total, "statement")
    defect = "defect" if run.baseline is None else "new defect"
    if wrong := verdicts[Grade.QUERY_DEFECT]:
        return f"{wrong:,} of {statements} {'has' if wrong == 1 else 'have'} a {defect}"
    if run.cut_short:
        return f"A limit on spending left {run.cut_short:,} of {statements} not fully checked"
    if run.checked_nothing:
        return nothing_checked(run).removesuffix(".")
    if differing := sum(answers(row).differ and not row.accepted for row in run.rows.values()):
        return f"No {defect} found, but the answer differs in {differing:,} of {statements}"
    if open_rows := verdicts[Grade.UNRESOLVED]:
        verb = "is" if open_rows == 1 else "are"
        return f"No {defect} found, but {open_rows:,} of {statements} {verb} unresolved"
    if run.problems:
        return f"No {defect} found in {statements}, but some of the run could not be read"
    return f"No {defect} found in {statements}"


def source(row: GradedRow) -> str | None:
    """Where the statement starts."""
    file, line = row.line.file, row.line.line
    return f"{file}:{line}" if file and line is not None else file


def label(row: GradedRow) -> str:
    """A row's name and source, for a line of text."""
    return f"{row.name} ({where})" if (where := source(row)) else row.name


def advice(part: Part) -> str | None:
    """A family's general advice is for its defects. Any part may bring advice of its own."""
    if fix := part.evidence.get("fix"):
        return str(fix)
    if part.grade is not Grade.QUERY_DEFECT:
        return None
    if part.evidence.get("rule") == "select_star":
        return "Name the columns you need."
    return _ADVICE.get(part.family)


def path_in_words(part: Part) -> str | None:
    if not (models := via(part)):
        return None
    return f"This reads {', which reads '.join(models)}. The join in {models[-1]} repeats the rows."


def cost(queries: int, seconds: float, bytes_billed: int | None = None) -> str:
    billed = "" if bytes_billed is None else f" Bytes read: {bytes_billed:,}."
    return f"Queries sent: {queries:,}.{billed} Time: {seconds:,.1f} s."
