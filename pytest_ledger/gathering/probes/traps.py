"""`traps.json`: the measurements behind the parts that have no file in the spec."""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Iterator

from sqlglot import exp

from pytest_ledger.gathering.probes import trees
from pytest_ledger.gathering.probes.inquiry import Inquiry, Json, is_unique, spell
from pytest_ledger.gathering.probes.rows import Rows, with_ctes
from pytest_ledger.sql import traps
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.relations import Block, Source, names_of, source_of
from pytest_ledger.sql.syntax import is_constant, unwrap
from pytest_ledger.sql.tables import Kind

ROUNDING_ERROR = "0.000001"


def gather_traps(inquiry: Inquiry) -> Json:
    """Call it last: it reports the keys that the other probes verified."""
    checks = (_not_ins, _date_bounds, _divisions, _outer_filters, _limit_tie)
    found = [
        trap
        for block in inquiry.reading.blocks
        for check in checks
        for trap in check(inquiry, block)
    ]
    return {"traps": [*_stale_keys(inquiry), *found]}


def _measured(
    inquiry: Inquiry, family: str, subject: str, node: exp.Expr, probe: exp.Select, **facts: object
) -> Json:
    probes: list[str] = []
    answer = inquiry.ask(family, probe, probes)
    counts = dict(zip(probe.named_selects, answer.counts, strict=True)) if answer.counts else None
    proof = inquiry.proof([node], probes)
    return {
        "family": family,
        "subject": subject,
        "counts": counts,
        "failure": answer.failure,
        **facts,
        "proof": proof,
    }


def _stale_keys(inquiry: Inquiry) -> Iterator[Json]:
    for key, (stem, answer) in sorted(inquiry.keys.items(), key=lambda item: spell(item[0])):
        trap: Json = {"family": "key", "subject": spell(key), "proof": {"probes": [stem]}}
        if answer.counts is None:
            yield trap | {"counts": None, "failure": answer.failure}
        elif not is_unique(answer.counts):
            total, distinct, nulls = answer.counts
            yield trap | {"counts": {"keyed_rows": total - nulls, "distinct_keys": distinct}}


def _not_ins(inquiry: Inquiry, block: Block) -> Iterator[Json]:
    for comparison, subquery, correlated in traps.not_ins(block):
        assert isinstance(subquery.node, exp.Query)
        if correlated:
            probe = _rows_lost_to_a_null(inquiry, block, comparison, subquery)
        else:
            nulls = trees.count_if(trees.is_null(trees.name(names_of(subquery.relation)[0])))
            listed = trees.derived(subquery.node.copy())
            probe = with_ctes(inquiry, trees.select({"nulls": nulls}, listed))
        subject = _column_name(inquiry, comparison.this)
        yield _measured(inquiry, "not_in", subject, comparison, probe)
    for node in block.nodes:
        if traps.is_not_in_a_null(node):
            subject, proof = _column_name(inquiry, node.this), inquiry.proof([node])
            yield {"family": "not_in", "subject": subject, "counts": {"nulls": 1}, "proof": proof}


def _rows_lost_to_a_null(
    inquiry: Inquiry, block: Block, comparison: exp.Expr, subquery: Source
) -> exp.Select:
    inner = subquery.relation
    assert isinstance(inner, Block)
    listed = next(iter(inner.outputs.values()))
    nulls, values = (
        inner.query.where(test(listed.copy())) for test in (trees.is_null, trees.not_null)
    )
    unlisted = exp.Not(this=exp.In(this=comparison.this.copy(), query=exp.Subquery(this=values)))
    rows, lost = _without(inquiry, block, comparison), [exp.Exists(this=nulls), unlisted]
    return rows.finish(rows.selecting({"lost_rows": trees.count()}, lost))


def _column_name(inquiry: Inquiry, column: exp.Expr) -> str:
    return str(field_of(inline(column)[0]) or inquiry.reading.show(column))


