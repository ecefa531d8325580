"""An aggregate counts each row once, and suits its column.

# fan_out

A join repeats a row once for each partner that it finds. An order with three items appears three
times, so a sum of order totals counts it three times.

    wrong: SELECT SUM(o.total) FROM orders o JOIN order_items i ON i.order_id = o.id
    right: |
      SELECT SUM(o.total) FROM orders o
      WHERE EXISTS (SELECT 1 FROM order_items i WHERE i.order_id = o.id)

It is a defect when a row that the aggregate measures is read more than once in one group. That
includes repeats made inside a CTE or a view, by UNNEST, or by a rank with ties.

- An aggregate measures the tables that its value reads. A column that only chooses, in CASE or
  FILTER, does not count, and nor does a row that adds nothing.
- A value of several tables is inflated only if all of them repeat. `COUNT(*)` is inflated only if
  every table in the join repeats.
- A row stays the same row through any SELECT that does not aggregate, and through a DISTINCT or
  GROUP BY that keeps its key.
- Separate groups do not excuse a row that meets several versions in a history table, the duplicates
  of a broken key, the ties of a rank, or the other rows of a key that is only half written.

It is confirmed when keys or today's data show that no row repeats, or when repeats cannot move the
aggregate, as with `MAX` and `COUNT(DISTINCT)`. It is also confirmed when weights or a count share
each row out, when a row is posted once with each sign, and when all the rows of an average repeat
equally often.

It is only noted in these cases:

- The answer is the same with every row counted once, as for `HAVING COUNT(o.id) > 0`.
- The repeats are divided out again, as in `SUM(l.amount) / COUNT(DISTINCT p.id)`.
- It averages something that is looked up for each row of the table after FROM. So
  `AVG(c.age) FROM sales s JOIN customers c` is an average over sales, but with `customers` first it
  is a defect.
- It sums such a looked-up value, such as a price for each sale. The looked-up table must have no
  dates, the table after FROM must have dates or link two tables, and the model must declare no
  `aggregation` for the column.
- It sums such a value over dated rows that have no amount of their own, whichever table comes
  first, and one looked-up row falls in several groups. The same goes for a count, such as each
  customer's `COUNT(menu.id)`.
- It counts a row once for each day of a series. The same goes for a sum over the row's own days,
  unless the model calls the column `additive` or longer rows have larger values, as totals do.
- It sums a table with no dates over a `CROSS JOIN` to a calendar, as for rooms on each night.

It is unresolved when no row reaches the aggregate and, without the filters, the join repeats rows
or is empty too. So is a `COUNT(*)` over a many-to-many join whose rows only today's groups keep
apart; count a column to settle it. So is `SUM(budget) FROM programmes JOIN washes`, where washes
have dates and no amount, since no measurement tells a budget from a price. Put `washes` first if it
is due for each wash, or declare it `additive` if not. A column that is called a price, cost, fee,
fare or points gets a note there.

Any other column that is summed once for each partner is accused, even if that is meant. Say so by
multiplying it by a count of the partners: `SUM(c.credits * e.enrolments)`.

In a run that another program wrote, fan-out is inferred and not measured. An aggregate then depends
on the joins that its evidence names, or on every join if it names none, and is unresolved unless
they are confirmed. One that is tied to no table, such as `COUNT(*)`, is confirmed when each join
brings in at most one row, which a self-join is never taken to do.

# aggregation

It is a defect when the model rules the aggregate out: a sum of an `averageable` column, a sum or an
average of a `dimension`, or a sum of several snapshots of a balance (`non_additive_over`) in one
group. Where the statement picks snapshots by rank, each holder may have one. Three more faults need
no model.

`SUM` or `AVG` of `DISTINCT` takes different rows with equal amounts for one. A `dimension` or an
`averageable` column is exempt.

    family: aggregation
    wrong: SELECT SUM(DISTINCT quantity) FROM order_items
    right: SELECT SUM(quantity) FROM order_items

`COUNT(*)` over an outer join gives 1, not 0, for a row that has no partner. It is a defect when
each group is one row of the side that is kept.

    family: aggregation
    wrong: |
      SELECT c.id, COUNT(*) FROM customers c
      LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id
    right: |
      SELECT c.id, COUNT(o.id) FROM customers c
      LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id

`COUNT` counts a 0 like any other value, so a CASE with `ELSE 0` counts every row.

    family: aggregation
    wrong: SELECT COUNT(CASE WHEN total > 1000 THEN 1 ELSE 0 END) FROM orders
    right: SELECT COUNT(CASE WHEN total > 1000 THEN 1 END) FROM orders
"""

