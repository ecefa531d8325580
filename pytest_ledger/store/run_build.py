"""Building a graded run: its rows, parts and findings, and the evidence that each rests on."""

import shutil
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pytest_ledger.checks import CHECKS
from pytest_ledger.evidence.portable import portable_run
from pytest_ledger.evidence.row import STATEMENT_FILE
from pytest_ledger.evidence.run import ROWS_FOLDER
from pytest_ledger.files import locked
from pytest_ledger.grading.outputs import LEDGER_FILE, write_run
from pytest_ledger.grading.run import GradedRun, grade_run
from pytest_ledger.hooks import PluginManager, installed_hooks
from pytest_ledger.ledger import Part
from pytest_ledger.sources.inventory import Checksum, Shelf
from pytest_ledger.sources.problems import Problem
from pytest_ledger.store.build import Subject, draft_build, finish, write_report
from pytest_ledger.store.database import DATABASE, Database, writing

# The files that each family of parts is graded from. Another family is linked to all of its row's.
_READS = {
    "runs": ("run.json",),
    "scope": ("run.json",),
    "question_fit": ("question_fit.json",),
    "join": ("join-probes.json", "*.overlap.*.csv"),
    "join_key": ("join-probes.json", "*.overlap.*.csv"),
    "cardinality": ("join-probes.json", "cardinality.*.csv"),
    "dropped_rows": ("join-probes.json", "*.dropped_rows.csv"),
    "fan_out": ("statement-prepare.json", "join-probes.json"),
    "aggregation": ("statement-prepare.json",),
    "receipt": ("statement-receipt.json",),
    "default_filter": ("statement-receipt.json",),
    "metric": ("statement-receipt.json", "statement-prepare.json"),
    "literal": ("filter-values.judge.json",),
    "values_declared": ("filter-values.judge.json",),
    "citation": (),
    "expected": (),
    "predicates": ("claims.json",),
    "date_window": ("claims.json",),
    **{module.rpartition(".")[2]: ("traps.json",) for module in CHECKS},
}
# Loaded into the registry, such a run would read as every finding mended.
_NOTHING_CHECKED = Problem("checked_something", "no row got as far as a grade")
_NO_DATE = "1970-01-01"  # a crate must have a date, and a build must not read the clock


def build_run(
    directory: Path, out: Path, shelf: Shelf, *, with_claims: bool = False, replace: bool = False
) -> dict[str, Any]:
    """Grade the run, write its build to `out`, and return its summary. The run is only read."""
    with locked(directory):
        files = portable_run(directory)
        run = own = grade_run(directory, with_claims=with_claims)
        if installed_hooks().pytest_ledger_add_parts.get_hookimpls():
            own = grade_run(directory, with_claims=with_claims, hooks=PluginManager().hook)
    checksums = {path: Checksum.of_bytes(data) for path, data in files.items()}
    with draft_build(out, replace) as draft:
        gates = {
            "regrades": _regrade_failures(own, files, draft / "evidence", with_claims),
            "checked_something": [_NOTHING_CHECKED] if run.checked_nothing else [],
        }
        write_run(GradedRun(draft, run.rows, run.problems), ())
        write_report(draft, "grading", {"with_claims": with_claims, "not_read": run.problems})
        with writing(draft / DATABASE) as database:
            _store_rows(database, run, files)
            _store_findings(database, run)
            _store_evidence(database, run, checksums)
        title = f"Graded run {shelf.source_id}/{shelf.package_id}"
        date = shelf.year if shelf.year.isdigit() else _NO_DATE
        return finish(draft, Subject("run", shelf, title, date, shelf.year, checksums), gates)


def differs_from_run(directory: Path, build: Path) -> bool:
    """Whether the run has a ledger of its own that is not the build's."""
    own = directory / LEDGER_FILE
    return own.is_file() and own.read_bytes() != (build / LEDGER_FILE).read_bytes()


def _regrade_failures(
    run: GradedRun, files: dict[str, bytes], scratch: Path, with_claims: bool
) -> list[Problem]:
    """Grade a copy of just what would be archived. A plugin may read more, so none takes part."""
    for folder in {path.rpartition("/")[0] for path in files}:
        (scratch / folder).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        (scratch / path).write_bytes(data)
    again = grade_run(scratch, with_claims=with_claims, hooks=PluginManager().hook)
    shutil.rmtree(scratch)
    differing = [
        f"row {number}"
        for number, row in run.rows.items()
        if row.ledger != again.rows[number].ledger
    ] or ["the findings"] * (run.findings != again.findings)
    return [Problem("regrades", f"the archived files grade {each} otherwise") for each in differing]


def _store_rows(database: Database, run: GradedRun, files: dict[str, bytes]) -> None:
    rows = (
        row.line.only("name", "question", "expected", "status")
        | {"citation": row.line.citation and row.line.citation.as_json()}
        | {"row_number": number, "statement": row.line.statement or _statement(files, number)}
        | {"verdict": str(row.ledger.verdict), "counts": row.ledger.counts}
        for number, row in run.rows.items()
    )
    database.insert("run_rows", rows)
    parts = (
        part.as_json() | {"row_number": number, "ordinal": ordinal, "family": part.family}
        for number, row in run.rows.items()
        for ordinal, part in enumerate(row.ledger.parts)
    )
    database.insert("run_parts", parts)


def _statement(files: dict[str, bytes], number: int) -> str | None:
    data = files.get(f"{ROWS_FOLDER}/{number}/{STATEMENT_FILE}")
    return data.decode(errors="replace") if data else None


def _store_findings(database: Database, run: GradedRun) -> None:
    findings = ((each.key, str(each.kind), each.words) for each in run.findings)
    database.insert_tuples("run_findings", 3, findings)
    rows = (
        (finding.key, shown["row"], shown["part"], shown["note"])
        for finding in run.findings
        for shown in finding.evidence
    )
    database.insert_tuples("finding_rows", 4, rows)


def _store_evidence(database: Database, run: GradedRun, checksums: dict[str, Checksum]) -> None:
    names: dict[int | None, list[str]] = {}
    files = []
    for path, checksum in checksums.items():
        *folders, name = path.split("/")
        row = int(folders[1]) if folders else None
        names.setdefault(row, []).append(name)
        files.append((path, row, *checksum))
    database.insert_tuples("evidence_files", 4, files)
    edges = (
        (number, ordinal, f"{ROWS_FOLDER}/{number}/{name}")
        for number, row in run.rows.items()
        for ordinal, part in enumerate(row.ledger.parts)
        for name in _files_behind(part, names[number])
    )
    database.insert_tuples("part_evidence_files", 3, edges)


def _files_behind(part: Part, names: list[str]) -> Iterator[str]:
    patterns = (STATEMENT_FILE, *_READS.get(part.family, ("*",)))
    if "prose" in part.evidence:
        patterns += ("mentions.json",)
    return (name for name in names if any(fnmatchcase(name, each) for each in patterns))
