"""`statement-prepare.json`: every aggregate of every scope, measured."""

from pytest_ledger.gathering.probes.fan_out import measure_fan_out
from pytest_ledger.gathering.probes.inquiry import Inquiry, Json
from pytest_ledger.gathering.probes.misuse import find_misuse
from pytest_ledger.sql.aggregates import Aggregate, aggregates_in


def gather_aggregates(inquiry: Inquiry) -> Json:
    found = [each for block in inquiry.reading.blocks for each in aggregates_in(block)]
    entries = [_entry(inquiry, each, f"aggregate-{n}") for n, each in enumerate(found, start=1)]
    findings = [finding for entry in entries for finding in entry["findings"]]
    return {
        "sql": inquiry.reading.text,
        "aggregates": entries,
        "findings": findings,
        "unchecked": None,
    }


def _entry(inquiry: Inquiry, aggregate: Aggregate, stem: str) -> Json:
    entry: Json = {
        "aggregate": aggregate.label,
        "scope": aggregate.block.name,
        "joins": [],
        "findings": [],
    }
    nodes = [aggregate.node]
    fan_out = measure_fan_out(inquiry, aggregate, f"{stem}.fan_out")
    undetermined = fan_out.status == "undetermined"
    entry |= {
        "status": fan_out.status,
        "reason": fan_out.note if undetermined else None,
        "result_affected": None if undetermined else fan_out.status == "multiplied",
        "fan_out": inquiry.proof(nodes, fan_out.probes, note=fan_out.note, fix=fan_out.fix),
    }
    if size := fan_out.size:
        entry["size"] = size
        entry["joins"] = [f"{size['table']} (1) <- {many} (N)" for many in size["through"]]
        entry["findings"].append({"risk": "fan_trap", "reason": fan_out.note})
    misuse = find_misuse(inquiry, aggregate, stem)
    entry["aggregation"] = inquiry.proof(nodes, misuse.probes, fix=misuse.fix)
    if misuse.risk:
        entry["findings"].append({"risk": misuse.risk, "reason": misuse.reason})
    if misuse.unchecked:
        entry["aggregation_unchecked"] = misuse.unchecked
    return entry
