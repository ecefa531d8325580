"""Why a query gave no result. Nothing here holds SQL or an engine's words."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Literal

Rule = Literal["read_only", "recon", "unparseable", "resource_limit"]
FailureKind = Literal[
    "column_not_found",
    "table_not_found",
    "syntax",
    "invalid",
    "permission",
    "auth",
    "network",
    "dsn",
    "timeout",
    "byte_limit",
    "query_limit",
    "other",
]


class Cause(StrEnum):
    """What is wrong with a statement that the engine rejects through the statement's own fault."""

    UNKNOWN_FUNCTION = "an unknown function"
    NO_SUCH_CALL = "an unknown function, or one given the wrong arguments"
    UNKNOWN_TYPE = "an unknown type or collation"
    AMBIGUOUS_NAME = "an ambiguous column or table name"
    UNGROUPED_COLUMN = "a column that is neither grouped nor aggregated"
    MISUSED_AGGREGATE = "a misused aggregate or window function"
    FAILED_CAST = "a cast that fails"
    COLUMN_COUNT = "the wrong number of columns in a UNION or subquery"
    TYPE_MISMATCH = "values or arguments that do not fit their operator or function"
    SEVERAL_ROWS = "a subquery that returns several rows where one is expected"
    NOT_SELECTED = "an ORDER BY or GROUP BY term that is not in the select list"
    DIVISION_BY_ZERO = "a division by zero"
    OUT_OF_RANGE = "a number too large for its type"


Diagnosis = FailureKind | Cause  # a cause is of the kind `invalid`
# The kinds that count against the statement.
OWN_FAULTS = ("column_not_found", "table_not_found", "syntax", "invalid")

REASONS: dict[FailureKind, str] = {
    "column_not_found": "the warehouse has no column by a name that the query uses",
    "table_not_found": "the warehouse has no table by a name that the query uses",
    "syntax": "the warehouse found a syntax error",
    "invalid": "the warehouse rejected the query as invalid",
    "permission": "the warehouse denied access",
    "auth": "the warehouse rejected the user name or password",
    "network": "the warehouse does not answer",
    "dsn": "the URL is not valid, or names an unknown database or option",
    "timeout": "the time limit was reached",
    "byte_limit": "the limit on bytes read was reached",
    "query_limit": "the limit on queries was reached",
    "other": "the warehouse reported an error",
}

_SQLSTATES: dict[str, Diagnosis] = {
    "42703": "column_not_found",
    "42S22": "column_not_found",
    "42P01": "table_not_found",
    "42S02": "table_not_found",
    "42601": "syntax",
    "42501": "permission",
    "25006": "permission",
    "57014": "timeout",
    "HYT00": "timeout",
    "28": "auth",
    "08": "network",
    "42883": Cause.UNKNOWN_FUNCTION,
    **dict.fromkeys(("42702", "42712", "42P09"), Cause.AMBIGUOUS_NAME),
    "42803": Cause.UNGROUPED_COLUMN,
    **dict.fromkeys(("42903", "42607", "42P20"), Cause.MISUSED_AGGREGATE),
    **dict.fromkeys(("22P02", "22007", "22008", "22018", "42846"), Cause.FAILED_CAST),
    **dict.fromkeys(("42802", "42823", "42826"), Cause.COLUMN_COUNT),
    **dict.fromkeys(("42804", "42725", "42605", "42K09", "42825"), Cause.TYPE_MISMATCH),
    "21000": Cause.SEVERAL_ROWS,
    "42805": Cause.NOT_SELECTED,
    "22012": Cause.DIVISION_BY_ZERO,
    "22003": Cause.OUT_OF_RANGE,
}


class Refused(Exception):
    """The guard did not let a query through."""

    def __init__(self, rule: Rule, detail: str) -> None:
        super().__init__(rule, detail)
        self.rule = rule
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class QueryFailed(Exception):
    """A query was sent and did not finish."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        super().__init__(diagnosis)
        self.diagnosis = diagnosis
        self.kind: FailureKind = "invalid" if isinstance(diagnosis, Cause) else diagnosis
        self.cause = diagnosis.value if isinstance(diagnosis, Cause) else None
        because = f": it has {self.cause}" if self.cause else ""
        self.detail = f"{REASONS[self.kind].capitalize()}{because}."

    def __str__(self) -> str:
        return self.detail


def by_sqlstate(state: str | None) -> Diagnosis:
    state = state or ""
    return _SQLSTATES.get(state) or _SQLSTATES.get(state[:2], "other")


def by_message(message: str, starts: Mapping[str, Diagnosis]) -> Diagnosis | None:
    """By the first pattern that matches how the message starts; its end may quote any value."""
    return next((found for start, found in starts.items() if re.match(start, message)), None)
