"""Why a query gave no result. Nothing here holds SQL or an engine's words."""

from typing import Literal

Rule = Literal["read_only", "recon", "unparseable", "resource_limit"]
Kind = Literal[
    "column_not_found",
    "table_not_found",
    "syntax",
    "permission",
    "auth",
    "network",
    "dsn",
    "timeout",
    "other",
]

REASONS: dict[Kind, str] = {
    "column_not_found": "the warehouse has no column by a name that the query uses",
    "table_not_found": "the warehouse has no table by a name that the query uses",
    "syntax": "the warehouse found a syntax error",
    "permission": "the warehouse denied access",
    "auth": "the warehouse rejected the user name or password",
    "network": "the warehouse does not answer",
    "dsn": "the URL is not valid, or names an unknown database or option",
    "timeout": "the time limit was reached",
    "other": "the warehouse reported an error",
}

_SQLSTATES: dict[str, Kind] = {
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

    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self.kind = kind
        self.detail = f"{REASONS[kind].capitalize()}."

    def __str__(self) -> str:
        return self.detail


def kind_of_sqlstate(state: str | None) -> Kind:
    state = state or ""
    return _SQLSTATES.get(state) or _SQLSTATES.get(state[:2], "other")
