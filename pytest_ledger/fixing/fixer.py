"""Sizing a row's defects, mending them together, and checking the mended statement again."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs
from pluggy import HookRelay

from pytest_ledger.checks.answers.expected import EXPECTED
from pytest_ledger.checks.gather import GatheredRow, Gatherer
from pytest_ledger.checks.grades import apply_rules
from pytest_ledger.checks.names import number_repeats
from pytest_ledger.checks.what_if import what_if
from pytest_ledger.evidence.base import render
from pytest_ledger.evidence.fix import FIX_FILE, Fix, Mending
from pytest_ledger.evidence.proof import Size
from pytest_ledger.evidence.row import read_row
from pytest_ledger.ledger import Grade, Part
from pytest_ledger.probes.context import Context, or_unresolved
from pytest_ledger.sql.editing import Editor
from pytest_ledger.statements import Statement
from pytest_ledger.text import Edit, edited

_CAUSE_REPEATS = ("join", "join_key")
MAX_CHECKS = 8  # of mended statements, for one row


@dataclass
class _Version:
    """A statement that has been checked: the author's, or one on the way to its fix."""

    text: str
    context: Context | None
    parts: list[Part]
    as_expected: bool | None  # whether it returns the value that its row expects, if there is one
    mended: list[Part] = field(default_factory=list)  # the defects whose edits led here

    def graded(self, grade: Grade) -> list[Part]:
        return [part for part in self.parts if part.grade is grade]

    @property
    def defects(self) -> list[Part]:
        return self.graded(Grade.QUERY_DEFECT)


class Fixer:
    """Call it under the scheduler."""

    def __init__(self, gatherer: Gatherer, hooks: HookRelay) -> None:
        self._gatherer, self._hooks = gatherer, hooks

    def files(self, given: Statement, expected: float | None, row: GatheredRow) -> dict[str, bytes]:
        """`fix.json` and `fix.sql`, as far as there is anything to put in them."""
        original = self._graded(given.sql, row)
        if not original.defects:
            return {}
        _mend_fan_outs(original)
        fix = Fix(parts={part.id: _sized(part, original) for part in original.defects})
        if best := or_unresolved(lambda: self._mend(given, expected, original), lambda why: None):
            fix.statement = best.text
            for part in _gone(original, best):
                fix.parts[part.id].fixed = True
            if best.as_expected and original.as_expected is False:
                fix.parts[EXPECTED] = Mending(fixed=True)
        fix.parts = {name: each for name, each in fix.parts.items() if each != Mending()}
        files = {Fix.FILE: render(fix)} if fix.parts else {}
        return files | ({FIX_FILE: fix.statement.encode(errors="replace")} if fix.statement else {})

    def _mend(
        self, given: Statement, expected: float | None, original: _Version
    ) -> _Version | None:
        """Mend round after round, since one defect may hide another.

        Where mends fail together, each is tried alone.
        """
        best, seen = None, {original.text}

        def search(version: _Version) -> bool:
            nonlocal best
            if _gone(original, version) and not _new(original, version):
                best = version
            mendable = [part for part in version.defects if len(part.mends) == 1]
            for parts in (mendable, *([part] for part in mendable)):
                edits, applied = _together(version, parts)
                text = edited(version.text, edits)
                if text in seen or len(seen) > MAX_CHECKS:
                    continue
                seen.add(text)
                statement = replace(given, sql=text, ai_statement=None)
                row = self._gatherer.gather(statement, expected, mended_from=version.context)
                after = self._graded(text, row)
                after.mended = [*version.mended, *applied]
                if _runs_alike(original, after) and _gone(version, after):
                    _mend_fan_outs(after)
                    if search(after):
                        return True
            return best is version

        search(original)
        return best

    def _graded(self, text: str, row: GatheredRow) -> _Version:
        parts = apply_rules(read_row(row.files), self._hooks)
        number_repeats(parts)
        return _Version(text, row.context, parts, row.comparison.get("statement_match"))


def _mend_fan_outs(version: _Version) -> None:
    """They come last: mending a join or a filter changes which rows repeat."""
    fan_outs = [part for part in version.defects if part.family == "fan_out"]
    waits = any(len(p.mends) == 1 or p.family in _CAUSE_REPEATS for p in version.defects)
    if fan_outs and not waits and version.context:
        from pytest_ledger.fixing.fan_outs import fan_out_mends

        found = fan_out_mends(version.context)
        for part in fan_outs:
            part.mends = found.get(tuple(part.evidence.get("spans", [()])[0]), [])


def _sized(part: Part, version: _Version) -> Mending:
    context, mending = version.context, Mending()
    texts = or_unresolved(lambda: [edited(version.text, m) for m in part.mends], lambda why: [])
    if len(texts) > 1 and "alternatives" not in part.evidence:
        mending.alternatives = texts
    if context and texts and "size" not in part.evidence:
        size = _size(context, texts[0])
        mending.size = size and structs.replace(size, mended=part.mended or size.mended)
    return mending


def _size(context: Context, sql: str) -> Size | None:
    return or_unresolved(lambda: what_if(context, sql), lambda why: None)


def _together(version: _Version, parts: Sequence[Part]) -> tuple[list[Edit], list[Part]]:
    """The edits of the parts that do not clash. The others wait for the next round."""
    edits: list[Edit] = []
    applied = []
    for part in parts:
        own = [edit for edit in part.mends[0] if edit not in edits]
        try:
            edited(version.text, [*edits, *own])
        except ValueError:
            continue
        edits += own
        applied.append(part)
    if version.context:
        editor = Editor(version.context.statement)
        edits = or_unresolved(lambda: [*editor.with_order_by(edits)], lambda why: edits)
    return sorted(edits, key=lambda edit: edit[:2]), applied


def _runs_alike(original: _Version, version: _Version) -> bool:
    """Whether it passed the guard, ran, and has the columns that the original has.

    An engine names a column that has no alias after its expression, which a mend may change.
    """
    old, new = original.context, version.context
    if new is None or new.result is None:
        return False
    if old is None or old.result is None:
        return True
    named = {name.lower() for name in old.statement.result_blocks[0].outputs}
    before, after = old.result.columns, new.result.columns
    return len(before) == len(after) and all(
        was.lower() == now.lower() or was.lower() not in named
        for was, now in zip(before, after, strict=True)
    )


def _gone(before: _Version, after: _Version) -> list[Part]:
    """The defects that the later version is shown not to have. Unresolved is not gone."""
    was_open, now_open = (
        Counter(part.family for part in each.graded(Grade.UNRESOLVED)) for each in (before, after)
    )
    was, now = _names(before.defects), _names(after.defects)
    return [
        part
        for part in before.defects
        if now_open[part.family] <= was_open[part.family]
        and (not now[_name(part)] or (part in after.mended and now[_name(part)] < was[_name(part)]))
    ]


def _new(before: _Version, after: _Version) -> bool:
    misses_now = bool(before.as_expected and not after.as_expected)
    return misses_now or bool(_names(after.defects) - _names(before.defects))


def _names(parts: Iterable[Part]) -> Counter[str]:
    return Counter(map(_name, parts))


def _name(part: Part) -> str:
    return re.sub(r"#\d+$", "", part.id)
