"""A check from end to end: statements in, a graded run directory out."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from pluggy import HookRelay
from pydantic_core import from_json, to_json

from pytest_ledger.checks.check import all_checks
from pytest_ledger.checks.gather import GatheredRow, Gatherer
from pytest_ledger.checks.walk import Walker
from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.base import render
from pytest_ledger.evidence.fit import QuestionFit
from pytest_ledger.evidence.outcome import Outcome
from pytest_ledger.evidence.row import read_row
from pytest_ledger.evidence.run import LINES_FILE, ROWS_FOLDER, RowLine
from pytest_ledger.evidence.staging import staging
from pytest_ledger.fixing.fixer import Fixer
from pytest_ledger.grading.outputs import write_run
from pytest_ledger.grading.row import GradedRow, grade_directory
from pytest_ledger.grading.run import GradedRun, grade_run
from pytest_ledger.grading.status import record_statuses
from pytest_ledger.hooks import installed_hooks
from pytest_ledger.models.reading import StoredColumns, model_for
from pytest_ledger.options import DEFAULT_RUN_DIR
from pytest_ledger.probes.scheduler import Scheduler
from pytest_ledger.probes.tasks import current_job
from pytest_ledger.semantic.dbt.manifest import find_manifest
from pytest_ledger.settings import Settings
from pytest_ledger.sql.positions import require_plain_parser
from pytest_ledger.statements import Statement, read_statements
from pytest_ledger.statements.params import filled
from pytest_ledger.text import SURROGATE, Json
from pytest_ledger.warehouse import open_warehouse
from pytest_ledger.warehouse.versions import version_of

if TYPE_CHECKING:
    from pytest_ledger.judge import Judge
    from pytest_ledger.report.replies import Reply

T = TypeVar("T")
Progress = Callable[[int, int], None]
_IS_GRADED = re.compile(
    r".*\.json|(.*join-.*|cardinality\..*)\.csv"
)  # no result, which may be large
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
        require_plain_parser()
        self.settings = settings
        self.hooks = hooks or installed_hooks()
        self.warehouse = open_warehouse(
            settings.db,
            time_limit=settings.time_limit,
            jobs=settings.jobs,
            max_bytes=settings.max_bytes,
            connect_args=settings.connect_args,
        )
        self._judge: Judge | None = None
        self._model_read: Hashable = None
        self.notices: list[str] = []
        try:
            self.warehouse.look_for(())
            self._read_model()
            if settings.judge:
                from pytest_ledger.judge import Judge

                self._judge = Judge(settings.judge)
        except BaseException:
            self.warehouse.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.warehouse.close()
        if self._judge:
            self._judge.close()

    def read(self, paths: Sequence[str | Path]) -> list[Statement]:
        """The statements in files, folders, sheets or a dbt project. It may add `notices`."""
        statements = read_statements(
            list(map(Path, paths)),
            dialect=self.warehouse.dialect,
            options=self.settings.sheets,
            dbt=self.settings.dbt,
            in_warehouse=StoredColumns(self.warehouse).of,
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
        jobs = self._jobs(statements)
        scheduler = self._scheduler()
        with staging(run_dir) as stage:

            def write(job: _Job, row: GatheredRow) -> bytes:
                stage.write_row(job.statement.row, row.files)
                graded = (name for name in row.files if _IS_GRADED.fullmatch(name))
                kept[job.statement.row] = {name: row.files[name] for name in graded}
                return to_json(job.line | row.comparison) + b"\n"

            written, kept = [], dict[int, dict[str, bytes]]()
            for line in self._gather(jobs, scheduler, write):
                written.append(line)
                if progress:
                    progress(len(written), len(jobs))
            stage.commit(b"".join(written))
            run = grade_run(run_dir, with_claims=with_claims, hooks=self.hooks, in_memory=kept)
            record_statuses(run)
            write_run(run, run.rows.values())
        if scheduler.connection_lost:
            raise LedgerError(
                f"The connection to {self.warehouse.label} was lost, so the parts that were "
                f"still to be checked are unresolved in {run_dir}."
            )
        return run

    def check_sql(
        self,
        sql: str,
        question: str | None = None,
        fit: str | None = None,
        *,
        run_dir: str | Path | None = None,
    ) -> Reply:
        """Check one statement against the data as it is now.

        A warehouse that cannot be reached is an `unresolved` reply, and the next call tries again.
        No file is written, unless `run_dir` names a run to add the statement to.
        """
        from pytest_ledger.report.replies import Reply

        if fit not in (None, "plausible", "doubtful"):
            raise ValueError(f"fit is {fit!r}; use plausible or doubtful.")
        try:
            return Reply.of(self.check_row(Statement(1, sql, question, fit=fit), run_dir))
        except LedgerError as error:
            return Reply.unchecked(str(error))

    def check_row(self, statement: Statement, run_dir: str | Path | None = None) -> GradedRow:
        """As `check_sql`, with every part. It raises LedgerError if it cannot check."""
        if not isinstance(statement.sql, str):
            raise TypeError(f"Pass the statement's text, not a {type(statement.sql).__name__}.")
        statement = replace(statement, sql=statement.sql.removeprefix("\ufeff"))
        with self.up_to_date():
            jobs = self._jobs([statement])
            (row,) = self._gather(jobs, self._scheduler(), lambda _, row: row)
        line = jobs[0].line | row.comparison
        if run_dir:
            with staging(Path(run_dir), replacing=False) as stage:
                stage.append(row.files, lambda number: to_json(line | {"row": number}) + b"\n")
        known = RowLine.parse(from_json(to_json(line)))
        return grade_directory(statement.row, row.files, known, read_row(row.files), self.hooks)

    @contextmanager
    def up_to_date(self, sql: str = "") -> Iterator[None]:
        """Catch up with changed tables and a changed model, and hold no file's lock afterwards."""
        try:
            changed = self.warehouse.refresh() | self.warehouse.look_for([sql])
            if changed or self._model_read is None or self._model_read != self._model_version():
                self._read_model()
            yield
        finally:
            if self.warehouse.locks_a_file:
                self.warehouse.release()

    def plan(self, statements: Sequence[Statement]) -> Iterator[tuple[Statement, list[str]]]:
        """Each statement with the queries it would add to a check. None is sent."""
        jobs = self._jobs(statements, judged=False)
        scheduler = Scheduler(self.warehouse, dry_run=True)
        return self._gather(jobs, scheduler, lambda job, _: (job.statement, current_job().queries))

    def _scheduler(self) -> Scheduler:
        return Scheduler(self.warehouse, max_queries=self.settings.max_queries)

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
            fixes = {}
            if not (self.settings.no_fix or scheduler.dry_run or current_job().stopped_by):
                fixes = Fixer(gatherer, self.hooks).files(given, job.line.get("expected"), row)
            if limit := current_job().stopped_by:  # a fix that was half checked is not offered
                outcome = Outcome.parse(from_json(row.files[Outcome.FILE]))
                outcome.stopped_by = limit
                fixes = {Outcome.FILE: render(outcome)}
            row.files |= fixes
            if fit := job.fit or self._judged(job, row, scheduler):
                row.files[QuestionFit.FILE] = render(fit)
            return finish(job, row)

        with nullcontext() if scheduler.dry_run else self.warehouse.snapshot():
            yield from scheduler.run(work, jobs)

    def _look_for(self, statements: Sequence[Statement]) -> None:
        """Where the catalog is read table by table, a model that is made from it grows with it."""
        texts = (f"{each.sql} {each.ai_statement or ''}" for each in statements)
        if self.warehouse.look_for(texts) and not self.settings.model:
            self._read_model()

    def _read_model(self) -> None:
        version, self._model_read = self._model_version(), None  # until it has been read
        path = Path(self.settings.model) if self.settings.model else None
        self.model, notices = model_for(path, self.warehouse)
        self.notices += [each for each in notices if each not in self.notices]
        self._model_read = version

    def _model_version(self) -> Hashable:
        """Changes when the model's file does. None for a tree of files, which is always read."""
        if not self.settings.model:
            return ()
        path = find_manifest(Path(self.settings.model)) or Path(self.settings.model)
        return None if path.is_dir() else version_of(path)

    def _judged(self, job: _Job, row: GatheredRow, scheduler: Scheduler) -> QuestionFit | None:
        if self._judge and job.statement.question and row.context and not scheduler.dry_run:
            return self._judge.fit(job.statement.question, row.context.statement)
        return None

    def _jobs(self, statements: Sequence[Statement], *, judged: bool = True) -> list[_Job]:
        ready = [filled(each, self.settings.params, self.warehouse.dialect) for each in statements]
        lines = zip(ready, self._lines(ready), strict=True)
        return [_Job(each, line, self._fit(each) if judged else None) for each, line in lines]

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
