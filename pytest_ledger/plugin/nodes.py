"""A run and its rows are collectors, and each part is an item. They hold no grading logic."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pluggy
import pytest

from pytest_ledger.grading.added import CRASHED
from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import Grade, Part
from pytest_ledger.plugin.keywords import Keywords, row_keyword
from pytest_ledger.plugin.runs import Run, item_name
from pytest_ledger.text import printable


class RunDirectory(pytest.Collector):
    def __init__(self, *, run: Run, selection: Keywords, **node: Any) -> None:
        # No name: `-k` matches names, and `-k runs` must not select all of `sample_runs/`.
        super().__init__(name="", path=run.directory, nodeid=run.nodeid, **node)
        self.run = run
        self.selection = selection
        self.marks = {grade: getattr(pytest.mark, grade).mark for grade in Grade}

    def __repr__(self) -> str:
        return f"<RunDirectory {self.run.nodeid}>"

    @cached_property
    def project_hooks(self) -> pluggy.HookRelay:
        """A run may lie anywhere, yet the project's conftest applies to its parts."""
        if self.config.args:
            return self.session.gethookproxy(self.config.rootpath)
        return self.config.hook

    def collect(self) -> Iterator["RowCollector"]:
        pasted = {number for number, _ in self.run.pasted}
        for row in self.run.graded.rows.values():
            if (not pasted or row.number in pasted) and self.selection.may_select(row):
                yield RowCollector.from_parent(self, row=row)


class RowCollector(pytest.Collector):
    parent: RunDirectory

    def __init__(self, *, row: GradedRow, parent: RunDirectory, **node: Any) -> None:
        nodeid = parent.run.row_nodeid(row.number)
        super().__init__(row_keyword(row.number), parent, path=row.directory, nodeid=nodeid, **node)
        self.row = row
        self.extra_keyword_matches.update(filter(None, parent.selection.of_row(row)))

    @property
    def ihook(self) -> pluggy.HookRelay:
        return self.parent.project_hooks

    def collect(self) -> Iterator["PartItem"]:
        pasted = {name for number, name in self.parent.run.pasted if number == self.row.number}
        for part in self.row.ledger.parts:
            name = item_name(part.id)
            if not pasted or not pasted.isdisjoint((None, name, part.id)):
                yield PartItem.from_parent(self, name=name, part=part)


class PartItem(pytest.Item):
    parent: RowCollector

    def __init__(self, *, part: Part, **node: Any) -> None:
        super().__init__(**node)
        self.part = part
        run = self.parent.parent
        self.own_markers.append(run.marks[part.grade])
        if part.id != self.name:
            self.extra_keyword_matches.add(part.id)
        if stand_in := run.selection.stand_ins.get(part.id):
            self.extra_keyword_matches.add(stand_in)

    @property
    def row(self) -> GradedRow:
        return self.parent.row

    @property
    def ihook(self) -> pluggy.HookRelay:
        return self.parent.parent.project_hooks

    @property
    def crash(self) -> Exception | None:
        return self.row.crash if self.part.id == CRASHED else None

    def runtest(self) -> None:
        """The part is graded already, and its report will say how. Only a bug raises."""
        if self.crash:
            raise self.crash

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{row_title(self.row)} {self.name}"


def row_title(row: GradedRow) -> str:
    """People know a dbt model by its name alone."""
    return printable(row.line.name or "") if row.line.unique_id else f"row {row.number}"
