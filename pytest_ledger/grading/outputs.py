"""Writing a run's ledgers, findings and defects."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pluggy import HookRelay

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.base import render
from pytest_ledger.evidence.run import require_run
from pytest_ledger.files import locked, remove_drafts, replace_file
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun, collector_paused, grade_run
from pytest_ledger.hooks import installed_hooks
from pytest_ledger.ledger import Grade

LEDGER_FILE = "ledger.json"
FINDINGS_FILE = "findings.json"
DEFECTS_FILE = "query_defects.json"


def update_run(
    run_dir: str | Path,
    *,
    with_claims: bool = False,
    row_ledgers: bool = True,
    hooks: HookRelay | None = None,
) -> GradedRun:
    """Grade a run and bring its files up to date. Takes the run's lock, so call it without."""
    directory = Path(run_dir)
    hooks = hooks or installed_hooks()
    require_run(directory)
    with locked(directory), collector_paused():
        run = grade_run(directory, with_claims=with_claims, hooks=hooks)
        write_run(run, run.rows.values() if row_ledgers else ())
    announce(run, hooks)
    return run


@contextmanager
def reading_run(directory: Path) -> Iterator[GradedRun]:
    """Grade a run as its ledger was graded, and keep writers out meanwhile. Writes nothing."""
    require_run(directory)
    with locked(directory):
        yield grade_run(directory, with_claims=was_graded_with_claims(directory))


def was_graded_with_claims(run_dir: Path) -> bool:
    """If so, leaving the claims out now would improve rows' verdicts."""
    ledger = run_dir / LEDGER_FILE
    return ledger.is_file() and b'"part": "predicates"' in ledger.read_bytes()


def write_run(run: GradedRun, rows: Iterable[GradedRow]) -> None:
    """Write the three files, then the ledger of each of `rows`. The caller holds the lock."""
    ledgers = {number: render(row.ledger.as_json()) for number, row in run.rows.items()}
    defects = [
        {"row": row.number, "part": part.id, "note": part.note}
        for row, part in run.parts(Grade.QUERY_DEFECT)
    ]
    defects.sort(key=lambda defect: (defect["row"], defect["part"]))
    findings = {"findings": [finding.as_json() for finding in run.findings]}
    _write_all(
        [
            (run.directory / LEDGER_FILE, _by_row(ledgers)),
            (run.directory / FINDINGS_FILE, render(findings)),
            (run.directory / DEFECTS_FILE, render(defects)),
            *((row.directory / LEDGER_FILE, ledgers[row.number]) for row in rows),
        ]
    )


def write_row(row: GradedRow) -> None:
    """Write one row's ledger. The caller holds the lock."""
    _write_all([(row.directory / LEDGER_FILE, render(row.ledger.as_json()))])


def announce(run: GradedRun, hooks: HookRelay) -> None:
    """Hand the finished ledger to the plugins. They may write to the run, so hold no lock."""
    hooks.pytest_ledger_finished(run_dir=run.directory, ledgers=run.ledgers, findings=run.findings)


def _by_row(ledgers: dict[int, bytes]) -> bytes:
    """One JSON object of the rendered ledgers, made with a single copy of them."""
    pieces: list[bytes | memoryview] = []
    for number, text in ledgers.items():
        pieces += [b'%b\n"%d": ' % (b"," if pieces else b"{", number), memoryview(text)[:-1]]
    return b"".join([*pieces, b"\n}\n"])


def _write_all(files: Iterable[tuple[Path, bytes]]) -> None:
    """One file that cannot be written does not leave the others stale."""
    failures = []
    for path, content in files:
        try:
            _write(path, content)
        except OSError as error:
            failures.append(f"{path} ({error.strerror})")
    if failures:
        others = f" and {len(failures) - 1} more" if failures[1:] else ""
        raise LedgerError(f"Could not write {failures[0]}{others}.")


def _write(path: Path, data: bytes) -> None:
    remove_drafts(path)
    if not (path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data):
        replace_file(path, data)
