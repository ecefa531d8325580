"""A join on part of a composite key, whether that key is declared or only seen in the data."""

from __future__ import annotations

from itertools import product

from msgspec import structs

from pytest_ledger.checks.aggregates.fan_out import measure_fan_out
from pytest_ledger.checks.joins.cardinality import Cardinality
from pytest_ledger.checks.joins.judgement import Judgement, condition, noted
from pytest_ledger.checks.joins.mends import Mend, Mender, equalities
from pytest_ledger.checks.what_if import what_if
from pytest_ledger.probes.context import Context, is_unique
from pytest_ledger.probes.references import NEARLY_ALL
from pytest_ledger.sql import naming
from pytest_ledger.sql.aggregates import aggregates_in
from pytest_ledger.sql.joins import Join
from pytest_ledger.sql.lineage import fields_tested, routes
from pytest_ledger.sql.relations import Block, UnreadableError
from pytest_ledger.sql.roles import JoinBasis, TablePair
from pytest_ledger.sql.tables import Field
from pytest_ledger.text import edited

Pairs = list[tuple[Field, Field]]
MAX_TRIED = 40  # pairs of columns that might complete a key
MIN_KEYS = 3  # fewer agree by chance


class HalfKey:
    def __init__(
        self,
        context: Context,
        join: Join,
        table_pair: TablePair,
        cardinality: Cardinality | None,
        probes: list[str],
    ) -> None:
        self.context, self.join, self.table_pair, self.probes = context, join, table_pair, probes
        self.both_repeat = cardinality is not None and cardinality.both_repeat
        self.multiplies = cardinality is not None and cardinality.status == "multiplies"
        self.pairs = [pair.fields for pair in table_pair.pairs]
        self.sides = (join.left, join.right)

    def judge(self) -> Judgement | None:
        if self.table_pair.basis is JoinBasis.DECLARED:
            return None
        return self._of_declared() if self.table_pair.relationship else self._of_measured()

    def _of_declared(self) -> Judgement | None:
        assert self.table_pair.relationship
        whole = self.table_pair.relationship.pairs
        mentioned = fields_tested(self.join.conditions)
        missing = [ends for ends in whole if mentioned.isdisjoint(ends)]
        is_half = missing and self.table_pair.basis is JoinBasis.HALF_KEY
        if is_half and (self.both_repeat or self._is_ambiguous(missing)):
            return self._wrong(missing)
        if self.both_repeat and not self.join.has_inequality:
            self.context.halved.add((whole[0][0].table, whole[0][1].table))
            return self._wrong(missing) if missing and self._repeats_count() else None
        return self._if_it_matters(missing) if missing and not self.both_repeat else None

    def _of_measured(self) -> Judgement | None:
        """Both sides repeat, and one more pair of columns makes a key that the other refers to."""
        left, right = self.table_pair.tables
        if not self.both_repeat or self.join.has_inequality or left is right:
            return None
        tested = fields_tested(self.join.conditions)
        spare = [
            ends
            for ends in product(left.fields.values(), right.fields.values())
            if tested.isdisjoint(ends) and self.context.references.can_compare(*ends)
        ]
        alike = [
            (a, b) for a, b in spare if a.name == b.name or naming.called(a) & naming.called(b)
        ]
        tried = [[ends] for ends in alike[:MAX_TRIED]] + [alike] * (1 < len(alike) < 4)
        if missing := self._completion(tried):
            self.context.halved |= {(left, right), (right, left)}
            return self._wrong(missing) if self._repeats_count() else None
        if naming.marks_keys(left) or naming.marks_keys(right):
            return None
        if missing := self._completion([[ends] for ends in spare[:MAX_TRIED]]):
            why = f"it may be on part of a key, since {condition(missing)} would complete one"
            return Judgement("undetermined", why)
        return None

    def _completion(self, tried: list[Pairs]) -> Pairs | None:
        def completes(extra: Pairs) -> list[str]:
            sides = [tuple(ends[side] for ends in (*self.pairs, *extra)) for side in (0, 1)]
            found = self.context.references.overlap_of([*self.pairs, *extra])
            for side, columns in enumerate(sides):
                if found.matched >= MIN_KEYS and found.share(1 - side) >= NEARLY_ALL:
                    stem, whole = self.context.cardinality(columns)
                    alone_stem, alone = self.context.cardinality(columns[len(self.pairs) :])
                    if not (whole.counts and alone.counts):
                        raise UnreadableError(self.context.unanswered([stem, alone_stem]))
                    if is_unique(whole.counts) and not is_unique(alone.counts):
                        return [stem, self.context.keep("whole_key", found.answer)]
            return []

        for extra, stems in zip(tried, self.context.each(completes, tried), strict=True):
            if stems:
                self.probes += stems
                return extra
        return None

    def _is_ambiguous(self, missing: Pairs) -> bool:
        """Whether a number that several rows share is looked up, or grouped by, on its own."""
        tested = fields_tested(self.context.statement.conditions)
        if not self.table_pair.number or all(map(tested.issuperset, missing)):
            return False
        stem, answer = self.context.cardinality(self.table_pair.number)
        self.probes.append(stem)
        return answer.counts is not None and not is_unique(answer.counts)

    def _repeats_count(self) -> bool:
        """Whether the extra rows reach the result, or an aggregate that they change."""
        tops = (route[0].owner for route in routes(self.join.left, self.context.statement))
        aggregates = (a for top in tops if isinstance(top, Block) for a in aggregates_in(top))
        found = (measure_fan_out(self.context, each, "half_key") for each in aggregates)
        return self.multiplies or any(each.status == "multiplied" for each in found)

    def _if_it_matters(self, missing: Pairs) -> Judgement | None:
        """One side is cut down to a row for each value, yet meets rows that refer to others."""
        tested, text = fields_tested(self.context.statement.conditions), self.context.statement.text
        if any(not tested.isdisjoint(ends) for ends in missing) or self.join.block.view:
            return None
        mends = self._mends(missing)
        if not mends or self.context.result is None:
            return None
        size = what_if(self.context, edited(text, mends[0]))
        if size is None:
            return None
        rest = condition(missing, self.sides)
        found = noted(f"{self._written()} Joining on {rest} as well gives another answer.")
        found.mends, found.size = mends, structs.replace(size, mended="on the whole key")
        return found

    def _wrong(self, missing: Pairs) -> Judgement:
        fix = f"Also join on {condition(missing, self.sides)}."
        return Judgement("wrong_key", self._written(), fix, mends=self._mends(missing))

    def _written(self) -> str:
        written = condition(self.pairs, self.sides)
        return f"The statement joins on {written} alone, which is only part of a key."

    def _mends(self, missing: Pairs) -> list[Mend]:
        way = next(equalities(missing, *self.sides), None)
        return Mender(self.context, self.join).rest_of_key(way) if way else []
