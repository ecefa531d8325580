"""Shared by the tests of reports."""

from pytest_ledger.cli import main


def report(run, out):
    assert main(["report", "--run-dir", str(run), "--out", str(out)]) == 0
    return out.read_text(encoding="utf-8")


def contents(folder):
    """Everything under a folder, with its bytes and when it last changed."""
    return {
        path: (path.is_file() and path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
    }
