"""A run as GitHub workflow commands, which show beside the lines of a pull request."""

from collections.abc import Iterator

from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import WEAKEST_FIRST, Grade, fails
from pytest_ledger.report.edits import diff_text, fix_diff
from pytest_ledger.report.faults import Fault, ranked
from pytest_ledger.report.repository import place_in_repository, sentences, sized_notes
from pytest_ledger.report.wording import nothing_checked
from pytest_ledger.text import printable

_IN_A_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_A_PROPERTY = _IN_A_MESSAGE | {ord(":"): "%3A", ord(","): "%2C"}


def annotations(run: GradedRun, fail_on: Grade = Grade.QUERY_DEFECT) -> Iterator[str]:
    """The worst come first, because GitHub shows only the first ten of each level."""
    for grade in WEAKEST_FIRST:
        if fails(grade, fail_on):
            yield from (_annotation("error", fault) for fault in ranked(run, grade))
    if not fails(Grade.UNRESOLVED, fail_on):
        stopped = (fault for fault in ranked(run, Grade.UNRESOLVED) if fault.part.id == "runs")
        yield from (_annotation("warning", fault) for fault in stopped)
    for problem in [*run.problems, *[nothing_checked(run)] * run.checked_nothing]:
        yield _command("error", {"title": "Not checked"}, [problem])
    for note in run.baseline or ():
        yield _command("warning", {"title": "Baseline"}, [note])
    yield from (_annotation("notice", fault) for fault in sized_notes(run))


def _annotation(level: str, fault: Fault) -> str:
    at, name = place_in_repository(fault), fault.row.line.name
    one_line = at.line == at.end_line  # GitHub takes columns only then
    properties = {
        "file": at.file,
        "line": at.line,
        "endLine": at.end_line,
        "col": at.column if one_line else None,
        "endColumn": at.end_column - 1 if one_line and at.end_column else None,
        "title": printable(f"{fault.part.id} in {name}" if name else fault.part.id),
    }
    fix = diff_text(fix_diff(fault.row, fault.part, context=0))
    return _command(level, properties, sentences(fault) + fix.expandtabs(4).splitlines())


def _command(level: str, properties: dict[str, str | int | None], lines: list[str]) -> str:
    listed = ",".join(
        f"{name}={str(value).translate(_IN_A_PROPERTY)}"
        for name, value in properties.items()
        if value is not None
    )
    message = "\n".join(map(printable, lines))
    return f"::{level} {listed}::{message.translate(_IN_A_MESSAGE)}"
