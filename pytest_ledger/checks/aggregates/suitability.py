"""Whether an aggregate suits its column, as far as the model and the statement can say."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.grain import weighted_sum
from pytest_ledger.sql.lineage import (
    Path,
    field_of,
    fields_in,
    fields_read,
    inline,
    origin_of,
)
from pytest_ledger.sql.metrics import Metrics
from pytest_ledger.sql.relations import Block, BoundQuery, SetOperation
from pytest_ledger.sql.syntax import branches, is_constant, number, undress
from pytest_ledger.sql.tables import Field

_UNSUITED = {"sum": ("averageable", "dimension"), "avg": ("dimension",)}


def plain_values(value: exp.Expr) -> Iterator[exp.Expr]:
    """The things a value can be, once choices, rounding and constant factors are taken off."""
    for branch in branches(undress(value)):
        branch = undress(branch)
        if is_constant(branch):
            continue
        if isinstance(branch, exp.Mul | exp.Div) and is_constant(branch.right):
            yield from plain_values(branch.left)
        elif isinstance(branch, exp.Mul) and is_constant(branch.left):
            yield from plain_values(branch.right)
        elif isinstance(branch, exp.Case | exp.If):
            yield from plain_values(branch)
        else:
            yield branch


def misused_column(aggregate: Aggregate, metrics: Metrics, statement: BoundQuery) -> Field | None:
    """A column that the model says this function makes no sense of."""
    unsuited = _UNSUITED.get(aggregate.call.key, ())
    if not unsuited or aggregate.distinct:
        return None
    fields = (field_of(plain) for value in aggregate.resolved for plain in plain_values(value))
    misused = next((f for f in fields if f and f.aggregation in unsuited), None)
    if misused is None or metrics.declares(aggregate.node) or weighted_sum(aggregate):
        return None
    return None if _is_divided_by_a_count(aggregate, statement) else misused


def may_merge_rows(aggregate: Aggregate) -> bool:
    """Whether it is SUM or AVG of DISTINCT amounts, which takes two equal amounts for one."""
    if not aggregate.distinct or not isinstance(aggregate.call, exp.Sum | exp.Avg):
        return False
    plain = (each for value in aggregate.resolved for each in plain_values(value))
    return any(
        (field := field_of(each)) is None or field.aggregation not in ("dimension", "averageable")
        for each in plain
    )


def counts_zeros(aggregate: Aggregate) -> bool:
    """Whether it is `COUNT(CASE WHEN ... THEN 1 ELSE 0 END)`, which counts every row."""
    if not isinstance(aggregate.call, exp.Count) or aggregate.distinct or aggregate.over_groups:
        return False
    choices = [{number(choice) for choice in branches(value)} for value in aggregate.values]
    return bool(choices) and all(each == {0, 1} for each in choices)


def _is_divided_by_a_count(aggregate: Aggregate, statement: BoundQuery) -> bool:
    """`SUM(x) / COUNT(...)` is an average, in one scope or across several."""
    for division in (node for node in statement.nodes if isinstance(node, exp.Div | exp.IntDiv)):
        tops = (node for top in inline(division.left) for node in top.find_all(exp.Sum))
        if any(node.meta_get("written") == aggregate.label for node in tops) and any(
            bottom.find(exp.Count) for bottom in inline(division.right)
        ):
            return True
    return False


@dataclass
class Balance:
    """A sum of a column that the model says does not add up over `over`."""

    measure: Field
    over: Field
    path: Path  # to the table, or to a grouped relation that has already summed it
    snapshot: exp.Expr  # over the table's fields, or an expression of that relation
    holder: list[Field]  # whose balance it is, where the table's rows are read directly
    chosen: bool  # whether the statement picks snapshots by ranking or comparing them


def balances(aggregate: Aggregate, metrics: Metrics, statement: BoundQuery) -> Iterator[Balance]:
    if not isinstance(aggregate.call, exp.Sum) or not metrics.balances:
        return
    if aggregate.over_groups or _is_divided_by_a_count(aggregate, statement):
        return
    for value in inline(aggregate.value, _is_summary) if aggregate.value else []:
        plain = list(plain_values(value))
        if len(plain) != 1:  # closing less opening, say
            continue
        origin = origin_of(plain[0])
        inner = origin.relation if origin else None
        if origin and isinstance(inner, Block):
            yield from _summed_again(origin.path, inner, origin.name, metrics, statement)
            continue
        for measure, over in metrics.balances_of(plain[0]):
            path = next(
                o.path for n in plain[0].dfs() if field_of(n) is measure and (o := origin_of(n))
            )
            holder = _holder(over, statement)
            yield Balance(measure, over, path, over.node(), holder, _is_chosen(over, statement))


def _is_summary(relation: Block | SetOperation, name: str) -> bool:
    return relation.collapses


def _summed_again(
    path: Path, inner: Block, name: str, metrics: Metrics, statement: BoundQuery
) -> Iterator[Balance]:
    """A balance that an inner GROUP BY has summed for each snapshot."""
    output = undress(inner.outputs.get(name, exp.Null()))
    if not isinstance(output, exp.Sum) or inner.distinct:
        return
    for plain in (each for value in inline(output.this) for each in plain_values(value)):
        for measure, over in metrics.balances_of(plain):
            for key in inner.group_keys:
                if any(fields_in(variant) == [over] for variant in inline(key)):
                    yield Balance(measure, over, path, key, [], _is_chosen(over, statement))
                    return


def _holder(over: Field, statement: BoundQuery) -> list[Field]:
    table = over.table
    key = next((key for key in table.keys if over in key), None)
    columns = key or [f for f in table.fields.values() if statement.catalog.targets(f)]
    return [column for column in columns if column is not over]


def _is_chosen(over: Field, statement: BoundQuery) -> bool:
    choosers = (exp.Window, exp.Max, exp.Min, exp.Distinct, exp.Exists)
    for block in statement.blocks:
        for node in block.nodes:
            ranked = (
                node.parent.args.get("order")
                if isinstance(node, exp.Distinct) and node.parent
                else node
            )
            if isinstance(node, choosers) and ranked and over in fields_read(ranked):
                return True
    return False