def _date_bounds(inquiry: Inquiry, block: Block) -> Iterator[Json]:
    as_text = [Kind.TEXT] if inquiry.prober.warehouse.dialect == "sqlite" else []
    for bound in traps.date_bounds(block, [Kind.TIMESTAMP, *as_text]):
        later_that_day = [
            trees.compare(exp.GT, bound.column.copy(), bound.bound.copy()),
            trees.compare(exp.EQ, trees.date(bound.column.copy()), trees.date(bound.bound.copy())),
        ]
        either = bound.node.find_ancestor(exp.Or, exp.Case, exp.Select)
        if isinstance(either, exp.Or):  # another arm may let the rest of the day in
            later_that_day.append(trees.is_null(trees.when(either.copy(), trees.integer(1))))
        rows = _without(inquiry, block, bound.node)
        lost = rows.selecting({"day": trees.date(bound.bound.copy())}, later_that_day)
        by_day = trees.select(
            {"day": trees.name("day"), "lost_rows": trees.count()}, lost, group=["day"]
        )
        probes: list[str] = []
        answer = inquiry.ask(
            "date_bound", rows.finish(by_day.order_by(trees.name("day"), copy=False)), probes
        )
        days = {str(day)[:10]: int(n) for day, n in answer.result.rows} if answer.result else {}
        if bound.field.kind is Kind.TEXT and answer.result and not days:
            continue  # nothing shows that it holds times of day
        yield {
            "family": "date_bound",
            "subject": str(bound.field),
            "counts": {"lost_rows": sum(days.values())} if answer.result else None,
            "failure": answer.failure,
            "day": next(iter(days)) if len(days) == 1 and is_constant(bound.bound) else None,
            "whole_day_meant": bound.single_day or all(map(_ends_a_month, days)),
            "proof": inquiry.proof([bound.node], probes),
        }


def _ends_a_month(day: str) -> bool:
    year, month, number = map(int, day.split("-"))
    return number == monthrange(year, month)[1]


def _without(inquiry: Inquiry, block: Block, test: exp.Expr) -> Rows:
    """The rows that the block would read if the test let all through."""
    others = [each for each in block.where if not any(node is test for node in each.dfs())]
    rows = Rows.joined(inquiry, block, others)
    if isinstance(test.find_ancestor(exp.Join, exp.Select), exp.Join):
        for copy in [node for node in rows.select.find_all(type(test)) if node == test]:
            copy.replace(exp.true())
    return rows


def _divisions(inquiry: Inquiry, block: Block) -> Iterator[Json]:
    for division in traps.divisions(block):
        rows, node = Rows.returned(inquiry, block, limited=False), division.node
        rows.select.set("having", None)
        parts = {
            "_dividend": node.left.copy(),
            "_divisor": node.right.copy(),
            "_quotient": node.copy(),
        }
        whole = trees.compare(exp.Mul, trees.name("_quotient"), trees.name("_divisor"))
        left_over = exp.Abs(this=trees.compare(exp.Sub, trees.name("_dividend"), whole))
        cut = [
            trees.compare(exp.GT, left_over, exp.Literal.number(ROUNDING_ERROR)),
            trees.compare(exp.EQ, trees.name("_quotient"), exp.Round(this=trees.name("_quotient"))),
        ]
        zero = trees.compare(exp.EQ, trees.name("_quotient"), 0)
        counts = {
            "truncated_rows": trees.count_if(*cut),
            "zero_rows": trees.count_if(*(c.copy() for c in cut), zero),
        }
        probe = rows.finish(trees.select(counts, rows.selecting(parts)))
        facts = {"scaled_after": division.scaled_after, "scaled_before": division.scaled_before}
        yield _measured(inquiry, "division", inquiry.reading.show(node), node, probe, **facts)


def _outer_filters(inquiry: Inquiry, block: Block) -> Iterator[Json]:
    for kept, optional, condition in traps.outer_filters(block):
        if optional.needs:
            continue
        others = [c for c in block.where if not any(source_of(n) is optional for n in c.dfs())]
        rows = Rows.joined(inquiry, block, others)
        unmatched = [trees.is_null(rows.identity((optional,))[0])]
        probe = rows.finish(rows.selecting({"removed_rows": trees.count()}, unmatched))
        subject = "-".join(sorted(source.label.lower() for source in (kept, optional)))
        trap = _measured(
            inquiry,
            "outer_filter",
            subject,
            condition,
            probe,
            kept=kept.label,
            optional=optional.label,
        )
        if trap["counts"] != {"removed_rows": 0}:
            yield trap


def _limit_tie(inquiry: Inquiry, block: Block) -> Iterator[Json]:
    order, limit = block.query.args.get("order"), block.limit
    if not order or not limit or block.outer_columns or block.query.args.get("offset"):
        return
    keys = [block.sorted_by(unwrap(key.this)) for key in order.expressions]
    uncut = block is inquiry.reading.root and inquiry.rows_returned < limit
    if uncut or inquiry.prover.unique_by(block, keys):
        return
    rows = Rows.returned(inquiry, block, limited=True)
    columns = trees.numbered("_key", (key.copy() for key in keys))
    around_the_cut = rows.selecting(columns).limit(2, copy=False).offset(limit - 1, copy=False)
    alike = trees.select({"n": trees.count()}, around_the_cut, group=columns)
    probe = rows.finish(
        trees.select({"ties": trees.count_if(trees.compare(exp.GT, trees.name("n"), 1))}, alike)
    )
    trap = _measured(inquiry, "limit_tie", "", block.query.args["limit"], probe, limit=limit)
    if trap["counts"] != {"ties": 0}:
        yield trap
