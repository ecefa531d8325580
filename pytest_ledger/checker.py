"""A check from end to end: statements in, a graded run directory out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from pluggy import HookRelay
from pydantic_core import to_json

from pytest_ledger.checks.check import all_checks
from pytest_ledger.checks.gather import GatheredRow, Gatherer, Json
from pytest_ledger.checks.walk import Walker
from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.base import render
from pytest_ledger.evidence.fit import QuestionFit
from pytest_ledger.evidence.run import LINES_FILE, ROWS_FOLDER
from pytest_ledger.evidence.staging import staging
from pytest_ledger.fixing.fixer import Fixer
from pytest_ledger.grading.outputs import write_run
from pytest_ledger.grading.run import GradedRun, grade_run
from pytest_ledger.grading.status import record_statuses
from pytest_ledger.hooks import installed_hooks
from pytest_ledger.models.reading import _Columns, model_for
from pytest_ledger.options import DEFAULT_RUN_DIR
from pytest_ledger.probes.scheduler import Scheduler
from pytest_ledger.probes.tasks import current_job
from pytest_ledger.settings import Settings
from pytest_ledger.statements import Statement, read_statements
from pytest_ledger.statements.params import filled
from pytest_ledger.text import SURROGATE
from pytest_ledger.warehouse import open_warehouse

T = TypeVar("T")
Progress = Callable[[int, int], None]
_RECORDED = (
    "expected",
    "words",
    "name",
    "file",
    "line",
    "column",
    "written",
    "unreadable",
    "unique_id",
)


@dataclass(frozen=True)
class _Job:
    statement: Statement
    line: Json  # of rows.jsonl, so far
    fit: Json | None = None


class Checker:
    """An open warehouse and its model. Use it in a `with` block."""

    def __init__(self, settings: Settings, hooks: HookRelay | None = None) -> None:
        self.settings = settings
        self.hooks = hooks or installed_hooks()
        self.warehouse = open_warehouse(
            settings.db,
            time_limit=settings.time_limit,
            max_bytes=settings.max_bytes,
            connect_args=settings.connect_args,
        )
        try:
            self.warehouse.look_for(())
            self.model, self.notices = model_for(
                Path(settings.model) if settings.model else None, self.warehouse
            )
        except BaseException:
            self.warehouse.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.warehouse.close()

    def read(self, paths: Sequence[str | Path]) -> list[Statement]:
        """The statements in files, folders, sheets or a dbt project. It may add `notices`."""
        statements = read_statements(
            list(map(Path, paths)),
            dialect=self.warehouse.dialect,
            options=self.settings.sheets,
            dbt=self.settings.dbt,
            in_warehouse=_Columns(self.warehouse).of,
            notices=self.notices,
            warehouse=self.warehouse,
        )
        self._look_for(statements)
        return statements

    def check(
        self,
        statements: Sequence[Statement],
        run_dir: str | Path = DEFAULT_RUN_DIR,
        *,
        with_claims: bool = False,
        progress: Progress | None = None,
    ) -> GradedRun:
        """Replace the run directory's evidence with these statements', and grade it."""
        run_dir = Path(run_dir)
        _refuse_own_output(statements, run_dir)
        statements = self._filled(statements)
        lines = self._lines(statements)
        jobs = [
            _Job(each, line, self._fit(each)) for each, line in zip(statements, lines, strict=True)
        ]
        scheduler = Scheduler(self.warehouse)
        with staging(run_dir) as stage:

            def write(job: _Job, row: GatheredRow) -> bytes:
                fit = {QuestionFit.FILE: render(job.fit)} if job.fit else {}
                stage.write_row(job.statement.row, row.files | fit)
                return to_json(job.line | row.comparison) + b"\n"

            written = []
            for line in self._gather(jobs, scheduler, write):
                written.append(line)
                if progress:
                    progress(len(written), len(jobs))
            stage.commit(b"".join(written))
            run = grade_run(run_dir, with_claims=with_claims, hooks=self.hooks)
            record_statuses(run)
            write_run(run, run.rows.values())
        if scheduler.connection_lost:
            raise LedgerError(
                f"The connection to {self.warehouse.label} was lost, so the parts that were "
                f"still to be checked are unresolved in {run_dir}."
            )
        return run

    def plan(self, statements: Sequence[Statement]) -> Iterator[tuple[Statement, list[str]]]:
        """Each statement with the queries it would add to a check. None is sent."""
        statements = self._filled(statements)
        jobs = [_Job(*pair) for pair in zip(statements, self._lines(statements), strict=True)]
        scheduler = Scheduler(self.warehouse, dry_run=True)
        return self._gather(jobs, scheduler, lambda job, _: (job.statement, current_job().queries))

    def _gather(
        self, jobs: Sequence[_Job], scheduler: Scheduler, finish: Callable[[_Job, GatheredRow], T]
    ) -> Iterator[T]:
        self._look_for([job.statement for job in jobs])
        walker = Walker(all_checks(self.hooks), self.settings.ignore_notes)
        gatherer = Gatherer(self.model, scheduler, self.settings.tolerance, walker)

        def work(job: _Job) -> T:
            within = job.line.get("expected_within", job.statement.expected_within)  # a fact's
            given = replace(job.statement, expected_within=within)
            row = gatherer.gather(given, job.line.get("expected"))
            if not (self.settings.no_fix or scheduler.dry_run):
                row.files |= Fixer(gatherer, self.hooks).files(job.statement, row)
            return finish(job, row)

        with nullcontext() if scheduler.dry_run else self.warehouse.snapshot():
            yield from scheduler.run(work, jobs)

    def _look_for(self, statements: Sequence[Statement]) -> None:
        """Where the catalog is read table by table, a model that is made from it grows with it."""
        texts = (f"{each.sql} {each.ai_statement or ''}" for each in statements)
        if self.warehouse.look_for(texts) and not self.settings.model:
            self.model, notices = model_for(None, self.warehouse)
            self.notices += [each for each in notices if each not in self.notices]

    def _filled(self, statements: Sequence[Statement]) -> list[Statement]:
        return [filled(each, self.settings.params, self.warehouse.dialect) for each in statements]

    def _lines(self, statements: Sequence[Statement]) -> list[Json]:
        citations = self._citations(statements)
        lines = []
        for each in statements:
            texts = (each.sql, each.question, each.ai_statement, each.words, each.fit_reason)
            if any(text and SURROGATE.search(text) for text in texts):
                raise LedgerError(
                    f"Row {each.row} holds half of a surrogate pair, which is not text."
                )
            line: Json = {"row": each.row, "question": each.question, "statement": each.sql}
            optional = {key: getattr(each, key) for key in _RECORDED}
            line |= {key: value for key, value in optional.items() if value is not None}
            line |= {"definition": True} if each.definition else {}
            lines.append(line | citations.get(each.row, {}))
        return lines

    def _citations(self, statements: Sequence[Statement]) -> dict[int, Json]:
        """The published fact behind each `fact:` expected value, by row."""
        citing = {each.row: each.expected for each in statements if isinstance(each.expected, str)}
        if not citing:
            return {}
        from pytest_ledger.store.facts import cite

        return cite(self.settings.facts, citing)

    def _fit(self, statement: Statement) -> Json | None:
        """Never assumed: a question that nobody has judged leaves the fit open."""
        question = (statement.question or "").strip()
        if not question:
            return {"fit": "no_question", "reason": None}
        if statement.fit in ("plausible", "doubtful"):
            return {"fit": statement.fit, "reason": statement.fit_reason}
        try:
            reading = self.hooks.pytest_ledger_judge_fit(question=question, statement=statement.sql)
        except Exception as error:
            raise LedgerError(
                f"pytest_ledger_judge_fit raised {error!r} on row {statement.row}."
            ) from error
        match reading:
            case None:
                return None
            case ("plausible" | "doubtful" as fit, str() | None as reason):
                return {"fit": fit, "reason": reason}
            case _:
                raise LedgerError(
                    "pytest_ledger_judge_fit must return ('plausible', reason), "
                    "('doubtful', reason) or None."
                )


def _refuse_own_output(statements: Sequence[Statement], run_dir: Path) -> None:
    run = run_dir.resolve()
    for file in {statement.file for statement in statements if statement.file}:
        path = Path(file).resolve()
        if path == run / LINES_FILE or path.is_relative_to(run / ROWS_FOLDER):
            raise LedgerError(
                f"{file} would be replaced by this check: name another run directory."
            )
