"""Whether a join is on the right columns: what the model says, held against the data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from pytest_ledger.checks.joins.cardinality import Cardinality
from pytest_ledger.checks.joins.half_keys import HalfKey
from pytest_ledger.checks.joins.judgement import Judgement, condition, expects_declarations, noted
from pytest_ledger.checks.joins.mends import Mender
from pytest_ledger.checks.joins.undeclared import UndeclaredJoin
from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.context import Context
from pytest_ledger.probes.overlap import Side, dropped_probe, dropped_rows, overlap
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.joins import Join
from pytest_ledger.sql.lineage import field_of, fields_in
from pytest_ledger.sql.relations import told_apart
from pytest_ledger.sql.roles import (
    SUGGESTED,
    ColumnPair,
    JoinBasis,
    JoinSide,
    TablePair,
    stored_sides,
)
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import ColumnType, Relationship

_STAMP_AND_DAY = {ColumnType.TIMESTAMP, ColumnType.DATE}
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod)
_SOUND = {
    JoinBasis.FOLLOWS: "Both sides of {} hold the same key.",
    JoinBasis.HALF_KEY: "{} is part of a key, and repeats no row here.",
    JoinBasis.COMPARES: "{} only filters rows that other conditions have joined.",
    JoinBasis.COMPUTED: "A join on a range, a date or a computed value needs no declaration.",
}


class KeyJudge:
    """Judges one join, keeping the probes behind the judgement."""

    def __init__(
        self, context: Context, join: Join, stem: str, cardinality: Cardinality | None
    ) -> None:
        self.context, self.join, self.stem = context, join, stem
        self.cardinality = cardinality
        self.probes: list[str] = []

    def judge(self, table_pairs: Sequence[TablePair]) -> Judgement:
        """The worst of the judgements on the join's table_pairs."""
        judgements = []
        for table_pair in table_pairs:
            judgement = self._too_natural(table_pair) or self._emptied(table_pair)
            judgement = judgement or self._by_basis(table_pair)
            if not judgement.is_wrong and table_pair.pairs:
                half = HalfKey(self.context, self.join, table_pair, self.cardinality, self.probes)
                judgement = half.judge() or judgement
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
        if table_pair.basis is JoinBasis.COMPUTED and (doubt := self._doubt(table_pair)):
            return noted(doubt)
        sides = (self.join.left, self.join.right)
        written = condition((pair.fields for pair in table_pair.pairs), sides)
        return Judgement("declared", _SOUND[table_pair.basis].format(written))

    def _doubt(self, table_pair: TablePair) -> str | None:
        """Why a join that no model could declare may still not be what was meant."""
        join, references = self.join, self.context.references
        if all(isinstance(each, exp.NEQ) for each in join.conditions):
            if join.left.relation is join.right.relation and len(join.block.joined) == 2:
                return None  # every pair of a table's rows
            names = " to ".join(told_apart({s: s.label for s in (join.right, join.left)}))
            return f"Only <> ties {names}, so each row meets nearly every row of the other."
        for ends in table_pair.computed if len(join.conditions) == 1 else ():
            for key, worked in (ends, ends[::-1]):
                value = worked.over_table
                if not (key.field and value and isinstance(unwrap(value), _ARITHMETIC)):
                    continue
                column, *others = fields_in(value)
                if others or column.temporal or column.table is key.field.table:
                    continue
                for link in references.between(column.table, key.field.table):
                    if any(key.field in pair for pair in link.pairs):
                        shown = self.context.statement.show(worked.written)
                        return (
                            f"{key.field} is joined to the calculated value {shown}, "
                            f"though the tables are related by {condition(link.pairs)}."
                        )
        return None

    def _sides(self, pairs: list[ColumnPair], relationship: Relationship) -> Sequence[Side]:
        """The referring side first."""
        sides = stored_sides(pairs)
        return sides if pairs[0].fields[0] is relationship.pairs[0][0] else sides[::-1]

    def _too_natural(self, table_pair: TablePair) -> Judgement | None:
        """NATURAL joins on every shared name, and not only on the key."""
        if not self.join.natural or not table_pair.pairs:
            return None
        written = {frozenset(pair.fields): pair for pair in (*table_pair.pairs, *table_pair.extras)}
        if len(written) < 2:
            return None
        related = self.context.references.between(*table_pair.tables)
        for link in related or self._possible_references(written.values()):
            if not {frozenset(ends) for ends in link.pairs} < written.keys():
                continue
            key = [written.pop(frozenset(ends)) for ends in link.pairs]
            ways = (self._sides(each, link) for each in (key, [*key, *written.values()]))
            both = self.context.scheduler.ask_together(*(dropped_probe(*way) for way in ways))
            own, natural = (self._keep("natural", answer).counts for answer in both)
            if own and natural and (lost := natural[1] - own[1]):
                also = condition(pair.fields for pair in written.values())
                why = f"NATURAL also joins on {also}, which leaves {lost:,} rows with no partner"
                if not related:
                    return Judgement(
                        "undetermined", f"{condition(link.pairs)} may be the key; {why}"
                    )
                mends = Mender(self.context, self.join).not_natural(key)
                fix = "Name the join's columns with USING or ON."
                return Judgement("wrong_key", f"{why}.", fix, mends=mends)
            break
        return None

    def _possible_references(self, pairs: Iterable[ColumnPair]) -> Iterator[Relationship]:
        for pair in pairs:
            for ends in () if pair.temporal else (pair.fields, pair.fields[::-1]):
                if self.context.references.refers(*ends):
                    yield Relationship((ends,), SUGGESTED)

    def _declared(self, table_pair: TablePair, relationship: Relationship) -> Judgement:
        source, target = relationship.pairs[0]
        if large := next((t for t in table_pair.tables if t.is_large), None):
            by = "The model" if self.context.catalog.has_model else "A foreign key"
            uncounted = f"{large.name} is large, so rows with no partner were not counted"
            return Judgement(
                "declared", f"{by} declares {condition(relationship.pairs)}; {uncounted}."
            )
        answer = dropped_rows(self.context, *self._sides(table_pair.pairs, relationship))
        found = Judgement("declared", dropped=((source.table, target.table), answer))
        total, _, _, partners = answer.counts or (1, 0, 0, 1)
        written = condition(relationship.pairs)
        if not total or not partners:
            empty = target.table if total else source.table
            found.note = f"{empty.name} has no rows, so the join on {written} was not tested."
        elif found.never_meets and not expects_declarations(self.context):
            found.note = f"{written} is declared, but the two columns share no value today."
        found.noted = found.note is not None
        if not found.noted and not self.context.catalog.has_model:
            found.note = f"A foreign key declares {written}."
        return found

    def _emptied(self, table_pair: TablePair) -> Judgement | None:
        """A further equality that the two sides cannot meet leaves the join with no rows."""
        ends = [
            (p.left, p.right) for p in table_pair.extras if not p.temporal
        ] + table_pair.computed
        suspect = table_pair.suspect
        if suspect and {end.kind for end in suspect.fields} == _STAMP_AND_DAY:
            sides = (suspect.left, suspect.right)
            return self._by_time_of_day(*sides) or self._by_time_of_day(*sides[::-1])
        for left, right in ends:
            lost = self._by_time_of_day(left, right) or self._by_time_of_day(right, left)
            if lost := lost or self._by_sharing_nothing(left, right):
                return lost
        return None

    def _by_sharing_nothing(self, left: JoinSide, right: JoinSide) -> Judgement | None:
        if left.over_table is None or right.over_table is None or self.join.excludes:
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
        note = f"{column} has a time of day, so only {exact:,} of its {by_day:,} rows match a day."
        mends = Mender(self.context, join).as_a_day(stamp.written)
        return Judgement("wrong_key", note, f"Cast {column.spelling} to a date first.", mends=mends)

    def _keep(self, suffix: str, answer: Answer) -> Answer:
        self.probes.append(self.context.keep(f"{self.stem}.{suffix}", answer))
        return answer
