"""Whether a join is on the right columns: what the model says, held against the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.analysis import naming
from pytest_ledger.analysis.joins import Join
from pytest_ledger.analysis.lineage import field_of, fields_in, fields_tested
from pytest_ledger.analysis.roles import End, Meeting, Pair, Standing, share_a_name
from pytest_ledger.analysis.tables import Field, Kind, Table
from pytest_ledger.gathering.probes import trees
from pytest_ledger.gathering.probes.inquiry import Inquiry, Json, is_unique, spell
from pytest_ledger.gathering.probes.overlap import Overlap, dropped_rows, overlap
from pytest_ledger.gathering.probes.prober import Answer
from pytest_ledger.gathering.probes.rows import Rows

# The share of keys that must resolve. Small integers overlap by accident, so they need more.
ENOUGH, ENOUGH_BY_ACCIDENT = 0.5, 0.9


@dataclass
class Judgement:
    status: str
    note: str | None = None
    fix: str | None = None
    probes: list[str] = field(default_factory=list)
    meeting: Meeting | None = None
    overlap: Overlap | None = None  # of an undeclared join
    dropped: tuple[tuple[Table, Table], Answer] | None = None  # the first's rows with no partner
    relationship: Json | None = None  # as the model could declare it

    @property
    def never_meets(self) -> bool:
        """Whether a declared relationship's columns both hold keys, and share none."""
        counts = self.dropped and self.dropped[1].counts
        return bool(counts and counts[0] == counts[1] and counts[2] and counts[3])

    @property
    def severity(self) -> int:
        if self.status == "wrong_key" or (self.overlap and self.overlap.never_meet):
            return 3
        named = bool(self.meeting and self.meeting.pairs) + bool(self.dropped) + self.never_meets
        return {"undetermined": 2, "undeclared": 1}.get(self.status, named - 3)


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
            judgement.meeting, judgement.probes = meeting, self.probes
            judgements.append(judgement)
        return max(judgements, key=lambda judgement: judgement.severity)

    def _by_standing(self, meeting: Meeting) -> Judgement:
        written = " AND ".join(map(str, meeting.pairs))
        match meeting.standing:
            case Standing.DECLARED:
                return self._declared(meeting)
            case Standing.HALF_KEY if missing := self._missing_half(meeting):
                note = f"The statement joins on {written} alone, which is only part of a key."
                return Judgement("wrong_key", note, f"Also join on {missing}.")
            case Standing.FOLLOWS | Standing.HALF_KEY:
                if meeting.relationship and self.both_repeat and not self.join.has_inequality:
                    source, target = meeting.relationship.pairs[0]
                    self.inquiry.halved.add((source.table, target.table))
                return Judgement(
                    "declared", f"{written} follows from the model: both sides hold the same key."
                )
            case Standing.COMPARES:
                return Judgement(
                    "declared", f"{written} only filters rows that the model's joins relate."
                )
            case Standing.COMPUTED:
                note = "A join on a range, a date or a computed value needs no declaration."
                return Judgement("declared", note)
            case Standing.CONFLICT:
                assert meeting.suspect
                left, right = map(self._role, meeting.suspect.fields)
                return self._wrong(meeting, f"{left}, and {right}")
            case Standing.UNDECLARED:
                return self._undeclared(meeting)

    def _declared(self, meeting: Meeting) -> Judgement:
        assert meeting.relationship
        source, target = meeting.relationship.pairs[0]
        forward = meeting.pairs[0].fields[0] is source

        def without_partner(pairs: list[Pair]) -> Answer:
            sides = _stored_sides(pairs)
            return dropped_rows(self.inquiry, *(sides if forward else sides[::-1]))

        answer = without_partner(meeting.pairs)
        if meeting.extras and answer.counts and self.join.natural:
            natural = without_partner([*meeting.pairs, *meeting.extras])
            self.probes.append(self.inquiry.keep(f"{self.stem}.natural", natural))
            if natural.counts and (lost := natural.counts[1] - answer.counts[1]):
                also = " AND ".join(map(str, meeting.extras))
                note = f"NATURAL also joins on {also}, which leaves {lost:,} rows with no partner."
                return Judgement("wrong_key", note, "Name the join's columns with USING or ON.")
        return Judgement("declared", dropped=((source.table, target.table), answer))

    def _missing_half(self, meeting: Meeting) -> str | None:
        """The rest of a composite key, if the data shows that the written part is not enough."""
        assert meeting.relationship
        declared, mentioned = meeting.relationship.pairs, fields_tested(self.join.conditions)
        missing = [ends for ends in declared if mentioned.isdisjoint(ends)]
        if not (self.both_repeat or self._is_ambiguous(meeting, missing)):
            return None
        return " AND ".join(f"{a} = {b}" for a, b in missing)

    def _is_ambiguous(self, meeting: Meeting, missing: list[tuple[Field, Field]]) -> bool:
        """Whether a number that several rows share is looked up, or grouped by, on its own."""
        assert meeting.relationship
        referred = {target for _, target in meeting.relationship.pairs}
        ends = [e for pair in meeting.pairs for e in (pair.left, pair.right) if e.field in referred]
        written = tuple(end.field for end in ends if end.field)
        blocks = self.inquiry.reading.blocks
        tested = fields_tested(condition for block in blocks for condition, _ in block.conditions)
        if any(end.summarised for end in ends) or all(map(tested.issuperset, missing)):
            return False
        if not any(map(naming.numbers_rows, written)):
            return False
        stem, answer = self.inquiry.cardinality(written)
        self.probes.append(stem)
        return answer.counts is not None and not is_unique(answer.counts)

    def _emptied(self, meeting: Meeting) -> Judgement | None:
        """A further equality whose two sides share no value leaves the join with no rows."""
        ends = [(p.left, p.right) for p in meeting.extras if not p.temporal] + meeting.computed
        for left, right in ends:
            if lost := self._misses_time_of_day(left, right) or self._misses_time_of_day(
                right, left
            ):
                return lost
            if left.over_table is None or right.over_table is None:
                continue
            columns = [*fields_in(left.over_table), *fields_in(right.over_table)]
            looks_up = any(end.plain and end.field and end.field.is_key for end in (left, right))
            dated = any(column.temporal for column in columns) and not looks_up
            if dated or len(set(columns)) < len(columns):
                continue  # the row before, or the same month: there need not be one
            found = self._overlap([left.over_table], [right.over_table])
            if found.never_meet:
                shown = [self.inquiry.reading.show(end.written) for end in (left, right)]
                note = "{} and {} share no value, so the join matches no row.".format(*shown)
                return Judgement(
                    "wrong_key",
                    note,
                    "Drop that condition, or join on columns that hold the same keys.",
                )
        return None

    def _misses_time_of_day(self, stamp: End, other: End) -> Judgement | None:
        """A timestamp equated with a series of days matches only at midnight."""
        column = field_of(stamp.inlined)
        if column is None or column.kind is not Kind.TIMESTAMP or self.join.only_filters:
            return None
        join = self.join
        source = (
            join.left if any(other.written is left for left, _ in join.equalities) else join.right
        )
        if source.needs:
            return None
        rows = Rows.alone(self.inquiry, join.block, [source])
        days = rows.selecting({"k": other.written.copy()})

        def matches(value: exp.Expr) -> exp.Expr:
            listed = exp.Subquery(this=trees.select({"k": trees.name("k")}, days.copy()))
            return trees.count_if(exp.In(this=value, query=listed))

        day = trees.date(trees.name(column.name))
        counts = {"matched": matches(trees.name(column.name)), "matched_by_day": matches(day)}
        probe = rows.finish(trees.select(counts, column.table.node()))
        exact, by_day = self.inquiry.ask(f"{self.stem}.time_of_day", probe, self.probes).counts or (
            0,
            0,
        )
        if exact * 2 >= by_day:
            return None
        note = (
            f"{column} has a time of day, so {exact:,} of the {by_day:,} rows on those days match."
        )
        return Judgement(
            "wrong_key", note, f"Cast {column.spelling} to a date before comparing it."
        )

    def _undeclared(self, meeting: Meeting) -> Judgement:
        pair = meeting.suspect
        assert pair
        if misnamed := self._misnamed(pair):
            return self._wrong(meeting, misnamed)
        found = overlap(self.inquiry, *_stored_sides(meeting.pairs))
        if found.answer.result is None or found.never_meet:
            return Judgement("undeclared", overlap=found)
        share, enough = self._share(meeting, pair, found)
        if share >= enough and share > 0:
            return self._as_declared(meeting, Judgement("undeclared", overlap=found), share)
        self.probes.append(self.inquiry.keep(f"{self.stem}.resolves", found.answer))
        if not all(found.keys):
            return Judgement("undetermined", f"one side of {pair} holds no keys to compare")
        resolve = f"only {share:.0%} of the keys of {pair} resolve"
        if enough == 1 and share < ENOUGH_BY_ACCIDENT:
            return self._wrong(meeting, resolve)
        return Judgement("undetermined", f"{resolve}, too few to show a relationship")

    def _share(self, meeting: Meeting, pair: Pair, found: Overlap) -> tuple[float, float]:
        """The share of keys that resolve, and the share needed: all, against the model's word."""
        roles, either = self.inquiry.roles, max(found.share(0), found.share(1))
        if pair.temporal or any(map(naming.discriminator, pair.fields)):
            return either, 0
        keys = [roles.identifies(column) for column in pair.fields]
        if share_a_name(pair) or not self._kinds(pair.fields[0]).isdisjoint(
            self._kinds(pair.fields[1])
        ):
            return either, ENOUGH
        related = bool(self.inquiry.catalog.between(*meeting.tables))
        by_accident = ENOUGH_BY_ACCIDENT if pair.fields[0].kind is Kind.INTEGER else ENOUGH
        if all(keys) or not any(keys) or len(meeting.pairs) > 1:
            return either, 1 if related else by_accident
        loose = keys.index(None)
        column, key = pair.fields[loose], keys[1 - loose]
        assert key
        if column.aggregation in ("additive", "averageable"):
            return 0, 1
        if key is pair.fields[1 - loose]:
            return found.share(loose), 1 if related else by_accident
        if related and meeting.tables[0] is not meeting.tables[1]:
            return 0, 1
        return self._overlap([column.node()], [key.node()]).share(0), 1

    def _kinds(self, column: Field) -> set[str]:
        """What the column identifies, by declaration or else by name."""
        key = self.inquiry.roles.identifies(column)
        named = self.inquiry.roles.named_keys(column) if key in (None, column) else []
        return {naming.entity(each.table) for each in ([key] if key else []) + named}

    def _misnamed(self, pair: Pair) -> str | None:
        """A column that is named after one table, and holds its keys, is joined to another's."""
        for column, other in (pair.fields, pair.fields[::-1]):
            twin = naming.namesake(column, other.table)
            if twin and twin is not other and self._holds_keys_of(column, twin):
                return f"{column} holds the values of {twin}"
        kinds = [self._kinds(column) for column in pair.fields]
        if pair.temporal or share_a_name(pair) or not all(kinds) or kinds[0] & kinds[1]:
            return None
        for column, other in (pair.fields, pair.fields[::-1]):
            if self.inquiry.roles.identifies(column):
                continue
            for key in self.inquiry.roles.named_keys(column):
                if self._holds_keys_of(column, key):
                    return f"{column} holds the keys of {key.table.name}, and {self._role(other)}"
        return None

    def _holds_keys_of(self, column: Field, key: Field) -> bool:
        return self._overlap([column.node()], [key.node()]).share(0) >= ENOUGH_BY_ACCIDENT

    def _overlap(self, left: list[exp.Expr], right: list[exp.Expr]) -> Overlap:
        found = overlap(self.inquiry, left, right)
        self.probes.append(self.inquiry.keep(f"{self.stem}.resolves", found.answer))
        return found

    def _role(self, column: Field) -> str:
        key = self.inquiry.roles.identifies(column) or self.inquiry.roles.named_keys(column)[0]
        return (
            f"{column} identifies {column.table.name} rows"
            if key is column
            else f"{column} refers to {key}"
        )

    def _wrong(self, meeting: Meeting, why: str) -> Judgement:
        declared = self.inquiry.catalog.between(*meeting.tables)
        ways = " or ".join(" AND ".join(f"{a} = {b}" for a, b in each.pairs) for each in declared)
        note = f"The statement joins on {meeting.suspect}, but {why}."
        return Judgement("wrong_key", note, f"Join on {ways}." if ways else None)

    def _as_declared(self, meeting: Meeting, judgement: Judgement, share: float) -> Judgement:
        """Add the relationship in the model's format, with the cardinality that the tables have."""
        sides = [tuple(pair.fields[side] for pair in meeting.pairs) for side in (0, 1)]
        measured = [self.inquiry.cardinality(side)[1].counts for side in sides]
        unique = [is_unique(counts) for counts in measured if counts]
        if len(unique) < 2:
            return judgement
        source, target = sorted(
            (0, 1), key=lambda n: (unique[n], sides[n] in sides[n][0].table.keys, spell(sides[n]))
        )
        judgement.relationship = {
            "from": list(map(str, sides[source])),
            "to": list(map(str, sides[target])),
            "cardinality": ("many_to_many", "many_to_one", "one_to_one")[sum(unique)],
            "share": round(share, 4),
        }
        if self.join.inner:
            stored = _stored_sides(meeting.pairs)
            tables = meeting.tables[source], meeting.tables[target]
            judgement.dropped = tables, dropped_rows(self.inquiry, stored[source], stored[target])
        return judgement


def _stored_sides(pairs: list[Pair]) -> list[list[exp.Expr]]:
    """The left ends, then the right ones, each as an expression over its stored table."""
    ends = ([pair.left for pair in pairs], [pair.right for pair in pairs])
    return [[end.over_table for end in side if end.over_table] for side in ends]
