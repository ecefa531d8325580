"""A run as SARIF 2.1.0, for code scanning and editors."""

import json
import re
from hashlib import sha256
from importlib.metadata import version
from urllib.parse import quote

from pytest_ledger.checks.check import all_checks
from pytest_ledger.checks.manual import manuals
from pytest_ledger.grading.run import GradedRun
from pytest_ledger.hooks import installed_hooks
from pytest_ledger.ledger import Grade
from pytest_ledger.report.edits import edits_as_written
from pytest_ledger.report.faults import Fault, grouped, ranked, weight
from pytest_ledger.report.places import Place, first_line, place_of
from pytest_ledger.report.repository import from_root, place_in_repository, sentences, sized_notes
from pytest_ledger.text import Json

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def sarif(run: GradedRun) -> str:
    accepted = [
        Fault(row, group)
        for row in run.rows.values()
        for group in grouped(part for part in row.ledger.parts if part.id in row.accepted)
    ]
    faults = [*ranked(run), *sized_notes(run), *accepted]
    families = sorted({fault.part.family for fault in faults})
    known = manuals(all_checks(installed_hooks()))
    invocation = {
        "executionSuccessful": not run.checked_nothing,
        "toolExecutionNotifications": [
            *({"level": "error", "message": _message(problem)} for problem in run.problems),
            *({"level": "note", "message": _message(note)} for note in run.baseline or ()),
            *({"level": "warning", **_finding(each)} for each in ranked(run, Grade.UNRESOLVED)),
        ],
    }
    driver = {
        "name": "pytest-ledger",
        "version": version("pytest-ledger"),
        "rules": [_rule(each, known.get(each, f"The check {each}.")) for each in families],
    }
    content = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [_result(fault) for fault in faults],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [content]}, indent=2) + "\n"


def _rule(family: str, manual: str) -> Json:
    summary = manual.partition("\n")[0]
    return {
        "id": family,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": manual},
    }


def _result(fault: Fault) -> Json:
    row, part = fault.row, fault.part
    identity = json.dumps([row.line.unique_id or row.line.name or row.number, part.id])
    result = {
        "ruleId": part.family,
        "level": "error" if part.grade is Grade.QUERY_DEFECT else "note",
        **_finding(fault),
        "partialFingerprints": {"ledgerPart/v1": sha256(identity.encode()).hexdigest()},
        "properties": {"statement": row.line.name, "part": part.id},
    }
    if weight(part) >= 0:
        result["rank"] = round(100 * weight(part), 1)
    if part.id in row.accepted:
        reason = {"justification": reason} if (reason := row.accepted[part.id]) else {}
        result["suppressions"] = [{"kind": "external", **reason}]
    fix = row.fix if part.evidence.get("fixed") is True and first_line(row) else None
    if fix and row.line.file and (edits := edits_as_written(row, fix)):
        change = {
            "artifactLocation": _artifact(from_root(row.line.file)),
            "replacements": [
                {"deletedRegion": _region(place_of(row, (a, b))), "insertedContent": {"text": new}}
                for a, b, new in edits
            ],
        }
        description = {"text": "The mended statement, which was run and checked again."}
        result["fixes"] = [{"description": description, "artifactChanges": [change]}]
    return result


def _finding(fault: Fault) -> Json:
    at = place_in_repository(fault)
    location = {"artifactLocation": _artifact(at.file), "region": _region(at)}
    return {
        "message": _message(" ".join(sentences(fault))),
        "locations": [{"physicalLocation": location}],
    }


def _message(text: str) -> Json:
    """In a message, square brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}


def _artifact(file: str) -> Json:
    return {"uri": quote(file, errors="surrogateescape")}


def _region(at: Place) -> Json:
    ends = {"startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column}
    return {"startLine": at.line or 1} | {name: n for name, n in ends.items() if n is not None}
