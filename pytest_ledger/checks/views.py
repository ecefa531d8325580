"""Reading a statement through its views.

The statement is bound twice. As it is written, a view is a table, and what the model says of the
view applies. With its views opened, the rows and the faults inside them can be seen.
"""

from __future__ import annotations

from msgspec import structs
from sqlglot import exp

from pytest_ledger.checks.aggregates.measure import measure_aggregates
from pytest_ledger.checks.joins.measure import measure_joins
from pytest_ledger.checks.values.measure import measure_values
from pytest_ledger.evidence import aggregates as saved
from pytest_ledger.evidence.joins import JoinProbes
from pytest_ledger.evidence.proof import Proof
from pytest_ledger.evidence.values import Judge
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import IN_VIEWS, Context, or_unresolved
from pytest_ledger.probes.rows import with_ctes
from pytest_ledger.probes.scheduler import LIMITS
from pytest_ledger.sql.binding import read
from pytest_ledger.sql.relations import BoundQuery
from pytest_ledger.sql.upstream import Upstream, is_followed
from pytest_ledger.warehouse import guard

_WORST_LAST = ("not_multiplied", "noted", "no_rows", "undetermined", "multiplied")


def through_views(context: Context, upstream: Upstream) -> Context | None:
    """The same statement with its views opened; None if it reads none that can be."""
    plain, catalog = context.statement, context.catalog
    if not any(catalog.definition(table.stored) for table in plain.tables):
        return None
    only = (
        or_unresolved(lambda: upstream.behind_sums(plain), lambda why: None)
        if catalog.upstream
        else None
    )
    if only == set():  # a built table is read as it is, unless a sum's rows came through a join
        return None

    def bind() -> BoundQuery | None:
        return read(
            guard.vet(plain.text, catalog.engine), plain.text, catalog, views=True, only=only
        )

    statement = or_unresolved(bind, lambda why: None)
    if statement is None:
        return None
    upstream.inherit(statement.tables)
    opened = context.through_views(statement)
    # A role may read a view and not its tables, and a view may do what no probe is allowed to.
    names = [name for name, cte in statement.ctes.items() if cte.meta_get("view")]
    failures = context.each(lambda name: _failure_of(opened, name), names)
    return opened if {None, "timeout", "network", *LIMITS}.issuperset(failures) else None


def _failure_of(opened: Context, cte: str) -> str | None:
    def plan() -> exp.Query:
        table = trees.table(cte)
        table.meta["cte"] = cte
        return with_ctes(opened, trees.select({"n": trees.integer(1)}, table, limit=0))

    return opened.scheduler.ask_about(
        ("view", opened.statement.ctes[cte].meta["view"]), plan
    ).failure


def look_inside(opened: Context, joins: JoinProbes, prepare: saved.Prepare, judge: Judge) -> None:
    """Add what the views show to what the statement alone showed."""
    inner = [block for block in opened.statement.all_blocks if block.view]
    own_faults = not opened.catalog.upstream  # an upstream model answers for its own
    if any(len(block.sources) > 1 or block.explodes for block in inner):
        found = measure_joins(opened).joins if own_faults else []
        for join in (j for j in found if j.status == "wrong_key" and _in_view(j.proof)):
            joins.joins.append(structs.replace(join, id=IN_VIEWS + join.id))
        measured = measure_aggregates(opened, None if own_faults else is_followed)
        _add_fan_outs(prepare, measured, own_faults)
    if own_faults and any(block.where for block in inner):
        found_values = measure_values(opened).literals
        judge.literals += (v for v in found_values if v.slip and _in_view(v.proof))


def say_which_were_tables(context: Context, opened: Context | None, prepare: saved.Prepare) -> None:
    """A view that was not opened may repeat rows unseen, so a confirmed aggregate says so."""
    tables = (opened or context).statement.tables
    views = (t for t in tables if t.stored.is_view and id(t.stored) not in context.catalog.upstream)
    if closed := ", ".join(table.name for table in views):
        for each in prepare.aggregates:
            if each.status == "not_multiplied" and each.fan_out:
                why = "its definition, or what it reads, could not be read"
                each.fan_out.note = (
                    f"{each.fan_out.note} The view {closed} was taken as a table: {why}."
                )


def _add_fan_outs(prepare: saved.Prepare, opened: saved.Prepare, own_faults: bool) -> None:
    written = {_place(each): each for each in prepare.aggregates}
    for found in opened.aggregates:
        if _in_view(found.fan_out):
            if own_faults and found.status != "not_multiplied":
                prepare.aggregates.append(found)
        elif (own := written.get(_place(found))) and _is_worse(found, own):
            misuses = [risk for risk in own.findings if risk.risk != "fan_trap"]
            repeats = [risk for risk in found.findings if risk.risk == "fan_trap"]
            kept = {name: getattr(own, name) for name in ("aggregation", "aggregation_unchecked")}
            merged = structs.replace(found, findings=repeats + misuses, **kept)
            prepare.aggregates[prepare.aggregates.index(own)] = merged


def _is_worse(one: saved.Aggregate, other: saved.Aggregate) -> bool:
    ranks = [_WORST_LAST.index(a.status) if a.status in _WORST_LAST else 0.5 for a in (one, other)]
    return ranks[0] > ranks[1]


def _place(aggregate: saved.Aggregate) -> tuple[object, ...]:
    return aggregate.aggregate, *(aggregate.fan_out.spans if aggregate.fan_out else ())


def _in_view(proof: Proof | None) -> bool:
    return proof is not None and proof.view is not None
