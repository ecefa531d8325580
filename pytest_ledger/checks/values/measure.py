"""`filter-values.plan.json` and `.judge.json`: whether the values a statement names are real."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from pytest_ledger.checks.values.comparisons import Comparison, comparisons
from pytest_ledger.checks.values.reliance import picks_the_rows
from pytest_ledger.checks.values.verdicts import (
    DEFECT,
    Use,
    ValueJudge,
    Verdict,
    judge_label,
    shown,
)
from pytest_ledger.checks.values.written import Value
from pytest_ledger.evidence.proof import Proof
from pytest_ledger.evidence.values import Judge, JudgedColumn, JudgedLiteral
from pytest_ledger.probes.context import Context, or_unresolved
from pytest_ledger.semantic.personal import FEW_VALUES
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.relations import UnreadableError, names_of, source_of
from pytest_ledger.sql.tables import Field, identifier
from pytest_ledger.text import Edit

_BEST_FIRST = ("confirmed", "model_gap", "unresolved", "noted", DEFECT)


@dataclass(eq=False)
class _Named:
    """One value of one subject, however often the statement writes it."""

    stem: str
    judges: list[ValueJudge]  # one for each arm of a UNION, and none for a label
    places: list[tuple[Comparison, Value]] = field(default_factory=list)
    probes: list[str] = field(default_factory=list)
    counts: list[Verdict | None] = field(default_factory=list)  # None where no row holds it

    @property
    def is_absent(self) -> bool:
        return bool(self.counts) and not any(self.counts)


def measure_values(context: Context) -> Judge:
    found = sorted(comparisons(context.statement), key=lambda each: each.negated)
    named: dict[tuple[tuple[str, ...], str], _Named] = {}
    by_comparison: dict[Comparison, list[_Named]] = defaultdict(list)  # that first writes them
    columns: dict[str, ValueJudge] = {}
    for comparison in found:
        subject = comparison.key
        judges = [ValueJudge(context, comparison, lookup) for lookup in comparison.lookups]
        for value in comparison.values:
            if (subject, value.text) not in named:
                named[subject, value.text] = _Named(f"lit-{len(named) + 1}", judges)
                by_comparison[comparison].append(named[subject, value.text])
            named[subject, value.text].places.append((comparison, value))
        listable = context.catalog.has_model and not (comparison.is_pattern or comparison.is_flag)
        for judge in judges if listable else ():
            if judge.lookup.plain and not context.roles.identifies(judge.field):
                columns.setdefault(str(judge.field), judge)
    context.each(lambda own: list(map(_count, own)), by_comparison.values())
    uses = _Uses(context, list(named.values()))
    judged = context.each(
        lambda own: [_literal(context, each, uses) for each in own], by_comparison.values()
    )
    return Judge(
        literals=[literal for own in judged for literal in own if literal],
        columns={key: _column(context, judge) for key, judge in columns.items()},
        dialect=context.catalog.engine,
    )


def _count(named: _Named) -> None:
    value = named.places[0][1]
    named.counts = [judge.count(value, named.stem, named.probes) for judge in named.judges]


class _Uses:
    """What the statement does with each value, once it is known which of them match rows."""

    def __init__(self, context: Context, values: list[_Named]) -> None:
        self._context = context
        # By column.
        self._texts: dict[object, dict[Comparison, dict[str, None]]] = defaultdict(dict)
        self._matching: set[object] = set()
        alive: dict[Comparison, bool] = defaultdict(bool)
        for each in values:
            for comparison, value in each.places:
                self._texts[_column_of(comparison)].setdefault(comparison, {})[value.text] = None
                alive[comparison] |= comparison.negated or not (each.is_absent and comparison.whole)
                if not each.is_absent:
                    self._matching.add(_column_of(comparison))
        self._dead = {id(comparison.node) for comparison, lives in alive.items() if not lives}

    def of(self, named: _Named) -> Use:
        context, column = self._context, _column_of(named.places[0][0])
        beside = column in self._matching
        picks = not context.definition and any(
            picks_the_rows(each.node, each.block, context.statement, self._dead, beside=beside)
            for each, _ in named.places
            if named.is_absent
        )
        own, by_comparison = named.places[0][0], self._texts[column]
        texts = [each for other, each in by_comparison.items() if not _in_two_roles(own, other)]
        return Use(picks, not (beside or context.definition), ChainMap(*texts))


def _in_two_roles(one: Comparison, other: Comparison) -> bool:
    """As a buyer's nation and a seller's are, when one SELECT reads the table twice."""
    sources = {source_of(each.subject) for each in (one, other)}
    return one.block is other.block and len(sources - {None}) == 2


def _column_of(comparison: Comparison) -> object:
    return frozenset(lookup.field for lookup in comparison.lookups) or comparison.key


def _literal(context: Context, named: _Named, uses: _Uses) -> JudgedLiteral | None:
    comparison, value = named.places[0]
    about: dict[str, Any]
    if named.judges:  # under a UNION, one arm that holds the value is enough
        verdicts = [
            (counted or judge.absent(value, uses.of(named), named.stem, named.probes), judge)
            for counted, judge in zip(named.counts, named.judges, strict=True)
            if counted or not any(each and each.verdict == "confirmed" for each in named.counts)
        ]
        found, judge = min(verdicts, key=lambda p: (_BEST_FIRST.index(p[0].verdict), not p[0].near))
        slips = [pair for pair in verdicts if pair[0].is_slip]
        if slips and named.is_absent and found.verdict != "confirmed":
            found, judge = slips[0]
        about = _about(judge.field) | {"tier": judge.tier}
        if found.verdict != "confirmed":
            about["observed"] = judge.observed
    else:
        found, subject = judge_label(context, comparison, value, uses.of(named)), comparison.subject
        column = subject.name if isinstance(subject, exp.Column) else "case"
        table = subject.text("table") or "statement"
        about = {"table": table, "column": column, "declared": "populated", "tier": "choice_field"}
    if comparison.is_flag and not found.is_slip:
        return None
    return JudgedLiteral(
        id=named.stem,
        literal=value.written,
        op=comparison.op,
        verdict=found.verdict,
        near_miss=str(found.near[0]) if found.near else None,
        slip=found.is_slip or None,
        rows_with_value=found.rows,
        note=f"{value.shown} {found.note}",
        proof=_proof(context, named, found),
        **about,
    )


def _proof(context: Context, named: _Named, found: Verdict) -> Proof:
    values = [value for _, value in named.places]
    proof = context.proof([values[0].literal], named.probes, fix=found.advice)
    if (holder := found.holder) and proof.view is None:
        proof.mended = f"when {holder.spelling} is compared"
        proof.mends = or_unresolved(lambda: [_compare(holder, named, context)], lambda why: [])
    if not found.near:
        return proof
    spellings = [shown(each) for each in found.near]
    proof.fix, proof.mended = f"Write {' or '.join(spellings)}.", f"with {spellings[0]}"
    if proof.view is None:  # else the mend is the view's
        editor = Editor(context.statement)
        proof.mends = or_unresolved(
            lambda: [sorted({v.respelt(each, editor) for v in values}) for each in found.near],
            lambda why: [],
        )
    return proof


def _compare(holder: Field, named: _Named, context: Context) -> list[Edit]:
    """Edits that name another column. It must be in reach, and a bare name must be its alone."""
    editor, edits = Editor(context.statement), set()
    name = identifier(holder.spelling)
    name.set("quoted", not holder.spelling.isidentifier() or holder.name != holder.name.lower())
    for comparison, _ in named.places:
        source = source_of(comparison.subject)
        if source is None or source.relation is not holder.table or source.renames:
            raise UnreadableError("the column is not read from its table there")
        column, text = editor.written(comparison.subject), name.sql(context.catalog.dialect)
        sources = comparison.block.sources.values()
        is_ambiguous = sum(holder.name in names_of(each.relation) for each in sources) > 1
        if is_ambiguous and not column.text("table"):
            text = f"{source.alias}.{text}"
        edits.add(editor.replace(column.this, text))
    return sorted(edits)


def _column(context: Context, judge: ValueJudge) -> JudgedColumn:
    entry = JudgedColumn(sensitive=judge.field.sensitive, distinct="not_run", **_about(judge.field))
    if context.is_dear(judge.field.table):
        entry.distinct = "too_large"
    elif judge.search and judge.search.distinct:
        (stem, answer), held = judge.search.distinct, judge.search.observed
        status = "overflow" if held is None else "listed" if held else "empty"
        entry.distinct, entry.observed = status if answer.result else "failed", judge.observed
        entry.withheld = bool(held and not judge.observed) or None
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
        each.only("id", "table", "column", "literal", "op")
        | {"choice_field": each.declared}
        | {"probes": {kind: sql(f"{each.id}.{kind}") for kind in ("exists", "exists_folded")}}
        for each in judge.literals
    ]
    columns = {
        key: each.only("table", "column", "sensitive")
        | {"choice_field": each.declared, "distinct_limit": FEW_VALUES + 1}
        | {"distinct": sql(each.proof.probes[0] if each.proof else None)}
        for key, each in judge.columns.items()
    }
    plan = {"literals": literals, "columns": columns, "skipped": [], "dropped": 0}
    return plan | judge.only("unreadable", "dialect")
