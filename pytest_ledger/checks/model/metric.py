"""The statement returns a number that the model does not define.

`metric:<output>` is confirmed when the output computes one of the model's metrics, whatever its
aliases, operand order, rounding or CTEs, and when every aggregate is a plain `COUNT(*)`. It is a
model gap when it matches no metric, or has a metric's name and another definition. It is unresolved
when the metric it matches belongs to tables that the statement does not read.

There is no such part for an output that does not aggregate, for a dbt model, or with no model.

    wrong: SELECT MAX(total) AS revenue FROM orders
    right: SELECT SUM(total) AS revenue FROM orders
"""

from pytest_ledger.checks.names import bare
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.evidence.aggregates import Prepare
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.receipt import ColumnItem, Receipt
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Kind, Part


def grade_metrics(row: RowEvidence) -> list[Part]:
    receipt = row.receipt
    if isinstance(receipt, Unusable):
        return []
    parts = []
    for output in receipt.columns.items:
        if output.kind != "output" or (output.status == "unmatched" and output.aggregate is False):
            continue
        grade, note = _grade(output, receipt, row.prepare)
        evidence = {"status": output.status, "name": output.name, "expression": output.expression}
        part = Part(f"metric:{output.column}", grade, note, evidence)
        if grade is Grade.MODEL_GAP:
            part.kind, part.subject = Kind.METRIC, output.column
            if output.definition:
                evidence["definition"] = output.definition
        parts.append(with_proof(part, output.proof))
    return parts


def _grade(output: ColumnItem, receipt: Receipt, prepare: Prepare | Unusable) -> tuple[Grade, str]:
    column = output.column
    if output.status == "matched":
        metric = f"the metric {output.name}" if output.name else "a metric"
        if output.source_tables and not _reads_any(receipt, output.source_tables):
            sources = ", ".join(output.source_tables)
            note = f"{column} matches {metric} by shape alone: the statement never reads {sources}."
            return Grade.UNRESOLVED, note
        return Grade.CONFIRMED, f"{column} matches {metric}."
    if output.status != "unmatched":
        return Grade.UNRESOLVED, f"Whether {column} matches a metric could not be told."
    if output.namesake:
        note = (
            f"{column} has the name of a metric, but the model defines that as {output.namesake}."
        )
        return Grade.MODEL_GAP, note
    if isinstance(prepare, Unusable) or prepare.unchecked:
        note = f"{column} matches no metric, but may be a bare count: the aggregates were not read."
        return Grade.UNRESOLVED, note
    if {"".join(each.aggregate.split()).lower() for each in prepare.aggregates} == {"count(*)"}:
        return Grade.CONFIRMED, f"{column} is a bare COUNT(*), which needs no metric."
    return Grade.MODEL_GAP, f"{column} matches no metric in the model."


def _reads_any(receipt: Receipt, tables: list[str]) -> bool:
    read = {bare(table.qname or table.ref) for table in receipt.tables.items}
    return not read.isdisjoint(map(bare, tables))
