"""A join that the model does not account for: a relationship it lacks, or the wrong key."""

from __future__ import annotations

from pytest_ledger.checks.joins.judgement import Judgement, condition, join_on
from pytest_ledger.evidence.joins import Relationship
from pytest_ledger.probes.context import Context, is_unique, spell
from pytest_ledger.probes.overlap import Overlap, dropped_rows, overlap
from pytest_ledger.sql import naming
from pytest_ledger.sql.joins import Join
from pytest_ledger.sql.roles import JoinBasis, TablePair, share_a_name, stored_sides
from pytest_ledger.sql.tables import ColumnType, Field

# The share of keys that must resolve. Small integers overlap by accident, so they need more, and
# against the model's word it takes all.
ANY, MOST, NEARLY_ALL, ALL = 0.0, 0.5, 0.9, 1.0


class UndeclaredJoin:
    def __init__(
        self, context: Context, join: Join, table_pair: TablePair, stem: str, probes: list[str]
    ) -> None:
        assert table_pair.suspect
        self.context, self.table_pair, self.stem, self.probes = context, table_pair, stem, probes
        self.roles, self.pair, self.inner = context.roles, table_pair.suspect, join.inner
        self.declared = context.catalog.between(*table_pair.tables)
        self.sides = (join.left, join.right)
        self.both_ways = (self.pair.fields, self.pair.fields[::-1])

    def judge(self) -> Judgement:
        if self.table_pair.basis is JoinBasis.CONFLICT:
            return self._wrong(", and ".join(map(self._role, self.pair.fields)))
        if reason := self._misnamed():
            return self._wrong(reason)
        found = overlap(self.context, *stored_sides(self.table_pair.pairs))
        if found.answer.result is None or found.never_meet:
            return Judgement("undeclared", overlap=found)
        if not all(found.keys):
            self._keep(found)
            return Judgement("undetermined", f"one side of {self.pair} holds no keys to compare")
        judgement = self._by_share(found)
        if judgement.overlap is None:
            self._keep(found)
        return judgement

    def _by_share(self, found: Overlap) -> Judgement:
        left, right = self.pair.fields
        either = max(found.share(0), found.share(1))
        if self.pair.temporal or any(map(naming.discriminator, self.pair.fields)):
            return self._needs(ANY, either, found)
        if share_a_name(self.pair) or self.roles.kinds(left) & self.roles.kinds(right):
            return self._needs(MOST, either, found)
        needed = ALL if self.declared else NEARLY_ALL if left.kind is ColumnType.INTEGER else MOST
        keys = [self.roles.identifies(column) for column in self.pair.fields]
        if all(keys) or not any(keys) or len(self.table_pair.pairs) > 1:
            return self._needs(needed, either, found)
        side = keys.index(None)
        (loose, other), key = self.both_ways[side], keys[1 - side]
        assert key
        if loose.aggregation in ("additive", "averageable"):
            return self._wrong(f"{loose} is a measure, and {self._role(other)}")
        if key is other:
            return self._needs(needed, found.share(side), found)
        if self.declared and left.table is not right.table:
            return self._wrong(f"{self._role(other)}, and {loose} is not declared to")
        return self._needs(ALL, self._share_in(loose, key), found)

    def _needs(self, needed: float, share: float, found: Overlap) -> Judgement:
        resolve = f"only {share:.0%} of the keys of {self.pair} resolve"
        if share >= needed:
            return self._missing_relationship(found, share)
        if needed == ALL and share < NEARLY_ALL:
            return self._wrong(resolve)
        return Judgement("undetermined", f"{resolve}, too few to show a relationship")

    def _misnamed(self) -> str | None:
        """A column that is named after one key, and holds its values, is joined to another."""
        for column, other in self.both_ways:
            twin = naming.namesake(column, other.table)
            if twin and twin is not other and self._share_in(column, twin) >= NEARLY_ALL:
                return f"{column} holds the values of {twin}"
        left, right = map(self.roles.kinds, self.pair.fields)
        if self.pair.temporal or share_a_name(self.pair) or not (left and right) or left & right:
            return None
        for column, other in self.both_ways:
            for key in [] if self.roles.identifies(column) else self.roles.named_keys(column):
                if self._share_in(column, key) >= NEARLY_ALL:
                    return f"{column} holds the keys of {key.table.name}, and {self._role(other)}"
        return None

    def _share_in(self, column: Field, key: Field) -> float:
        return self._keep(overlap(self.context, [column.node()], [key.node()])).share(0)

    def _keep(self, found: Overlap) -> Overlap:
        self.probes.append(self.context.keep(f"{self.stem}.resolves", found.answer))
        return found

    def _role(self, column: Field) -> str:
        key = self.roles.identifies(column) or self.roles.named_keys(column)[0]
        role = f"identifies {column.table.name} rows" if key is column else f"refers to {key}"
        return f"{column} {role}"

    def _wrong(self, why: str) -> Judgement:
        note = f"The statement joins on {condition([self.pair.fields], self.sides)}, but {why}."
        return Judgement("wrong_key", note, join_on(self.declared, *self.sides))

    def _missing_relationship(self, found: Overlap, share: float) -> Judgement:
        """With the relationship in the model's format, and the cardinality that the tables have."""
        sides = [tuple(pair.fields[side] for pair in self.table_pair.pairs) for side in (0, 1)]
        measured = [self.context.cardinality(side)[1].counts for side in sides]
        unique = [is_unique(counts) for counts in measured if counts]
        if len(unique) < 2:
            return Judgement("undeclared", overlap=found)
        source, target = sorted(
            (0, 1), key=lambda n: (unique[n], sides[n] in sides[n][0].table.keys, spell(sides[n]))
        )
        relationship = Relationship(
            from_=list(map(str, sides[source])),
            to=list(map(str, sides[target])),
            cardinality=("many_to_many", "many_to_one", "one_to_one")[sum(unique)],
            share=round(share, 4),
        )
        judgement = Judgement("undeclared", overlap=found, relationship=relationship)
        if self.inner:
            stored, tables = stored_sides(self.table_pair.pairs), self.table_pair.tables
            answer = dropped_rows(self.context, stored[source], stored[target])
            judgement.dropped = (tables[source], tables[target]), answer
        return judgement
