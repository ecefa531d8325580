"""Writing a run's ledgers, findings and defects."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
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
    own = {row.number: render(row.ledger.as_json()) for row in rows}
    defects = [
        {"row": row.number, "part": part.id, "note": part.note}
        for row, part in run.parts(Grade.QUERY_DEFECT)
    ]
    defects.sort(key=lambda defect: (defect["row"], defect["part"]))
    findings = {"findings": [finding.as_json() for finding in run.findings]}
    _write_all(
        [
            (run.directory / LEDGER_FILE, _by_row(run, own)),
            (run.directory / FINDINGS_FILE, [render(findings)]),
            (run.directory / DEFECTS_FILE, [render(defects)]),
            *((run.rows[n].directory / LEDGER_FILE, [text]) for n, text in own.items()),
        ]
    )


def write_row(row: GradedRow) -> None:
    """Write one row's ledger. The caller holds the lock."""
    _write_all([(row.directory / LEDGER_FILE, [render(row.ledger.as_json())])])


def announce(run: GradedRun, hooks: HookRelay) -> None:
    """Hand the finished ledger to the plugins. They may write to the run, so hold no lock."""
    hooks.pytest_ledger_finished(run_dir=run.directory, ledgers=run.ledgers, findings=run.findings)


def _by_row(run: GradedRun, rendered: dict[int, bytes]) -> Iterator[bytes]:
    """One JSON object of the ledgers, a row at a time: the whole may be hundreds of megabytes."""
    opening = b"{"
    for number, row in run.rows.items():
        text = rendered.get(number) or render(row.ledger.as_json())
        yield b'%b\n"%d": %b' % (opening, number, text[:-1])
        opening = b","
    yield b"\n}\n"


def _write_all(files: Iterable[tuple[Path, Iterable[bytes]]]) -> None:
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


def _write(path: Path, content: Iterable[bytes]) -> None:
    """A file that is current is left alone."""
    remove_drafts(path)
    pieces, seen = iter(content), []
    if path.is_file():
        with open(path, "rb") as file:
            for piece in pieces:
                seen.append(piece)
                if file.read(len(piece)) != piece:
                    break
            else:
                if not file.read(1):
                    return
    replace_file(path, chain(seen, pieces))
