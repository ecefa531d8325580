"""Whether a join is on the right columns: what the model says, held against the data."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.gathering.probes import trees
from pytest_ledger.gathering.probes.inquiry import Inquiry, is_unique
from pytest_ledger.gathering.probes.judgement import Judgement, condition
from pytest_ledger.gathering.probes.overlap import dropped_rows, overlap
from pytest_ledger.gathering.probes.prober import Answer
from pytest_ledger.gathering.probes.rows import Rows
from pytest_ledger.gathering.probes.undeclared_joins import UndeclaredJoin
from pytest_ledger.sql.joins import Join
from pytest_ledger.sql.lineage import field_of, fields_in, fields_tested
from pytest_ledger.sql.roles import End, Meeting, Pair, Standing, stored_sides
from pytest_ledger.sql.tables import Field, Kind, Relationship

_SOUND = {
    Standing.FOLLOWS: "{} follows from the model: both sides hold the same key.",
    Standing.HALF_KEY: "{} is part of a key, and here it is enough.",
    Standing.COMPARES: "{} only filters rows that the model's joins relate.",
    Standing.COMPUTED: "A join on a range, a date or a computed value needs no declaration.",
}


class KeyJudge:
    """Judges one join, keeping the probes behind the judgement."""

    def __init__(self, inquiry: Inquiry, join: Join, stem: str, both_repeat: bool) -> None:
        self.inquiry, self.join, self.stem = inquiry, join, stem
        self.both_repeat = both_repeat
        self.probes: list[str] = []

    def judge(self, meetings: Sequence[Meeting]) -> Judgement:
        """The worst of the judgements on the join's meetings."""
        judgements = []
        for meeting in meetings:
            judgement = self._emptied(meeting) or self._by_standing(meeting)
            if failure := self.inquiry.unanswered(self.probes):
                judgement = Judgement("undetermined", failure)
            judgement.meeting, judgement.probes = meeting, self.probes
            judgements.append(judgement)
        return max(judgements, key=lambda judgement: judgement.severity)

    def _by_standing(self, meeting: Meeting) -> Judgement:
        relationship = meeting.relationship
        if meeting.standing in (Standing.CONFLICT, Standing.UNDECLARED):
            return UndeclaredJoin(self.inquiry, self.join, meeting, self.stem, self.probes).judge()
        if relationship and meeting.standing is Standing.DECLARED:
            return self._declared(meeting, relationship)
        written = condition(pair.fields for pair in meeting.pairs)
        if relationship and meeting.standing is Standing.HALF_KEY:
            mentioned = fields_tested(self.join.conditions)
            missing = [ends for ends in relationship.pairs if mentioned.isdisjoint(ends)]
            if missing and (self.both_repeat or self._is_ambiguous(meeting, missing)):
                note = f"The statement joins on {written} alone, which is only part of a key."
                return Judgement("wrong_key", note, f"Also join on {condition(missing)}.")
        if relationship and self.both_repeat and not self.join.has_inequality:
            source, target = relationship.pairs[0]
            self.inquiry.halved.add((source.table, target.table))
        return Judgement("declared", _SOUND[meeting.standing].format(written))

    def _declared(self, meeting: Meeting, relationship: Relationship) -> Judgement:
        source, target = relationship.pairs[0]
        forward = meeting.pairs[0].fields[0] is source

        def without_partner(pairs: list[Pair]) -> Answer:
            sides = stored_sides(pairs)
            return dropped_rows(self.inquiry, *(sides if forward else sides[::-1]))

        answer = without_partner(meeting.pairs)
        if meeting.extras and answer.counts and self.join.natural:
            natural = self._keep("natural", without_partner([*meeting.pairs, *meeting.extras]))
            if natural.counts and (lost := natural.counts[1] - answer.counts[1]):
                also = condition(pair.fields for pair in meeting.extras)
                note = f"NATURAL also joins on {also}, which leaves {lost:,} rows with no partner."
                return Judgement("wrong_key", note, "Name the join's columns with USING or ON.")
        return Judgement("declared", dropped=((source.table, target.table), answer))

    def _is_ambiguous(self, meeting: Meeting, missing: list[tuple[Field, Field]]) -> bool:
        """Whether a number that several rows share is looked up, or grouped by, on its own."""
        tested = fields_tested(self.inquiry.reading.conditions)
        if not meeting.number or all(map(tested.issuperset, missing)):
            return False
        stem, answer = self.inquiry.cardinality(meeting.number)
        self.probes.append(stem)
        return answer.counts is not None and not is_unique(answer.counts)

    def _emptied(self, meeting: Meeting) -> Judgement | None:
        """A further equality that the two sides cannot meet leaves the join with no rows."""
        ends = [(p.left, p.right) for p in meeting.extras if not p.temporal] + meeting.computed
        for left, right in ends:
            lost = self._by_time_of_day(left, right) or self._by_time_of_day(right, left)
            if lost := lost or self._by_sharing_nothing(left, right):
                return lost
        return None

    def _by_sharing_nothing(self, left: End, right: End) -> Judgement | None:
        if left.over_table is None or right.over_table is None:
            return None
        identifies = self.inquiry.roles.identifies
        columns = [*fields_in(left.over_table), *fields_in(right.over_table)]
        looks_up = any(end.plain and end.field and identifies(end.field) for end in (left, right))
        dated = any(column.temporal for column in columns) and not looks_up
        if dated or len(set(columns)) < len(columns):
            return None  # the row before, or the same month: there need not be one
        found = overlap(self.inquiry, [left.over_table], [right.over_table])
        self._keep("resolves", found.answer)
        if not found.never_meet:
            return None
        shown = " and ".join(self.inquiry.reading.show(end.written) for end in (left, right))
        fix = "Drop that condition, or join on columns that hold the same keys."
        return Judgement("wrong_key", f"{shown} share no value, so the join matches no row.", fix)

    def _by_time_of_day(self, stamp: End, other: End) -> Judgement | None:
        """A timestamp equated with a series of days matches only at midnight."""
        column, join = field_of(stamp.inlined), self.join
        on_the_left = any(other.written is left for left, _ in join.equalities)
        source = join.left if on_the_left else join.right
        if not column or column.kind is not Kind.TIMESTAMP or join.only_filters or source.needs:
            return None
        rows = Rows.alone(self.inquiry, join.block, [source])
        days = rows.selecting({"k": other.written.copy()})

        def matches(value: exp.Expr) -> exp.Expr:
            listed = exp.Subquery(this=trees.select(trees.same(["k"]), days.copy()))
            return trees.count_if(exp.In(this=value, query=listed))

        counts = {
            "matched": matches(trees.name(column.name)),
            "matched_by_day": matches(trees.date(trees.name(column.name))),
        }
        probe = rows.finish(trees.select(counts, column.table.node()))
        exact, by_day = self._keep("time_of_day", self.inquiry.prober.ask(probe)).counts or (0, 0)
        if exact * 2 >= by_day:
            return None
        note = f"{column} has a time of day, so {exact:,} of those days' {by_day:,} rows match."
        return Judgement("wrong_key", note, f"Cast {column.spelling} to a date first.")

    def _keep(self, suffix: str, answer: Answer) -> Answer:
        self.probes.append(self.inquiry.keep(f"{self.stem}.{suffix}", answer))
        return answer
