"""A row's status: whether its answers agree, in the light of its verdict."""

from contextlib import suppress

from pydantic_core import from_json, to_json

from pytest_ledger.checks.answers.expected import EXPECTED
from pytest_ledger.evidence.run import LINES_FILE
from pytest_ledger.files import replace_file
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Grade, Ledger


def status_of(match: bool | None, verdict: Grade) -> str:
    """`match` is None when the answers could not be compared."""
    if match is None:
        return "error"
    if match:
        return "match" if verdict is Grade.CONFIRMED else "match_unverified"
    return "expected_doubtful" if verdict is Grade.QUERY_DEFECT else "mismatch"


def record_statuses(run: GradedRun) -> None:
    """Bring `status` in line with each compared row's verdict. The caller holds the lock."""
    statuses = {
        number: status_of(row.line.match, _verdict_on_the_sql(row.ledger))
        for number, row in run.rows.items()
        if row.line.compares
    }
    changed = {n: status for n, status in statuses.items() if status != run.rows[n].line.status}
    if not changed:
        return
    for number, status in changed.items():
        run.rows[number].line.status = status
    path = run.directory / LINES_FILE
    lines = path.read_bytes().splitlines(keepends=True)
    replace_file(path, b"".join(_restated(line, changed) for line in lines))


def _verdict_on_the_sql(ledger: Ledger) -> Grade:
    """An answer that differs is no reason to doubt the number that it differs from."""
    return Ledger(tuple(part for part in ledger.parts if part.id != EXPECTED)).verdict


def _restated(text: bytes, statuses: dict[int, str]) -> bytes:
    with suppress(ValueError, LookupError, TypeError):  # any other line stays as it is
        line = from_json(text)
        return to_json(line | {"status": statuses[int(line["row"])]}) + b"\n"
    return text
