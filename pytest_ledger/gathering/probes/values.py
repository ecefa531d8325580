"""`filter-values.plan.json` and `.judge.json`: whether the values a statement names are real."""

from __future__ import annotations

from sqlglot import exp

from pytest_ledger.gathering.probes.inquiry import Inquiry, Json
from pytest_ledger.gathering.probes.value_search import LIST_CEILING
from pytest_ledger.gathering.probes.value_verdicts import ValueJudge, judge_label
from pytest_ledger.sql.tables import Field
from pytest_ledger.sql.values import Comparison, comparisons, text_of

_BEST_FIRST = ("confirmed", "model_gap", "unresolved", "noted", "query_defect")


def gather_values(inquiry: Inquiry) -> tuple[Json, Json]:
    """The plan and the judgement."""
    judged: dict[tuple[str, ...], Json] = {}
    columns: dict[str, Json] = {}
    # A value that is written twice is judged where most hangs on it.
    found = sorted(comparisons(inquiry.reading), key=lambda c: (c.negated, not c.decides_rows))
    for comparison in found:
        subject = comparison.key
        judges = [ValueJudge(inquiry, comparison, lookup) for lookup in comparison.lookups]
        for literal in comparison.literals:
            if (key := (*subject, text_of(literal))) not in judged:
                stem = f"lit-{len(judged) + 1}"
                judged[key] = _literal(inquiry, comparison, judges, literal, stem)
        for judge in judges if not comparison.is_pattern else ():
            if judge.lookup.plain and not inquiry.roles.identifies(judge.field):
                columns.setdefault(str(judge.field), _column(inquiry, judge))
    common = {"unreadable": None, "dialect": inquiry.prober.warehouse.dialect}
    plan = {
        "literals": [_planned_literal(inquiry, literal) for literal in judged.values()],
        "columns": {key: _planned_column(inquiry, column) for key, column in columns.items()},
        "skipped": [],
        "dropped": 0,
    }
    return plan | common, {"literals": list(judged.values()), "columns": columns} | common


def _literal(
    inquiry: Inquiry, comparison: Comparison, judges: list[ValueJudge], literal: exp.Expr, stem: str
) -> Json:
    entry: Json = {"id": stem, "literal": text_of(literal), "op": comparison.op}
    probes: list[str] = []
    if judges:  # under a UNION, one arm that holds the value is enough
        verdicts = [(judge.judge(literal, stem, probes), judge) for judge in judges]
        found, judge = min(verdicts, key=lambda pair: _BEST_FIRST.index(pair[0].verdict))
        entry |= _about(judge.field)
        if judge.search and found.verdict != "confirmed":
            entry["observed"] = judge.search.observed
    else:
        found, subject = judge_label(inquiry, comparison, text_of(literal)), comparison.subject
        column = subject.name if isinstance(subject, exp.Column) else "case"
        table = subject.text("table") or "statement"
        entry |= {"table": table, "column": column, "declared": "populated"}
    near = found.near if found.verdict == "query_defect" else None
    return entry | {
        "verdict": found.verdict,
        "tier": found.tier,
        "near_miss": near,
        "rows_with_value": found.rows,
        "note": f"{found.note}. Did you mean '{near}'?" if near else found.note,
        "proof": inquiry.proof([literal], probes, fix=near and f"Write '{near}'."),
    }


def _column(inquiry: Inquiry, judge: ValueJudge) -> Json:
    entry = _about(judge.field) | {"sensitive": judge.field.sensitive}
    if judge.search is None:
        return entry | {"distinct": "not_run", "proof": {}}
    stem, answer = judge.search.distinct
    observed = judge.search.observed
    status = "overflow" if observed is None else "listed" if observed else "empty"
    return entry | {
        "distinct": status if answer.result else "failed",
        "observed_count": len(answer.result.rows) if answer.result else None,
        "observed": observed,
        "proof": inquiry.proof([judge.comparison.subject], [stem]),
    }


def _about(column: Field) -> Json:
    values = column.declared.values if column.declared else None
    declared = "absent" if values is None else "populated" if values else "empty"
    return {"table": column.table.name, "column": column.spelling, "declared": declared}


def _planned_literal(inquiry: Inquiry, judged: Json) -> Json:
    kept = {key: judged[key] for key in ("id", "table", "column", "literal", "op")}
    answers = {k: inquiry.answers.get(f"{judged['id']}.{k}") for k in ("exists", "exists_folded")}
    probes = {kind: (answer and answer.sql) or None for kind, answer in answers.items()}
    return kept | {"choice_field": judged["declared"], "probes": probes}


def _planned_column(inquiry: Inquiry, judged: Json) -> Json:
    stems = judged["proof"].get("probes")
    return {key: judged[key] for key in ("table", "column", "sensitive")} | {
        "choice_field": judged["declared"],
        "distinct": inquiry.answers[stems[0]].sql if stems else None,
        "distinct_limit": LIST_CEILING + 1,
    }
