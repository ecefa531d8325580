"""One row directory, read once."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pytest_ledger.evidence import probes
from pytest_ledger.evidence.aggregates import Prepare
from pytest_ledger.evidence.base import ABSENT, Files, Unusable, read_bytes
from pytest_ledger.evidence.claims import Claims
from pytest_ledger.evidence.fit import QuestionFit
from pytest_ledger.evidence.joins import JoinProbes, cardinality_file
from pytest_ledger.evidence.outcome import Outcome
from pytest_ledger.evidence.probes import Counts
from pytest_ledger.evidence.receipt import Receipt
from pytest_ledger.evidence.traps import Traps
from pytest_ledger.evidence.values import Judge

STATEMENT_FILE = "statement.sql"


@dataclass(slots=True)
class RowEvidence:
    """Everything the rules may look at."""

    outcome: Outcome | Unusable
    fit: QuestionFit | Unusable
    prepare: Prepare | Unusable
    receipt: Receipt | Unusable
    joins: JoinProbes | Unusable
    judge: Judge | Unusable
    traps: Traps | Unusable | None  # None from a writer that measures none
    claims: Claims | Unusable | None  # None when absent, or not asked for
    probes: dict[str, Counts]  # by file name: those planned, and overlaps that answered unplanned
    files: Files  # for those that are read only once a part has fallen short

    @property
    def ran(self) -> bool:
        return isinstance(self.outcome, Outcome) and self.outcome.status == "ok"


def read_row(path: Files, *, with_claims: bool = False) -> RowEvidence:
    path = str(path) if isinstance(path, Path) else path  # once, and not for every file
    joins = JoinProbes.read(path)
    if isinstance(joins, JoinProbes) and joins.unreadable:
        joins = Unusable(joins.FILE, f"says the statement is unreadable ({joins.unreadable})")
    judge = Judge.read(path)
    if isinstance(judge, Judge) and judge.unreadable:
        judge = Unusable(judge.FILE, f"says the statement is unreadable ({judge.unreadable})")
    outcome = Outcome.read(path)
    traps = None if isinstance(outcome, Outcome) and not outcome.traps else Traps.read(path)
    if isinstance(traps, Traps) and traps.unreadable:
        traps = Unusable(traps.FILE, f"says the statement is unreadable ({traps.unreadable})")
    claims = Claims.read(path) if with_claims else None
    if isinstance(claims, Unusable) and claims.problem == ABSENT:
        claims = None
    return RowEvidence(
        outcome=outcome,
        fit=QuestionFit.read(path),
        prepare=Prepare.read(path),
        receipt=_read_receipt(path),
        joins=joins,
        judge=judge,
        traps=traps,
        claims=claims,
        probes=_read_probes(path, joins) if isinstance(joins, JoinProbes) and joins.joins else {},
        files=path,
    )


def read_statement(directory: Files) -> str | None:
    """The row's SQL, to show to a person. No grade depends on it."""
    data = read_bytes(directory, STATEMENT_FILE)
    return None if isinstance(data, Unusable) else data.decode(errors="replace")


def _read_receipt(directory: Files) -> Receipt | Unusable:
    receipt = Receipt.read(directory)
    if isinstance(receipt, Unusable) or receipt.tables.items or receipt.columns.items:
        return receipt
    if reason := receipt.tables.undetermined or receipt.columns.undetermined:
        return Unusable(receipt.FILE, f"says the statement is unreadable ({reason})")
    return receipt


def _read_probes(directory: Files, joins: JoinProbes) -> dict[str, Counts]:
    results: dict[str, Counts] = {}
    for join in joins.joins:
        for index in count():
            name = join.overlap_file(index)
            result = probes.read_counts(directory, name, probes.OVERLAP)
            answered = not isinstance(result, Unusable)
            if index >= len(join.probes.overlap) and not answered:
                break
            results[name] = result
        for name in map(cardinality_file, join.probes.cardinality):
            results[name] = probes.read_counts(directory, name, probes.CARDINALITY)
        if join.dropped_rows_probe:
            name = join.dropped_rows_file()
            results[name] = probes.read_counts(directory, name, probes.DROPPED_ROWS)
    return results
