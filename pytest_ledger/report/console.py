"""Printing for a command. Colour and progress cost an import, so a pipe gets neither."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_ledger.grading.run import GradedRun
from pytest_ledger.ledger import Grade
from pytest_ledger.report.styled import plain
from pytest_ledger.report.summary import summary_lines


def print_run(
    run: GradedRun,
    *,
    verbose: bool = False,
    fail_on: Grade = Grade.QUERY_DEFECT,
    with_gaps: bool = False,
) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    lines = summary_lines(run, verbose=verbose, fail_on=fail_on, with_gaps=with_gaps, width=width)
    if os.environ.get("NO_COLOR") or not (sys.stdout.isatty() or os.environ.get("FORCE_COLOR")):
        print(plain(lines))
        return
    from rich.console import Console
    from rich.text import Text

    Console(soft_wrap=True).print(Text("\n").join(Text.assemble(*line) for line in lines))


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None] | None]:
    """Something to call with how many are done and how many there are. It leaves no trace."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (doing, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
