"""A finding in plain words: what kind of gap it is, and what to add to the model."""

import json
import re
from typing import Any

from pytest_ledger.ledger import Finding, Kind

# What is missing, what that is, and what to do about it.
_KINDS = {
    Kind.RELATIONSHIP: (
        "Relationship",
        "A relationship says which columns join two tables. The model has none for this join.",
        "Declare it under relationships.",
    ),
    Kind.METRIC: (
        "Metric",
        "A metric is a calculation with an agreed name. The model has none that matches this one.",
        "If others should calculate it the same way, define it under metrics.",
    ),
    Kind.DESCRIPTION: (
        "List of values",
        "A column's list of values lets a mistyped filter be told from one that finds nothing "
        "today. This list is missing or out of date.",
        "List every value under the column's values.",
    ),
    Kind.FILTER: (
        "Default filter",
        "A default filter is a condition that every statement on a table should apply.",
        "Apply it in the statement, or remove it from the table's default_filters.",
    ),
    Kind.KEY: (
        "Key",
        "A key is the columns that tell a table's rows apart. The data does not bear this one out.",
        "Add the missing columns to the table's key, or remove the duplicate rows.",
    ),
    Kind.SCOPE: (
        "Table or column",
        "Statements may read only the tables and columns that the model lists.",
        "If statements should read it, list it under tables.",
    ),
    Kind.EXAMPLE: (
        "Example",
        "An example is a question with its right SQL, for an AI to learn from.",
        "Add the question and its statement under examples.",
    ),
}
_BARE = re.compile(r"[A-Za-z_][\w.]*")


def gap_content(finding: Finding) -> dict[str, Any]:
    title, meaning, advice = _KINDS[finding.kind]
    subject = finding.key.partition(":")[2]
    entries = (_entry(finding.kind, subject, each) for each in finding.evidence)
    return {
        "key": finding.key,
        "title": f"{title}: {subject}",
        "meaning": meaning,
        "advice": advice,
        "entries": list(dict.fromkeys(filter(None, entries))),
        "notes": list(dict.fromkeys(entry["note"] for entry in finding.evidence)),
        "rows": [str(number) for number in finding.rows],
        "words": finding.words,
    }


def _entry(kind: Kind, subject: str, evidence: dict[str, Any]) -> str | None:
    """Lines for the model file. A column's values are not among them: the page holds none."""
    match kind, evidence["ledger"]:
        case Kind.RELATIONSHIP, {"relationship": found}:
            fields = (f"{key}: {_yaml(found[key])}" for key in ("from", "to", "cardinality"))
            return f"relationships:\n  - {{{', '.join(fields)}}}"
        case Kind.METRIC, {"definition": str(sql)}:
            return f"metrics:\n  {_yaml(subject)}: {{sql: {_yaml(sql)}}}"
        case Kind.EXAMPLE, _ if evidence["statement"]:
            question, sql = _yaml(evidence["question"]), _yaml(evidence["statement"])
            return f"examples:\n  - question: {question}\n    sql: {sql}"
    return None


def _yaml(value: str | list[str]) -> str:
    if isinstance(value, str):
        return value if _BARE.fullmatch(value) else json.dumps(value, ensure_ascii=False)
    return _yaml(value[0]) if len(value) == 1 else f"[{', '.join(map(_yaml, value))}]"
