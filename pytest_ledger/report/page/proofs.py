"""The queries that prove a part, and the counts they gave. No value of a column gets through."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from pytest_ledger.evidence.joins import Join, JoinProbes
from pytest_ledger.ledger import Part
from pytest_ledger.report.row_files import own_text

_RESULTS = re.compile(r"(?i)(ai-)?statement|actual")  # the stems that hold a statement's own rows
_COUNTS = re.compile(r"(\w+(?:,\w+)*)\r?\n(\d{1,20}(?:,\d{1,20})*)\s*", re.ASCII)
_VALUE_COLUMN = "v"


class Proof(TypedDict):
    sql: str | None
    counts: list[tuple[str, str]]


class Proofs:
    """One row's probes, each read once."""

    def __init__(self, directory: Path, plan: JoinProbes, joins: dict[str, Join]) -> None:
        self._directory, self._plan, self._joins = directory, plan, joins
        self._read: dict[str, Proof] = {}

    def of(self, part: Part) -> list[Proof]:
        stems = part.evidence.get("probes")
        queries = (
            {stem: None for stem in stems if isinstance(stem, str)}
            if isinstance(stems, list)
            else dict(self._planned(part))
        )
        proofs = [
            self._proof(stem, sql) for stem, sql in queries.items() if not _RESULTS.fullmatch(stem)
        ]
        return [proof for proof in proofs if proof["sql"] or proof["counts"]]

    def _planned(self, part: Part) -> Iterator[tuple[str, str | None]]:
        """Other writers name no probes, and keep a join's queries in its plan."""
        if (join := self._joins.get(part.id.partition(":")[2])) is None:
            return
        if part.family in ("join", "join_key"):
            for index, overlap in enumerate(join.probes.overlap):
                yield join.overlap_file(index).removesuffix(".csv"), overlap.sql
        elif part.family == "cardinality":
            for column in join.probes.cardinality:
                yield f"cardinality.{column}", self._plan.cardinality.get(column)
        elif part.family == "dropped_rows" and join.dropped_rows_probe:
            yield join.dropped_rows_file().removesuffix(".csv"), join.dropped_rows_probe.sql

    def _proof(self, stem: str, planned: str | None) -> Proof:
        if stem not in self._read:
            sql = own_text(self._directory, f"{stem}.sql") or planned
            counts = _counts(own_text(self._directory, f"{stem}.csv") or "")
            self._read[stem] = {"sql": sql and sql.strip(), "counts": counts}
        return self._read[stem]


def _counts(result: str) -> list[tuple[str, str]]:
    """Nothing, unless the result is a header and one line of whole numbers that are not values."""
    if not (found := _COUNTS.fullmatch(result)):
        return []
    titles, cells = found[1].lower().split(","), found[2].split(",")
    if _VALUE_COLUMN in titles or len(titles) != len(cells):
        return []
    pairs = zip(titles, cells, strict=True)
    return [(title.replace("_", " "), f"{int(cell):,}") for title, cell in pairs]
