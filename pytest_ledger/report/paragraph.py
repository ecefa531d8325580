"""One fault as a compiler would show it: what is wrong, where, by how much, and the fix."""

from collections.abc import Iterator
from pathlib import PurePath
from textwrap import wrap

from pytest_ledger.grading.row import GradedRow
from pytest_ledger.ledger import Grade, Part
from pytest_ledger.report.edits import alternatives, fix_diff, rewritten
from pytest_ledger.report.excerpt import FRAME, Frame
from pytest_ledger.report.faults import Fault, size_in_words
from pytest_ledger.report.places import listing, place
from pytest_ledger.report.styled import Line, plain
from pytest_ledger.report.wording import advice, path_in_words
from pytest_ledger.text import printable, shortened

GRADES = {
    Grade.QUERY_DEFECT: ("defect", "bold red"),
    Grade.UNRESOLVED: ("not checked", "bold yellow"),
    Grade.MODEL_GAP: ("model gap", "bold blue"),
    Grade.NOTED: ("note", "bold cyan"),
    Grade.CONFIRMED: ("confirmed", "bold green"),
}
MAX_TEXT_LENGTH = 600
MAX_ALTERNATIVES = 3
WIDTH_OF_A_LOG = 120


def paragraph(row: GradedRow, part: Part) -> str:
    """The note comes first, because pytest's short summary shows only the first line."""
    return plain(block(Fault(row, (part,)), titled=False))


def block(
    fault: Fault, *, width: int | None = None, titled: bool = True, with_fix: bool = True
) -> list[Line]:
    """Sentences are wrapped only for a screen of known `width`, so that a log can be searched.

    A row has one fix for all its defects. Without `with_fix`, it is referred to and not repeated.
    """
    row, part = fault.row, fault.part
    source = listing(row, fault.parts)
    sql, first = source.text, source.first_line or 1
    frame = Frame(first, len(str(first + sql.count("\n") + 1)), width or WIDTH_OF_A_LOG)
    word, style = GRADES[part.grade]
    title = [(f"{word}[{printable(part.family)}]", style), (": ", "bold")] if titled else []
    lines = sentence(title, part.note, width, "bold", indent=frame.gutter + 3)
    lines.append([(f"{'':>{frame.gutter}}--> ", FRAME), (printable(_where(row, part)), "")])
    if sql.strip():
        marked = [span for each in fault.parts for span in source.spans(each)]
        causes = [span for span in source.causes(part) if span not in marked]
        lines += [frame.bar(), *frame.underlined(sql, marked, causes, style), frame.bar()]
    for label, text, changes in _remarks(fault, frame, with_fix):
        margin = [(f"{'':>{frame.gutter}} = ", FRAME), (f"{label}: ", "bold")]
        lines += [*sentence(margin, text, width), *changes]
    return lines


def sentence(
    margin: Line, text: str, width: int | None, style: str = "", indent: int | None = None
) -> list[Line]:
    """`text` after a margin, carried on under itself where the screen is too narrow."""
    text, used = printable(shortened(text, MAX_TEXT_LENGTH)), sum(len(each) for each, _ in margin)
    if width is None or width - used < 20 or used + len(text) <= width:
        return [[*margin, (text, style)]]
    first, *rest = wrap(
        text,
        width,
        initial_indent=" " * used,
        subsequent_indent=" " * (used if indent is None else indent),
        break_long_words=False,
        break_on_hyphens=False,
    ) or [""]
    return [[*margin, (first[used:], style)], *([(line, style)] for line in rest)]


def _where(row: GradedRow, part: Part) -> str:
    found, name = place(row, part), row.line.name
    said = name and not (found and name.startswith(PurePath(found.file).stem))
    which = f"row {row.number}, {name}" if said else f"row {row.number}"
    return f"{found} ({which})" if found else which


def _remarks(fault: Fault, frame: Frame, with_fix: bool) -> Iterator[tuple[str, str, list[Line]]]:
    row, part = fault.row, fault.part
    told = {
        "question": " ".join((row.line.question or "").split()),
        "size": size_in_words(part),
        "path": path_in_words(part),
        "help": advice(part),
    }
    yield from ((label, text, []) for label, text in told.items() if text)
    if changes := fix_diff(row, part, 0):
        if with_fix:
            yield "fix", "this change was run against your data", frame.diff(changes)
        else:
            yield "fix", "the change shown above for this statement mends this too", []
    for n, other in enumerate(alternatives(part)[:MAX_ALTERNATIVES]):
        yield "or" if n else "you may mean", "", frame.diff(rewritten(row, other, 0))
