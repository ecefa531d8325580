"""The statement as it would be if its aggregates read each row once: a fan-out's true answer."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.context import Context
from pytest_ledger.probes.rows import Rows, with_ctes
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.grain import Repeated
from pytest_ledger.sql.relations import Block, UnreadableError, source_of
from pytest_ledger.sql.syntax import folds_group, is_aggregate

_ROWS = "_once"


def counted_once(context: Context, repeated: Sequence[Repeated], *, undivided: bool = False) -> str:
    """The SQL. With `undivided`, a count that one of the aggregates is divided by is left out."""
    arms = ((r.aggregate.block, r.aggregate.label, *map(tuple, r.arms)) for r in repeated)
    if (subject := (undivided, *arms)) not in context.counted_once:
        context.counted_once[subject] = _written(context, repeated, undivided)
    return context.counted_once[subject]


def _written(context: Context, repeated: Sequence[Repeated], undivided: bool) -> str:
    root = context.statement.root
    if not isinstance(query := getattr(root, "query", None), exp.Query):
        raise UnreadableError("it is not a query")
    tree = with_ctes(context, query.copy())
    for block in context.statement.blocks:
        if own := [each for each in repeated if each.aggregate.block is block]:
            select = next(s for s in tree.find_all(exp.Select) if s.meta_get("relation") is block)
            _count_once(context, block, select, own, undivided)
    sql = context.scheduler.warehouse.render(tree)
    context.vetted[sql] = tree
    return sql


def _count_once(
    context: Context, block: Block, select: exp.Select, own: Sequence[Repeated], undivided: bool
) -> None:
    """Number the times that each row is read in a derived table, and aggregate only the first."""
    clauses = {key: select.args.pop(key, None) for key in ("from_", "joins", "laterals", "where")}
    rows = Rows(context, exp.Select(**clauses))
    numbers: dict[str, exp.Expr] = {}
    for each in own:
        times = trees.numbered(f"_time{len(numbers)}_", _times(rows, each))
        numbers |= times
        first = trees.all_of([trees.compare(exp.EQ, trees.name(name, _ROWS), 1) for name in times])
        calls = [
            call
            for call in select.find_all(exp.Func)
            if is_aggregate(call)
            and call.meta_get("written") == each.aggregate.label
            and (call.parent_select is select or _reads(call, block))
        ]
        if not calls:
            raise UnreadableError("the aggregate is not where it was found")
        for call in calls:
            _only_where(Aggregate(block, call), first, undivided)
    if context.catalog.engine == "postgres":
        _group_by_dependents(select, block)
    names: dict[exp.Expr, str] = {}
    for column in _columns(select, block):
        column.replace(trees.name(names.setdefault(column.copy(), f"_c{len(names)}"), _ROWS))
    inner = rows.finish(rows.selecting({name: each for each, name in names.items()} | numbers))
    if clause := inner.args.pop("with_", None):  # the statement's own CTEs stand in front already
        private = [cte for cte in clause.expressions if cte.alias not in context.statement.ctes]
        inner.set("with_", exp.With(expressions=private) if private else None)
    select.set("from_", exp.From(this=trees.derived(inner, _ROWS)))


def _times(rows: Rows, repeated: Repeated) -> list[exp.Expr]:
    """For each UNION arm, which time this is that its row gives this value in this group."""
    aggregate, found = repeated.aggregate, []
    keys = list(aggregate.groups if aggregate.windowed else aggregate.block.group_keys)
    if aggregate.filter:
        keys.append(trees.when(aggregate.filter.copy(), trees.integer(1)))
    elif aggregate.value and aggregate.value.find(exp.Column):
        keys.append(aggregate.value)
    for paths in repeated.arms:
        identities = [rows.identity(path) for path in paths]
        same = [each.copy() for each in (*keys, *(c for own in identities for c in own))]
        order = exp.Order(expressions=[exp.Ordered(this=identities[0][0].copy())])
        time = exp.Window(this=exp.RowNumber(), partition_by=same, order=order, over="OVER")
        absent = trees.all_of([trees.is_null(own[0]) for own in identities])
        found.append(trees.sql("CASE WHEN _1 THEN 1 ELSE _2 END", absent, time))
    return found


def _only_where(aggregate: Aggregate, condition: exp.Expr, undivided: bool) -> None:
    if undivided and (division := aggregate.division_by_count):
        division.set("expression", trees.integer(1))
    value = aggregate.value
    if value is None:
        aggregate.call.set("this", trees.when(condition.copy(), trees.integer(1)))
    else:  # a DISTINCT that stood in for counting each row once goes
        place = value.find_ancestor(exp.Distinct) if aggregate.distinct else None
        (place or value).replace(trees.when(condition.copy(), value.copy()))


def _group_by_dependents(select: exp.Select, block: Block) -> None:
    """PostgreSQL lets a grouped key stand for its table's other columns, until it is wrapped."""
    if block.group_keys:
        settled = select.dfs(prune=lambda node: folds_group(node) or node in block.group_keys)
        bare = [node for node in settled if _is_own(node, block) and node not in block.group_keys]
        select.group_by(*(c.copy() for c in bare if not c.find_ancestor(exp.Filter)), copy=False)


def _columns(node: exp.Expr, block: Block) -> list[exp.Expr]:
    return [column for column in node.find_all(exp.Column) if _is_own(column, block)]


def _reads(node: exp.Expr, block: Block) -> bool:
    return 0 < len(_columns(node, block)) == len(list(node.find_all(exp.Column)))


def _is_own(node: exp.Expr, block: Block) -> bool:
    source = source_of(node) if isinstance(node, exp.Column) else None
    return source is not None and source.owner is block
