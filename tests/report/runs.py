"""Shared by the tests of reports."""

from dataclasses import replace

from pytest_ledger import Grade, Ledger, Part, grade_run
from pytest_ledger.cli import main
from tests.grading.rows import write_run

OPEN_EVERYTHING = """async () => {
  for (let closed; (closed = document.querySelectorAll("details:not([open])")).length; ) {
    await Promise.all([...closed].map((details) => new Promise((done) => {
      details.addEventListener("toggle", done);
      details.open = true;
    })));
  }
}"""


def report(run, out):
    assert main(["report", "--run-dir", str(run), "--out", str(out)]) == 0
    return out.read_text(encoding="utf-8")


def contents(folder):
    """Everything under a folder, with its bytes and when it last changed."""
    return {
        path: (path.is_file() and path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
    }


def defect(
    part_id="join:a-b", weight=None, note="Wrong key.", grade=Grade.QUERY_DEFECT, **evidence
):
    if weight is not None:
        evidence["size"] = {"says": f"The answer is off by {weight:.0%}.", "weight": weight}
    return Part(part_id, grade, note, evidence)


def run_with(directory, *rows):
    """A run whose rows, given as (files, parts), have exactly these parts after `runs`."""
    run = grade_run(write_run(directory, *(files for files, _ in rows)))
    graded = {
        number: replace(row, ledger=Ledger((row.ledger.parts[0], *parts)), fix=files.get("fix.sql"))
        for (number, row), (files, parts) in zip(run.rows.items(), rows, strict=True)
    }
    return replace(run, rows=graded)


def span(sql, text):
    return [sql.index(text), sql.index(text) + len(text)]


def listed(page):
    return page.eval_on_selector_all(".row", "rows => rows.map((row) => Number(row.dataset.row))")
