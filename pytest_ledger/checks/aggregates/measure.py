"""`statement-prepare.json`: every aggregate of every scope, measured."""

from collections.abc import Callable, Sequence

from msgspec import structs

from pytest_ledger.checks.aggregates.counted_once import counted_once
from pytest_ledger.checks.aggregates.fan_out import FanOut, measure_fan_out
from pytest_ledger.checks.aggregates.misuse import Misuse, find_misuse
from pytest_ledger.checks.what_if import what_if
from pytest_ledger.evidence import aggregates as saved
from pytest_ledger.evidence.proof import Size
from pytest_ledger.probes.context import Context, or_unresolved
from pytest_ledger.sql.aggregates import Aggregate, aggregates_in
from pytest_ledger.sql.grain import Repeated

_UNCHANGED = "The answer is the same today when each row is counted once."
_DIVIDED_OUT = "The statement divides the repeats out again."


def measure_aggregates(
    context: Context, repeats_of: Callable[[Aggregate], bool] | None = None
) -> saved.Prepare:
    """With `repeats_of`, only the aggregates that it picks are measured, and only for fan-out."""

    def measure(numbered: tuple[int, Aggregate]) -> tuple[FanOut, Misuse]:
        stem, aggregate = f"aggregate-{numbered[0]}", numbered[1]
        fan_out = measure_fan_out(context, aggregate, f"{stem}.fan_out")
        return fan_out, Misuse() if repeats_of else find_misuse(context, aggregate, stem)

    found = [each for block in context.statement.blocks for each in aggregates_in(block)]
    found = list(filter(repeats_of, found))
    measured = context.each(measure, enumerate(found, start=1))
    _weigh(context, [fan_out for fan_out, _ in measured])
    entries = [_entry(context, one, *pair) for one, pair in zip(found, measured, strict=True)]
    findings = [finding for entry in entries for finding in entry.findings]
    return saved.Prepare(sql=context.statement.text, aggregates=entries, findings=findings)


def _weigh(context: Context, fan_outs: Sequence[FanOut]) -> None:
    """Size each fan-out by its true answer. One that does not change the answer is a note."""
    found = [(each, each.repeated) for each in fan_outs if each.repeated]
    accused = [repeated for each, repeated in found if each.status == "multiplied"]
    cancel_out = len(accused) > 1 and _is_harmless(context, accused)  # as in a ratio

    def weigh(pair: tuple[FanOut, Repeated]) -> None:
        fan_out, repeated = pair
        is_accused, excuse = fan_out.status == "multiplied", None
        effect = False if cancel_out and is_accused else _effect(context, [repeated])
        if effect is False:
            excuse = _UNCHANGED if cancel_out or _is_harmless(context, [repeated]) else None
        elif repeated.may_be_divided_out and _effect(context, [repeated], undivided=True) is False:
            excuse = _DIVIDED_OUT
        elif isinstance(effect, Size) and fan_out.repeats:
            mended = f"when each {fan_out.repeats.table} row is counted once"
            fan_out.size = structs.replace(effect, mended=mended)
        if excuse and fan_out.status != "noted":
            fan_out.status, fan_out.note = "noted", f"{fan_out.note} {excuse}"

    context.each(weigh, found)
    if mendable := [repeated for each, repeated in found if each.status == "multiplied"]:
        context.fan_outs.append((context, mendable))


def _is_harmless(context: Context, repeated: Sequence[Repeated]) -> bool:
    counts = {
        (r.aggregate.block, r.aggregate.label): r for each in repeated for r in each.with_counts
    }
    counts |= {(each.aggregate.block, each.aggregate.label): each for each in repeated}
    return _effect(context, list(counts.values())) is False


def _effect(context: Context, repeated: Sequence[Repeated], undivided: bool = False) -> Size | bool:
    """What counting each row once does to the answer: False for nothing, True if not known."""
    ordered = context.statement.root_order is not None

    def measure() -> Size | bool:
        size = what_if(
            context, counted_once(context, repeated, undivided=undivided), ordered=ordered
        )
        return size or not (all(context.steady.values()) and all(r.exact for r in repeated))

    return or_unresolved(measure, lambda why: True)


def _entry(
    context: Context, aggregate: Aggregate, fan_out: FanOut, misuse: Misuse
) -> saved.Aggregate:
    nodes, undetermined = [aggregate.node], fan_out.status == "undetermined"
    repeats = context.proof(nodes, fan_out.probes, fan_out.note, fan_out.fix)
    repeats.size = fan_out.size
    suits = context.proof(nodes, misuse.probes, fix=misuse.fix)
    suits.declared, suits.size, suits.mended = misuse.declared, misuse.size, misuse.mended
    suits.mends = [] if aggregate.block.view else misuse.mends
    entry = saved.Aggregate(
        aggregate=aggregate.label,
        scope=aggregate.block.name,
        status=fan_out.status,
        reason=fan_out.note if undetermined else None,
        result_affected=None if undetermined else fan_out.status == "multiplied",
        fan_out=repeats,
        size=fan_out.repeats,
        aggregation=suits,
        aggregation_unchecked=misuse.unchecked,
    )
    if (size := fan_out.repeats) and fan_out.status == "multiplied":
        entry.joins = [f"{size.table} (1) <- {many} (N)" for many in size.through]
        entry.findings.append(saved.Risk(risk="fan_trap", reason=fan_out.note))
    if misuse.risk:
        entry.findings.append(saved.Risk(risk=misuse.risk, reason=misuse.reason))
    return entry
