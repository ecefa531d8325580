"""`statement-prepare.json`: every aggregate of every scope, measured."""

from collections.abc import Callable

from pytest_ledger.checks.aggregates.fan_out import measure_fan_out
from pytest_ledger.checks.aggregates.misuse import Misuse, find_misuse
from pytest_ledger.evidence import aggregates as saved
from pytest_ledger.probes.context import Context
from pytest_ledger.sql.aggregates import Aggregate, aggregates_in


def measure_aggregates(
    context: Context, repeats_of: Callable[[Aggregate], bool] | None = None
) -> saved.Prepare:
    """With `repeats_of`, only the aggregates that it picks are measured, and only for fan-out."""
    found = [each for block in context.statement.blocks for each in aggregates_in(block)]
    numbered = enumerate(filter(repeats_of, found), start=1)
    entries = context.each(lambda pair: _entry(context, *pair, whole=not repeats_of), numbered)
    findings = [finding for entry in entries for finding in entry.findings]
    return saved.Prepare(sql=context.statement.text, aggregates=entries, findings=findings)


def _entry(context: Context, number: int, aggregate: Aggregate, *, whole: bool) -> saved.Aggregate:
    stem, nodes = f"aggregate-{number}", [aggregate.node]
    fan_out = measure_fan_out(context, aggregate, f"{stem}.fan_out")
    misuse = find_misuse(context, aggregate, stem) if whole else Misuse()
    undetermined = fan_out.status == "undetermined"
    entry = saved.Aggregate(
        aggregate=aggregate.label,
        scope=aggregate.block.name,
        status=fan_out.status,
        reason=fan_out.note if undetermined else None,
        result_affected=None if undetermined else fan_out.status == "multiplied",
        fan_out=context.proof(nodes, fan_out.probes, fan_out.note, fan_out.fix),
        size=fan_out.size,
        aggregation=context.proof(nodes, misuse.probes, fix=misuse.fix),
        aggregation_unchecked=misuse.unchecked,
    )
    if entry.aggregation:
        entry.aggregation.declared = misuse.declared
    if size := fan_out.size:
        entry.joins = [f"{size.table} (1) <- {many} (N)" for many in size.through]
        entry.findings.append(saved.Risk(risk="fan_trap", reason=fan_out.note))
    if misuse.risk:
        entry.findings.append(saved.Risk(risk=misuse.risk, reason=misuse.reason))
    return entry
