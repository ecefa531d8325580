"""A model's compiled SQL, beside the Jinja source that it came from."""

from pytest_ledger.semantic.dbt.manifest import Node, compiled_sql, setting_of
from pytest_ledger.semantic.dbt.template import Alignment, Stretch
from pytest_ledger.text import Edit, edited


class Compiled:
    """An `Alignment` that allows for the ephemeral models which dbt put into the SQL."""

    def __init__(self, node: Node) -> None:
        self.sql, self.source = compiled_sql(node) or "", clean(node.get("raw_code") or "")
        low, high = _inlined(node, self.sql)
        alignment, shift = Alignment(self.source, edited(self.sql, [(low, high, "")])), high - low
        self.kept: list[Stretch] = []
        for run, at, length in alignment.kept:
            ahead = max(0, min(length, low - run))
            self.kept += [(run, at, ahead)] * (ahead > 0)
            self.kept += [(run + ahead + shift, at + ahead, length - ahead)] * (ahead < length)
        self.full_refresh = sorted(
            Edit(start + shift * (start >= low), end + shift * (end >= low), new)
            for start, end, new in alignment.full_refresh or ()
        )
        # Whether an incremental model's filter is still there after those edits.
        self.is_filtered = setting_of(node, "materialized") == "incremental" and (
            alignment.full_refresh is None
            or str(node.get("relation_name")) in edited(self.sql, self.full_refresh)
        )


def clean(code: object) -> str:
    """Source from a manifest, as it is read from its file."""
    return str(code).removeprefix("\ufeff").replace("\r\n", "\n").strip()


def _inlined(node: Node, sql: str) -> tuple[int, int]:
    """The span of what dbt put in for the ephemeral models that this one reads."""
    ctes = ", ".join(str(cte.get("sql")) for cte in node.get("extra_ctes") or [])
    if not ctes or (start := sql.find(ctes)) < 0:
        return 0, 0
    end = start + len(ctes)
    if sql.startswith(", ", end):  # it had a WITH of its own
        return start, end + 2
    return max(0, sql.lower().rfind("with", 0, start)), end + 1
