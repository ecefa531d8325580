"""`run.json`: what happened when the statement was run."""

from pytest_ledger.evidence.base import Document


class Outcome(Document):
    FILE = "run.json"

    status: str  # ok, refused, failed or not_run
    rule: str | None = None  # the guard's rule, when refused
    kind: str | None = None  # the kind of error, when failed
    cause: str | None = None  # in our own words, when the kind is invalid
    detail: str | None = None
    remediation: str | None = None
    names: list[str] | None = None  # the tables or columns that are out of scope
    tables: str | None = None  # `empty` if all that it reads are, and `none` if it reads none
    stopped_by: str | None = None  # `query_limit` or `byte_limit`, if a query went unsent for it
    traps: bool = False  # whether the row has a traps.json
