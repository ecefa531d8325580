"""The part of a run that may leave it: the statements, and what the grader reads.

Results, value probes, unknown files and engines' error text stay behind. What is left grades the
same as the run.
"""

from pathlib import Path
from typing import Any, get_args, get_type_hints

from pydantic_core import from_json, to_json

from pytest_ledger.evidence.base import ABSENT, WITHHELD, Document, Unusable, not_json, read_bytes
from pytest_ledger.evidence.fix import FIX_FILE, Fix
from pytest_ledger.evidence.mentions import Mentions
from pytest_ledger.evidence.outcome import Outcome
from pytest_ledger.evidence.row import STATEMENT_FILE, RowEvidence, read_row
from pytest_ledger.evidence.run import LINES_FILE, ROWS_FOLDER, RowLine, read_run
from pytest_ledger.evidence.values import Judge

# A document that is added to RowEvidence is archived from then on. So is a probe that it reads.
DOCUMENTS: list[type[Document]] = [
    *(
        option
        for hint in get_type_hints(RowEvidence).values()
        for option in (hint, *get_args(hint))
        if isinstance(option, type) and issubclass(option, Document)
    ),
    Mentions,
    Fix,
]


def portable_run(directory: Path) -> dict[str, bytes]:
    """The files by their path in the run. One with nothing to withhold keeps its bytes."""
    index = read_run(directory)
    files = {LINES_FILE: _lines(index.lines)} if index.lines else {}
    for number, row in index.directories.items():
        for name, data in sorted(_row_files(row).items()):
            files[f"{ROWS_FOLDER}/{number}/{name}"] = data
    return files


def _lines(lines: dict[int, RowLine]) -> bytes:
    """Only the fields we know, and of the result only a number."""
    kept = []
    for number, line in sorted(lines.items()):
        withheld = {"row"} if isinstance(line.actual, int | float | None) else {"row", "actual"}
        fields = {key: value for key, value in line.as_json().items() if key not in withheld}
        kept.append({"row": number} | fields)
    return b"".join(to_json(line) + b"\n" for line in kept)


def _row_files(row: Path) -> dict[str, bytes]:
    files = {document.FILE: _document(document, row) for document in DOCUMENTS}
    for name, counts in read_row(row).probes.items():
        files[name] = counts if isinstance(counts, Unusable) else read_bytes(row, name)
    for name in (STATEMENT_FILE, FIX_FILE):
        statement = read_bytes(row, name)
        if isinstance(statement, bytes) and not (row / name).is_symlink():
            files[name] = statement  # never through a link, which may lead to any file
    present = {
        name: data
        for name, data in files.items()
        if not (isinstance(data, Unusable) and data.problem == ABSENT)
    }
    # An unusable file may hold anything, so only why it is unusable is kept. An empty row needs
    # one file to exist at all.
    return {
        name: WITHHELD + data.problem.encode() if isinstance(data, Unusable) else data
        for name, data in (present or {Outcome.FILE: files[Outcome.FILE]}).items()
    }


def _document(kind: type[Document], row: Path) -> bytes | Unusable:
    document = kind.read(row)
    data = document if isinstance(document, Unusable) else read_bytes(row, kind.FILE)
    if isinstance(data, Unusable):
        return data
    try:
        content = from_json(data)
    except ValueError as error:  # under an unknown key, which reading passes over
        return Unusable(kind.FILE, not_json(error))
    kept = {key: value for key, value in content.items() if key not in ("error", "detail")}
    if isinstance(document, Outcome):
        kept = _outcome(content, document)
    elif isinstance(document, Judge):
        kept["literals"] = _without_sensitive_values(content["literals"], document)
    return data if kept == content else to_json(kept, indent=2) + b"\n"


def _outcome(content: dict[str, Any], outcome: Outcome) -> dict[str, Any]:
    """A refusal's `detail` is the guard's own sentence. A failure's may be the engine's."""
    allowed = outcome.as_json().keys() - (() if outcome.status == "refused" else {"detail"})
    return {
        key: value
        for key, value in content.items()
        if key in allowed or value is None or (key == "exit" and isinstance(value, int))
    }


def _without_sensitive_values(literals: list[dict[str, Any]], judge: Judge) -> list[dict[str, Any]]:
    sensitive = judge.sensitive_columns
    return [
        literal | {key: None for key in ("observed", "near_miss") if literal.get(key)}
        if f"{literal.get('table')}.{literal['column']}".lower() in sensitive
        else literal
        for literal in literals
    ]
