"""`filter-values.plan.json` and `.judge.json`: whether the values a statement names are real."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from sqlglot import exp

from pytest_ledger.checks.values.comparisons import Comparison, comparisons, text_of
from pytest_ledger.checks.values.search import LIST_CEILING
from pytest_ledger.checks.values.verdicts import ValueJudge, judge_label
from pytest_ledger.evidence.values import Judge, JudgedColumn, JudgedLiteral
from pytest_ledger.probes.context import Context
from pytest_ledger.sql.tables import Field

_BEST_FIRST = ("confirmed", "model_gap", "unresolved", "noted", "query_defect")


def measure_values(context: Context) -> Judge:
    # A value that is written twice is judged where most hangs on it.
    found = sorted(comparisons(context.statement), key=lambda c: (c.negated, not c.decides_rows))
    values: dict[tuple[str, ...], tuple[Comparison, list[ValueJudge], exp.Expr]] = {}
    columns: dict[str, ValueJudge] = {}
    for comparison in found:
        subject = comparison.key
        judges = [ValueJudge(context, comparison, lookup) for lookup in comparison.lookups]
        for literal in comparison.literals:
            values.setdefault((*subject, text_of(literal)), (comparison, judges, literal))
        for judge in judges if context.catalog.has_model and not comparison.is_pattern else ():
            if judge.lookup.plain and not context.roles.identifies(judge.field):
                columns.setdefault(str(judge.field), judge)
    numbered = groupby(enumerate(values.values(), start=1), key=lambda item: id(item[1][0]))
    judged = context.each(
        lambda own: [_literal(context, *value, f"lit-{n}") for n, value in own],
        [list(own) for _, own in numbered],
    )
    return Judge(
        literals=[literal for own in judged for literal in own],
        columns={key: _column(context, judge) for key, judge in columns.items()},
        dialect=context.catalog.engine,
    )


def _literal(
    context: Context, comparison: Comparison, judges: list[ValueJudge], literal: exp.Expr, stem: str
) -> JudgedLiteral:
    probes: list[str] = []
    if judges:  # under a UNION, one arm that holds the value is enough
        verdicts = [(judge.judge(literal, stem, probes), judge) for judge in judges]
        found, judge = min(verdicts, key=lambda pair: _BEST_FIRST.index(pair[0].verdict))
        about = _about(judge.field)
        if judge.search and found.verdict != "confirmed":
            about["observed"] = judge.search.observed
    else:
        found, subject = judge_label(context, comparison, text_of(literal)), comparison.subject
        column = subject.name if isinstance(subject, exp.Column) else "case"
        table = subject.text("table") or "statement"
        about = {"table": table, "column": column, "declared": "populated"}
    near = found.near if found.verdict == "query_defect" else None
    return JudgedLiteral(
        id=stem,
        literal=text_of(literal),
        op=comparison.op,
        verdict=found.verdict,
        tier=found.tier,
        near_miss=near,
        rows_with_value=found.rows,
        note=f"{found.note}. Did you mean '{near}'?" if near else found.note,
        proof=context.proof([literal], probes, fix=near and f"Write '{near}'."),
        **about,
    )


def _column(context: Context, judge: ValueJudge) -> JudgedColumn:
    entry = JudgedColumn(sensitive=judge.field.sensitive, distinct="not_run", **_about(judge.field))
    if judge.search:
        (stem, answer), entry.observed = judge.search.distinct, judge.search.observed
        status = "overflow" if entry.observed is None else "listed" if entry.observed else "empty"
        entry.distinct = status if answer.result else "failed"
        entry.observed_count = len(answer.result.rows) if answer.result else None
        entry.proof = context.proof([judge.comparison.subject], [stem])
    return entry


def _about(column: Field) -> dict[str, Any]:
    values = column.declared.values if column.declared else None
    declared = "absent" if values is None else "populated" if values else "empty"
    return {"table": column.table.name, "column": column.spelling, "declared": declared}


def plan_of(judge: Judge, context: Context) -> dict[str, Any]:
    """`filter-values.plan.json`, which the spec asks for and no grade reads."""

    def sql(stem: str | None) -> str | None:
        return (context.answers[stem].sql or None) if stem in context.answers else None

    literals = [
        each.model_dump(include={"id", "table", "column", "literal", "op"})
        | {"choice_field": each.declared}
        | {"probes": {kind: sql(f"{each.id}.{kind}") for kind in ("exists", "exists_folded")}}
        for each in judge.literals
    ]
    columns = {
        key: each.model_dump(include={"table", "column", "sensitive"})
        | {"choice_field": each.declared, "distinct_limit": LIST_CEILING + 1}
        | {"distinct": sql(each.proof.probes[0] if each.proof else None)}
        for key, each in judge.columns.items()
    }
    plan = {"literals": literals, "columns": columns, "skipped": [], "dropped": 0}
    return plan | judge.model_dump(include={"unreadable", "dialect"})