import re
from collections.abc import Sequence
from typing import Any

from pytest_ledger.checks.joins.grade import GradedJoin
from pytest_ledger.checks.names import bare
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.evidence.aggregates import Aggregate
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.joins import JoinProbes
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Part

_MISUSES = {
    "bad_aggregation": "the column cannot be aggregated this way",
    "semi_additive": "the column is a balance, which cannot be added up over time",
    "distinct_measure": "DISTINCT takes different rows with the same amount for one",
    "counts_zeros": "COUNT counts the rows that CASE turns into 0",
    "outer_count": "it counts 1 where an outer join found nothing",
}
_MEASURED = {
    "not_multiplied": Grade.CONFIRMED,
    "noted": Grade.NOTED,
    "multiplied": Grade.QUERY_DEFECT,
}
_ARROW = re.compile(r" \(1\) <- | -> ")


def grade_aggregates(row: RowEvidence, joins: Sequence[GradedJoin]) -> list[Part]:
    prepare = row.prepare
    if isinstance(prepare, Unusable):
        return []
    if prepare.unchecked:
        note = f"No aggregate was checked: {prepare.unchecked.rstrip('.')}."
        evidence = {"file": prepare.FILE, "problem": prepare.unchecked}
        return [Part("fan_out:*", Grade.UNRESOLVED, note, evidence)]
    parts = []
    for aggregate in prepare.aggregates:
        fan_out = (
            _measured(aggregate, joins) if aggregate.fan_out else _fan_out(aggregate, row, joins)
        )
        parts += [fan_out, with_proof(_aggregation(aggregate), aggregate.aggregation)]
    return parts


def _measured(aggregate: Aggregate, joins: Sequence[GradedJoin]) -> Part:
    """A fan-out that was proved or counted leans on no join's declaration."""
    name, proof = aggregate.aggregate, aggregate.fan_out
    grade = _MEASURED.get(aggregate.status, Grade.UNRESOLVED)
    note = (proof and proof.note) or f"Its status is {aggregate.status}."
    if aggregate.status == "no_rows" and any(j.part.grade is Grade.QUERY_DEFECT for j in joins):
        grade, note = Grade.NOTED, f"No row reaches {name} until the statement's join is mended."
    elif grade is Grade.UNRESOLVED:
        note = f"Whether a join multiplies {name} is not known: {note.rstrip('.')}."
    evidence = {"status": aggregate.status, "joins": aggregate.joins}
    counts: dict[str, Any] = {}
    if size := aggregate.size:
        counts = size.as_json() | {"repeated_at": [list(span) for span in size.repeated_at]}
    part = with_proof(Part(f"fan_out:{name}", grade, note, evidence | counts), proof)
    if grade is Grade.QUERY_DEFECT and "size" not in part.evidence and counts.get("once"):
        part.evidence["size"] = _size_in_rows(counts["counted"], counts["once"], counts["table"])
    return part


def _size_in_rows(counted: int, once: int, table: str) -> dict[str, Any]:
    """Where no one answer is the true one, as when it is open which group a row belongs to."""
    says = f"It reads {counted:,} rows, and {once:,} when each {table} row is counted once."
    unknown = dict.fromkeys(("changed", "added", "removed", "rows", "column", "before", "after"))
    return {"says": says, **unknown, "weight": round(1 - once / max(counted, once), 6)}


