"""`ledger model suggest`: turn a run's findings into changes to the model file."""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from pytest_ledger.cli.check_options import check_options
from pytest_ledger.cli.output import tell, write_out
from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.joins import JoinProbes
from pytest_ledger.evidence.row import read_statement
from pytest_ledger.evidence.run import require_run
from pytest_ledger.files import locked
from pytest_ledger.grading.run import GradedRun, grade_run
from pytest_ledger.ledger import Kind
from pytest_ledger.semantic.dbt.manifest import find_manifest
from pytest_ledger.semantic.fragments import known_dialect
from pytest_ledger.semantic.suggesting import ModelFile, RunRow, Standing, Suggestion, suggest
from pytest_ledger.semantic.suggesting.dbt_tests import DbtTests, with_joins_as_gaps
from pytest_ledger.text import how_many, printable, some_of


def suggest_changes(args: argparse.Namespace) -> None:
    require_run(args.run_dir)
    with locked(args.run_dir):
        run = grade_run(args.run_dir)
        rows, dialect = _rows(run), _dialect(run)
    if manifest := find_manifest(args.model):
        _suggest_tests(rows, manifest, args)
        return
    with locked(args.model.resolve().parent) if args.write else nullcontext():
        file = ModelFile(args.model, dialect)
        found = suggest(rows, file)
        changes = [each for each in found if each.standing is Standing.CHANGE]
        additions = [change.addition for change in changes]
        data = file.mended(additions) if changes else None
        if data and args.write:
            file.replace(data)
    if data:
        # patch and git apply pass over the lines before a diff.
        preamble = "".join(f"# {_line(change)}\n" for change in changes)
        write_out(preamble.encode(errors="replace") + file.patch(additions))
    tell(*run.problems)
    _list_the_rest(found, file)
    tell(_outcome(len(changes), args), prefix="")


def _suggest_tests(rows: list[RunRow], manifest: Path, args: argparse.Namespace) -> None:
    from pytest_ledger.checker import Checker
    from pytest_ledger.settings import Settings

    if args.write:
        raise LedgerError("--write does not edit a dbt project; paste the printed tests into it.")
    options = check_options(args) | {"model": str(manifest)}
    with Checker(Settings.from_options(options)) as checker:
        project = DbtTests(manifest, checker.model, checker.warehouse.dialect)
    found = suggest(list(map(with_joins_as_gaps, rows)), project)
    changes = [s for s in found if s.standing is Standing.CHANGE and project.has_test_for(s)]
    write_out(project.text([change.addition for change in changes]).encode())
    _list_the_rest(found, project)
    outcome = "Merge these tests into the project's YAML files." if changes else "No test to add."
    tell(outcome, prefix="")


def _list_the_rest(found: Sequence[Suggestion], file: ModelFile | DbtTests) -> None:
    for heading, standing in (
        ("For you to decide, and not applied:", Standing.DECISION),
        ("Nothing can be proposed for:", Standing.UNSUPPORTED),
    ):
        lines = []
        for each in found:
            if each.standing is standing:
                lines.append(f"  {_line(each)}")
                lines += (f"    {line}" for line in file.preview(each.addition))
        if lines:
            tell(heading, *lines, "", prefix="")


def _rows(run: GradedRun) -> list[RunRow]:
    examples = {n for finding in run.findings if finding.kind is Kind.EXAMPLE for n in finding.rows}
    rows = []
    for number, row in run.rows.items():
        if number in examples:
            line = row.line
            sql = read_statement(row.directory) or line.statement or ""
            gives_expected = line.expected is None or line.statement_match
            rows.append(RunRow(number, row.ledger, (line.question or "", sql), gives_expected))
        else:
            rows.append(RunRow(number, row.ledger))
    return rows


def _dialect(run: GradedRun) -> str | None:
    """That of the run's warehouse, in which the model's own SQL is written."""
    for row in run.rows.values():
        joins = JoinProbes.read(row.directory)
        if isinstance(joins, JoinProbes) and joins.dialect:
            return known_dialect(str(joins.dialect))
    return None


def _line(suggestion: Suggestion) -> str:
    numbers = [str(number) for number in suggestion.rows]
    rows = f"row {numbers[0]}" if len(numbers) == 1 else f"rows {some_of(numbers, shown=50)}"
    return printable(f"{suggestion.text} ({rows})")


def _outcome(changes: int, args: argparse.Namespace) -> str:
    if not changes:
        return f"No change to propose for {args.model}."
    if args.write:
        return f"Made {how_many(changes, 'change')} to {args.model}. Check again to confirm them."
    return f"{how_many(changes, 'change')} proposed for {args.model}. Add --write to apply."
