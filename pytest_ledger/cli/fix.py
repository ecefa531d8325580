"""`ledger fix`: check some statements, and print or apply the fixes that were verified."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pytest_ledger.baseline import baseline_from
from pytest_ledger.checker import Checker
from pytest_ledger.cli.check_options import (
    add_options,
    add_paths,
    add_run_dir,
    check_options,
    fill_in,
)
from pytest_ledger.cli.output import tell, write_out
from pytest_ledger.errors import LedgerError
from pytest_ledger.fixing.sources import file_edits, source_edits
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Grade, Part
from pytest_ledger.options import CHECK_OPTIONS
from pytest_ledger.patching import EditedFile
from pytest_ledger.report.console import progress_bar
from pytest_ledger.report.faults import faults
from pytest_ledger.report.paragraph import block
from pytest_ledger.report.places import listing
from pytest_ledger.report.row_files import statement_of
from pytest_ledger.report.styled import plain
from pytest_ledger.report.wording import label
from pytest_ledger.settings import Settings
from pytest_ledger.statements import Statement
from pytest_ledger.text import Edit, how_many

Patches = dict[EditedFile, dict[int, list[Edit]]]  # the edits for each row


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger fix queries/ --db shop.duckdb | git apply"
    add_paths(parser)
    parser.add_argument(
        "--write", action="store_true", help="edit the .sql files, rather than print a patch"
    )
    add_options(
        parser, [*(name for name in CHECK_OPTIONS if name != "no-fix"), "fail-on", "baseline"]
    )
    add_run_dir(parser, "where the evidence goes")


def run(args: argparse.Namespace) -> int:
    fill_in(args)
    baseline = baseline_from(args.baseline, False)
    with Checker(Settings.from_options(check_options(args), args.paths)) as checker:
        statements = checker.read(args.paths)
        files = _as_they_are(statements)
        tell(*checker.notices, prefix="note: ")
        with progress_bar("Checking") as progress:
            graded = checker.check(statements, args.run_dir, progress=progress)
    graded = baseline.applied_to(graded) if baseline else graded
    patches: Patches = {}
    for row in graded.rows.values():
        try:
            if maker := _mended_above(row, graded, patches):
                patches[maker][row.number] = []
            elif row.fix:
                file, edits = _edits(row, row.fix, files)
                patches.setdefault(file, {})[row.number] = edits
        except LedgerError as why:
            tell(f"The fix for {label(row)} was left out, because {why}.", prefix="")
    done = [n for file, rows in patches.items() if _put(file, rows, args.write) for n in rows]
    mended = {number: _accepting_fixed(graded.rows[number]) for number in done}
    after = replace(graded, rows=graded.rows | mended)
    left = [fault for row in after.rows.values() for fault in faults(row)]
    for fault in left:
        print(plain(block(fault)), end="\n\n", file=sys.stderr)
    tell(*graded.problems, prefix="")
    count = sum(bool(f.part.evidence.get("fixed")) for n in done for f in faults(graded.rows[n]))
    verb = "Mended" if args.write else "The patch mends"
    outcome = f"{verb} {how_many(count, 'defect')}" if count else "There is no fix to apply"
    by_hand = f", and {how_many(len(left), 'defect')} must be mended by hand" if left else ""
    tell(f"{outcome}{by_hand}.", prefix="")
    return 0 if after.passes(Grade(args.fail_on or Grade.QUERY_DEFECT)) else 1


def _as_they_are(statements: Sequence[Statement]) -> dict[str, EditedFile]:
    """Kept before the check, so that an edit made while it runs is never overwritten."""
    names = {each.file for each in statements if each.file and each.column and not each.unreadable}
    paths = {name: Path(name).resolve() for name in names if Path(name).is_file()}
    files = {path: EditedFile(Path(name)) for name, path in paths.items()}
    return {name: files[path] for name, path in paths.items() if name.lower().endswith(".sql")}


def _mended_above(row: GradedRow, run: GradedRun, patches: Patches) -> EditedFile | None:
    """The script, if the row's defects are those of a table that it made earlier and mends."""
    fixed, written = _fixed(row), row.line.written
    if not fixed or not written or any(listing(row).spans(part) for part in fixed):
        return None
    for file, numbers in patches.items():
        above = (run.rows[n] for n in numbers if run.rows[n].line.file == row.line.file)
        if {part.id for part in fixed} <= {part.id for each in above for part in _fixed(each)}:
            return file
    return None


def _fixed(row: GradedRow) -> list[Part]:
    return [part for part in row.ledger.parts if part.evidence.get("fixed")]


def _edits(row: GradedRow, fix: str, files: dict[str, EditedFile]) -> tuple[EditedFile, list[Edit]]:
    line, sql = row.line, statement_of(row)
    if any(part.id in row.accepted for part in _fixed(row)):
        raise LedgerError("the baseline accepts the statement as it is")
    if line.file not in files or not line.line or not line.column:
        raise LedgerError(f"only .sql files are edited; it is in {row.directory / 'fix.sql'}")
    file, own = files[line.file], line.written.text if line.written else sql
    return file, file_edits(file, line.line, line.column, own, source_edits(sql, fix, line.written))


def _put(file: EditedFile, rows: dict[int, list[Edit]], write: bool) -> bool:
    edits = sorted({edit for own in rows.values() for edit in own})
    try:
        if write:
            file.replace(file.with_edits(edits))
        else:
            write_out(file.diff(edits))
    except LedgerError as error:
        tell(str(error))
        return False
    return True


def _accepting_fixed(row: GradedRow) -> GradedRow:
    fixed = (part.id for part in _fixed(row))
    return replace(row, accepted={**row.accepted, **dict.fromkeys(fixed)})
