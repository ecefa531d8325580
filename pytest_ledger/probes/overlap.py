"""Probes for whether the two sides of a join hold the same keys."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.scheduler import Scheduler
from pytest_ledger.sql.lineage import fields_in, fingerprint

Side = Sequence[exp.Expr]  # expressions over the fields of one stored table


class Asking(Protocol):
    scheduler: Scheduler


@dataclass(frozen=True)
class Overlap:
    """How many distinct keys each side has, and how many of them are on both."""

    answer: Answer
    keys: tuple[int, int]
    matched: int

    @property
    def never_meet(self) -> bool:
        return all(self.keys) and not self.matched

    @property
    def identical(self) -> bool:
        return self.keys == (self.matched, self.matched)

    def share(self, side: int) -> float:
        """The part of one side's keys that resolve on the other."""
        return self.matched / self.keys[side] if self.keys[side] else 0.0


def overlap(context: Asking, left: Side, right: Side) -> Overlap:
    """The overlap over the whole of both tables. A probe that fails gives zeros."""
    pairs = sorted(zip(left, right, strict=True), key=lambda pair: min(map(fingerprint, pair)))
    first, second = [one for one, _ in pairs], [other for _, other in pairs]
    swapped = fingerprint(first[0]) > fingerprint(second[0])
    if swapped:  # one probe serves the join written either way round
        first, second = second, first
    subject = ("overlap", *map(fingerprint, (*first, *second)))
    answer = context.scheduler.ask_about(
        subject, lambda: overlap_probe(distinct_keys(first), distinct_keys(second))
    )
    matched, one, other = answer.counts or (0, 0, 0)
    return Overlap(answer, (other, one) if swapped else (one, other), matched)


def found_in(context: Asking, few: Side, many: Side) -> Answer:
    """`matched, left_keys` of the first side, without gathering the keys of the larger one."""

    def plan() -> exp.Query:
        keys = trees.numbered("k", map(trees.over_table, many))
        probe = overlap_probe(
            distinct_keys(few), trees.select(keys, fields_in(many[0])[0].table.node())
        )
        probe.expressions[-1].pop()
        return probe

    return context.scheduler.ask_about(("found in", *map(fingerprint, (*few, *many))), plan)


def distinct_keys(side: Side) -> exp.Select:
    keys = trees.numbered("k", map(trees.over_table, side))
    present = [trees.not_null(key.copy()) for key in keys.values()]
    return trees.select(keys, fields_in(side[0])[0].table.node(), where=present, distinct=True)


def overlap_probe(left: exp.Select, right: exp.Select) -> exp.Select:
    partner = trees.select({"found": trees.integer(1)}, trees.table("_right"), where=_equal(left))
    matched = trees.select(
        {"n": trees.count()}, trees.table("_left"), where=[exp.Exists(this=partner)]
    )
    probe = trees.select(
        {
            "matched": exp.Subquery(this=matched),
            "left_keys": trees.rows_in(trees.table("_left")),
            "right_keys": trees.rows_in(trees.table("_right")),
        }
    )
    probe.set("with_", exp.With(expressions=[trees.cte("_left", left), trees.cte("_right", right)]))
    return probe


def dropped_rows(context: Asking, referring: Side, referred: Side) -> Answer:
    subject = ("dropped", *map(fingerprint, (*referring, *referred)))
    return context.scheduler.ask_about(subject, lambda: dropped_probe(referring, referred))


def dropped_probe(referring: Side, referred: Side) -> exp.Select:
    """`total, dropped` of the referring table, its rows with a key, and the rows referred to."""
    keys = trees.numbered("k", map(trees.over_table, referring))
    rows = trees.select(keys, fields_in(referring[0])[0].table.node())
    counts = {
        "total": trees.count(),
        "dropped": trees.count_if(trees.is_null(trees.name("k1", "_right"))),
        "keyed": trees.count_if(*(trees.not_null(trees.name(key, "_left")) for key in keys)),
        "partners": trees.rows_in(fields_in(referred[0])[0].table.node()),
    }
    probe = trees.select(counts, trees.derived(rows, "_left"))
    partners = trees.derived(distinct_keys(referred), "_right")
    probe.append("joins", exp.Join(this=partners, side="LEFT", on=trees.all_of(_equal(rows))))
    return probe


def _equal(keys: exp.Select) -> list[exp.Expr]:
    return [
        trees.compare(exp.EQ, trees.name(key, "_left"), trees.name(key, "_right"))
        for key in keys.named_selects
    ]