def _fan_out(aggregate: Aggregate, row: RowEvidence, joins: Sequence[GradedJoin]) -> Part:
    risks = [found.risk for found in aggregate.findings if found.risk not in _MISUSES]
    leaned_on = _leaned_on(aggregate, joins)
    depends_on = tuple([join.part.id for join in leaned_on])
    open_joins = [join.part.id for join in leaned_on if join.part.grade is not Grade.CONFIRMED]
    name = aggregate.aggregate
    grade = Grade.UNRESOLVED
    if open_joins:
        note = f"{name} depends on a join that is not confirmed: {', '.join(open_joins)}."
    elif aggregate.status == "not_multiplied" and not aggregate.joins:
        grade, note = Grade.CONFIRMED, f"No join multiplies {name}."
    elif isinstance(row.joins, Unusable):
        note = f"{name} depends on joins that were not checked: {row.joins}."
        depends_on = ("join:*",) if row.ran else ()
    else:
        grade, note = _by_status(aggregate, risks, row.joins, joins)
    evidence = {"status": aggregate.status, "joins": aggregate.joins, "risks": risks}
    return Part(f"fan_out:{name}", grade, note, evidence, depends_on=depends_on)


def _by_status(
    aggregate: Aggregate, risks: Sequence[str], plan: JoinProbes, joins: Sequence[GradedJoin]
) -> tuple[Grade, str]:
    name = aggregate.aggregate
    match aggregate.status:
        case "not_multiplied":
            return Grade.CONFIRMED, f"No join multiplies {name}."
        case "multiplied" if set(risks) == {"fan_out_invariant"}:
            return Grade.CONFIRMED, f"A join repeats rows, but repeats cannot change {name}."
        case "multiplied":
            cause = ", ".join([*dict.fromkeys(risks), *aggregate.joins]) or "no risk named"
            return Grade.QUERY_DEFECT, f"A join repeats the rows that {name} reads ({cause})."
        case "undetermined" if plan.joins_written == 0 and not joins:
            return Grade.CONFIRMED, f"The statement writes no join, so nothing multiplies {name}."
        case "undetermined" if (
            plan.joins_written == len(joins)
            and not plan.dropped
            and all(join.brings_one_row for join in joins)
        ):
            note = "every join the statement writes brings in one row at most"
            return Grade.CONFIRMED, f"Nothing multiplies {name}: {note}."
    reason = aggregate.reason or f"its status is {aggregate.status}"
    return Grade.UNRESOLVED, f"Whether a join multiplies {name} is not known: {reason.rstrip('.')}."


def _leaned_on(aggregate: Aggregate, joins: Sequence[GradedJoin]) -> Sequence[GradedJoin]:
    """The joins that the aggregate names; all of them, unless each name can be placed."""
    if not aggregate.joins:
        return joins
    named = {
        frozenset(map(bare, _ARROW.split(label.removesuffix(" (N)")))) for label in aggregate.joins
    }
    written = [frozenset(map(bare, join.tables)) for join in joins]
    if not named.issubset(written):
        return joins
    return [join for join, tables in zip(joins, written, strict=True) if tables in named]


def _aggregation(aggregate: Aggregate) -> Part:
    name = aggregate.aggregate
    misuses = [found for found in aggregate.findings if found.risk in _MISUSES]
    evidence = {"risks": [found.risk for found in misuses]}
    if not misuses and aggregate.aggregation_unchecked:
        note = f"Whether {name} suits its rows is not known: {aggregate.aggregation_unchecked}."
        return Part(f"aggregation:{name}", Grade.UNRESOLVED, note, evidence)
    if not misuses:
        note = f"Nothing in the model rules out {name}."
        return Part(f"aggregation:{name}", Grade.CONFIRMED, note, evidence)
    reasons = "; ".join((found.reason or _MISUSES[found.risk]).rstrip(".") for found in misuses)
    note = f"{name} is the wrong aggregate here: {reasons}."
    return Part(f"aggregation:{name}", Grade.QUERY_DEFECT, note, evidence)
