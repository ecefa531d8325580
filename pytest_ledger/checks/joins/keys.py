"""Whether a join is on the right columns: what the model says, held against the data."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.checks.joins.judgement import Judgement, condition
from pytest_ledger.checks.joins.undeclared import UndeclaredJoin
from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context, is_unique
from pytest_ledger.probes.overlap import dropped_rows, overlap
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.joins import Join
from pytest_ledger.sql.lineage import field_of, fields_in, fields_tested
from pytest_ledger.sql.roles import ColumnPair, JoinBasis, JoinSide, TablePair, stored_sides
from pytest_ledger.sql.tables import ColumnType, Field, Relationship

_SOUND = {
    JoinBasis.FOLLOWS: "{} follows from the model: both sides hold the same key.",
    JoinBasis.HALF_KEY: "{} is part of a key, and here it is enough.",
    JoinBasis.COMPARES: "{} only filters rows that the model's joins relate.",
    JoinBasis.COMPUTED: "A join on a range, a date or a computed value needs no declaration.",
}


class KeyJudge:
    """Judges one join, keeping the probes behind the judgement."""

    def __init__(self, context: Context, join: Join, stem: str, both_repeat: bool) -> None:
        self.context, self.join, self.stem = context, join, stem
        self.both_repeat = both_repeat
        self.probes: list[str] = []

    def judge(self, table_pairs: Sequence[TablePair]) -> Judgement:
        """The worst of the judgements on the join's table_pairs."""
        judgements = []
        for table_pair in table_pairs:
            judgement = self._emptied(table_pair) or self._by_basis(table_pair)
            if failure := self.context.unanswered(self.probes):
                judgement = Judgement("undetermined", failure)
            judgement.table_pair, judgement.probes = table_pair, self.probes
            judgements.append(judgement)
        return max(judgements, key=lambda judgement: judgement.severity)

    def _by_basis(self, table_pair: TablePair) -> Judgement:
        relationship = table_pair.relationship
        if table_pair.basis in (JoinBasis.CONFLICT, JoinBasis.UNDECLARED):
            return UndeclaredJoin(
                self.context, self.join, table_pair, self.stem, self.probes
            ).judge()
        if relationship and table_pair.basis is JoinBasis.DECLARED:
            return self._declared(table_pair, relationship)
        sides = (self.join.left, self.join.right)
        written = condition((pair.fields for pair in table_pair.pairs), sides)
        if relationship and table_pair.basis is JoinBasis.HALF_KEY:
            mentioned = fields_tested(self.join.conditions)
            missing = [ends for ends in relationship.pairs if mentioned.isdisjoint(ends)]
            if missing and (self.both_repeat or self._is_ambiguous(table_pair, missing)):
                note = f"The statement joins on {written} alone, which is only part of a key."
                return Judgement("wrong_key", note, f"Also join on {condition(missing, sides)}.")
        if relationship and self.both_repeat and not self.join.has_inequality:
            source, target = relationship.pairs[0]
            self.context.halved.add((source.table, target.table))
        return Judgement("declared", _SOUND[table_pair.basis].format(written))

    def _declared(self, table_pair: TablePair, relationship: Relationship) -> Judgement:
        source, target = relationship.pairs[0]
        forward = table_pair.pairs[0].fields[0] is source

        def without_partner(pairs: list[ColumnPair]) -> Answer:
            sides = stored_sides(pairs)
            return dropped_rows(self.context, *(sides if forward else sides[::-1]))

        answer = without_partner(table_pair.pairs)
        if table_pair.extras and answer.counts and self.join.natural:
            natural = self._keep(
                "natural", without_partner([*table_pair.pairs, *table_pair.extras])
            )
            if natural.counts and (lost := natural.counts[1] - answer.counts[1]):
                also = condition(pair.fields for pair in table_pair.extras)
                note = f"NATURAL also joins on {also}, which leaves {lost:,} rows with no partner."
                return Judgement("wrong_key", note, "Name the join's columns with USING or ON.")
        return Judgement("declared", dropped=((source.table, target.table), answer))

    def _is_ambiguous(self, table_pair: TablePair, missing: list[tuple[Field, Field]]) -> bool:
        """Whether a number that several rows share is looked up, or grouped by, on its own."""
        tested = fields_tested(self.context.statement.conditions)
        if not table_pair.number or all(map(tested.issuperset, missing)):
            return False
        stem, answer = self.context.cardinality(table_pair.number)
        self.probes.append(stem)
        return answer.counts is not None and not is_unique(answer.counts)

    def _emptied(self, table_pair: TablePair) -> Judgement | None:
        """A further equality that the two sides cannot meet leaves the join with no rows."""
        ends = [
            (p.left, p.right) for p in table_pair.extras if not p.temporal
        ] + table_pair.computed
        for left, right in ends:
            lost = self._by_time_of_day(left, right) or self._by_time_of_day(right, left)
            if lost := lost or self._by_sharing_nothing(left, right):
                return lost
        return None

    def _by_sharing_nothing(self, left: JoinSide, right: JoinSide) -> Judgement | None:
        if left.over_table is None or right.over_table is None:
            return None
        identifies = self.context.roles.identifies
        columns = [*fields_in(left.over_table), *fields_in(right.over_table)]
        looks_up = any(end.plain and end.field and identifies(end.field) for end in (left, right))
        dated = any(column.temporal for column in columns) and not looks_up
        if dated or len(set(columns)) < len(columns):
            return None  # the row before, or the same month: there need not be one
        found = overlap(self.context, [left.over_table], [right.over_table])
        self._keep("resolves", found.answer)
        if not found.never_meet:
            return None
        shown = " and ".join(self.context.statement.show(end.written) for end in (left, right))
        fix = "Drop that condition, or join on columns that hold the same keys."
        return Judgement("wrong_key", f"{shown} share no value, so the join matches no row.", fix)

    def _by_time_of_day(self, stamp: JoinSide, other: JoinSide) -> Judgement | None:
        """A timestamp equated with a series of days matches only at midnight."""
        column, join = field_of(stamp.inlined), self.join
        on_the_left = any(other.written is left for left, _ in join.equalities)
        source = join.left if on_the_left else join.right
        if (
            not column
            or column.kind is not ColumnType.TIMESTAMP
            or join.only_filters
            or source.needs
        ):
            return None
        rows = Rows.alone(self.context, join.block, [source])
        days = rows.selecting({"k": other.written.copy()})

        def matches(value: exp.Expr) -> exp.Expr:
            listed = exp.Subquery(this=trees.select(trees.same(["k"]), days.copy()))
            return trees.count_if(exp.In(this=value, query=listed))

        counts = {
            "matched": matches(trees.name(column.name)),
            "matched_by_day": matches(trees.date(trees.name(column.name))),
        }
        probe = rows.finish(trees.select(counts, column.table.node()))
        exact, by_day = self._keep("time_of_day", self.context.scheduler.ask(probe)).counts or (
            0,
            0,
        )
        if exact * 2 >= by_day:
            return None
        note = f"{column} has a time of day, so {exact:,} of those days' {by_day:,} rows match."
        return Judgement("wrong_key", note, f"Cast {column.spelling} to a date first.")

    def _keep(self, suffix: str, answer: Answer) -> Answer:
        self.probes.append(self.context.keep(f"{self.stem}.{suffix}", answer))
        return answer
