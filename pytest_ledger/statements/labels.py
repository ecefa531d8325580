"""A .sql file cut into entries, each with the comments that label it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pytest_ledger.errors import LedgerError
from pytest_ledger.statements.boundaries import script_pieces
from pytest_ledger.statements.options import param_in

_LABEL = re.compile(r"(?im)^[-#/* \t\xa0]*+(question|fit|expected|param)[ \t\xa0]*:(.*)")
_CONTINUED = re.compile(r"--(?: {2,}|\t)(\S.*)")
_FIGURE = re.compile(r"(?i)fact:|[^a-z]*\d|[a-z]{1,3}[ $]*\d[^a-z]*$")
_FIT = re.compile(r"(?i)(plausible|doubtful)(?:\s*[-:,;.]\s*(.*))?")
_BLANK_LINE = re.compile(r"[ \t]*(?:\n[ \t]*(?:\n|\Z)|\Z)")
_QUERY = re.compile(r"(?i)(?:select|with)\b")


@dataclass(slots=True)
class Label:
    name: str
    text: str
    line: int


@dataclass(slots=True)
class Entry:
    start: int
    end: int
    line: int
    labels: dict[str, Label] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)

    @property
    def fit(self) -> tuple[str | None, str | None]:
        """The reading, and the reason for it."""
        found = _FIT.fullmatch(self.labels["fit"].text) if "fit" in self.labels else None
        return (found[1].lower(), found[2] or None) if found else (None, None)


class Script:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._entries: list[Entry] = []
        self._waiting: list[Label] = []  # read since the last code
        self._open = False  # whether the last statement still lacks its semicolon
        self._last_line = -1  # on which the last code or semicolon ended
        self._line, self._counted = 1, 0

    def entries(self, dialect: str) -> list[Entry]:
        for kind, start, end in script_pieces(self._path, self._text, dialect):
            if kind in ("code", "quoted"):
                self._code(start, end)
            elif kind == "comment":
                self._comment(start, end)
            elif self._open:
                self._attach()
                self._open, self._last_line = False, self._line_at(start)
        # A question with no statement below it is still to be written.
        if self._entries and (self._open or not self._holds_question()):
            self._attach()
        return self._entries

    def _code(self, start: int, end: int) -> None:
        code = self._text[start:end]
        if not (stripped := code.strip()):
            return
        start += len(code) - len(code.lstrip())
        if not self._open or self._starts_another(stripped):
            self._entries.append(Entry(start, start, self._line_at(start)))
        self._attach()
        self._entries[-1].end = start + len(stripped)
        self._open, self._last_line = True, self._line_at(self._entries[-1].end)

    def _starts_another(self, code: str) -> bool:
        """A second question above a query starts a statement, even with no semicolon before it."""
        return (
            "question" in self._entries[-1].labels
            and self._holds_question()
            and bool(_QUERY.match(code))
        )

    def _holds_question(self) -> bool:
        return any(label.name == "question" for label in self._waiting)

    def _comment(self, start: int, end: int) -> None:
        comment, line = self._text[start:end].removesuffix("*/"), self._line_at(start)
        if not self._open and _ends_a_statement(comment):
            # They belong to the statement that is commented out. A parameter is the file's.
            self._waiting = [label for label in self._waiting if label.name == "param"]
            return
        last = self._waiting[-1] if self._waiting else None
        if not _LABEL.match(comment) and (more := _CONTINUED.match(comment)):
            if last and last.name == "question" and last.line == line - 1:
                last.text, last.line = f"{last.text} {more[1].strip()}", line
            return
        for name, text in _LABEL.findall(comment):
            if self._is_meant(label := Label(name.lower(), text.strip(), line)):
                self._waiting.append(label)
        hangs_below = (
            line == self._last_line + 1
            and [label.name for label in self._waiting] == ["expected"]
            and _BLANK_LINE.match(self._text, end)
            and "expected" not in self._entries[-1].labels
        )
        if line == self._last_line or hangs_below:
            self._attach()

    def _is_meant(self, label: Label) -> bool:
        """Remarks such as "Expected: one row per day" and "Fit: least squares" are not."""
        if label.name == "param":
            return param_in(label.text) is not None
        if label.name == "fit":  # only below its question, so that it never judges another
            return self._holds_question() and bool(_FIT.fullmatch(label.text))
        return bool(label.text and (label.name == "question" or _FIGURE.match(label.text)))

    def _attach(self) -> None:
        entry = self._entries[-1]
        for label in self._waiting:
            if label.name == "param":
                entry.params.update(filter(None, [param_in(label.text)]))
            elif entry.labels.setdefault(label.name, label) is not label:
                raise LedgerError(
                    f"{self._path}:{label.line}: the statement on line {entry.line} has a second "
                    f"`{label.name}:`; put each above its statement, and end statements with ;"
                )
        self._waiting.clear()

    def _line_at(self, position: int) -> int:
        """Positions are asked for in order, so the file is counted once."""
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line


def _ends_a_statement(comment: str) -> bool:
    last_line = comment.rstrip().rpartition("\n")[2]
    return last_line.endswith(";") and not _LABEL.match(last_line)
