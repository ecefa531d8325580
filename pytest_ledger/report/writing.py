"""Writing a run's report, in the format that the file's suffix names."""

import os
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.run import ROWS_FOLDER
from pytest_ledger.files import replace_file
from pytest_ledger.grading.run import GradedRun, collector_paused
from pytest_ledger.report.markdown import markdown
from pytest_ledger.report.page import page


def _sarif(run: GradedRun) -> str:
    from pytest_ledger.report.sarif import sarif  # which imports every check, for its manual

    return sarif(run)


_FORMATS = {".html": page, ".htm": page, ".md": markdown, ".sarif": _sarif}


def check_report_path(path: Path, run_dir: Path | None = None) -> None:
    """Refuse a path that `write_report` would, before any work is done. Writes nothing."""
    if os.path.isdir(path):
        raise LedgerError(f"{path} is a directory; name a file, such as {path / 'report.html'}.")
    if path.suffix.lower() not in _FORMATS:
        raise LedgerError(
            f"The report {path} must end in .html (a page), .md (a summary) or .sarif."
        )
    if run_dir and path.parent.resolve().is_relative_to((run_dir / ROWS_FOLDER).resolve()):
        raise LedgerError(f"The report {path} would be among the run's evidence; put it elsewhere.")
    folder = next(each for each in path.absolute().parents if os.path.exists(each))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        fault = "is not writable" if folder.is_dir() else "is not a directory"
        raise LedgerError(f"The report {path} cannot be written: {folder} {fault}.")


def write_report(run: GradedRun, path: Path) -> None:
    """Replace `path` whole, making its folder if need be.

    The page reads the rows' files again, and takes no lock: the caller may hold the run's.
    """
    check_report_path(path, run.directory)
    with collector_paused():
        text = _FORMATS[path.suffix.lower()](run)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, text.encode(errors="backslashreplace"))
    except OSError as error:
        raise LedgerError(f"Could not write {path} ({error.strerror}).") from None
