"""A join that no declaration accounts for: a reference that the data bears out, or the wrong key.

Declarations and data settle most joins. Where they leave a doubt, as two columns of small integers
always do, the names say which other reading to measure. Where names say nothing, the doubt stays
and the join is left open, so that no renaming can turn a defect into a pass or the reverse.
"""

from __future__ import annotations

from sqlglot import exp

from pytest_ledger.checks.joins import large_tables
from pytest_ledger.checks.joins.judgement import (
    Judgement,
    condition,
    expects_declarations,
    join_on,
    noted,
)
from pytest_ledger.checks.joins.mends import Mender
from pytest_ledger.evidence.joins import Relationship
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import Context, is_unique, spell
from pytest_ledger.probes.overlap import (
    Overlap,
    distinct_keys,
    dropped_rows,
    overlap,
    overlap_probe,
)
from pytest_ledger.probes.references import NEARLY_ALL
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql import naming
from pytest_ledger.sql.joins import Join
from pytest_ledger.sql.lineage import fields_tested
from pytest_ledger.sql.roles import JoinBasis, TablePair, stored_sides
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.sql.tables import ColumnType, Field

# The share of keys that must resolve. Small integers overlap by accident, so they need more, and
# against a known relationship it takes all.
ANY, MOST, ALL = 0.0, 0.5, 1.0


class UndeclaredJoin:
    def __init__(
        self, context: Context, join: Join, table_pair: TablePair, stem: str, probes: list[str]
    ) -> None:
        assert table_pair.suspect
        self.context, self.table_pair, self.stem, self.probes = context, table_pair, stem, probes
        self.join, self.pair, self.fields = join, table_pair.suspect, table_pair.suspect.fields
        self.roles, self.references = context.roles, context.references
        self.written = condition([self.fields], (join.left, join.right))
        self.both_ways = (self.fields, self.fields[::-1])
        self.alike = self.roles.named_alike(*self.fields)
        self.names_speak = any(naming.marks_keys(column.table) for column in self.fields)

    def judge(self) -> Judgement:
        if self._contradicts_declarations():
            return self._wrong(self._roles())
        if borne_out := large_tables.on_rows_in_play(self.context, self.join, self.table_pair):
            return borne_out
        found = (
            large_tables.with_a_large_key(self.context, self.table_pair)
            or large_tables.of_the_smaller(self.context, self.table_pair)
            or overlap(self.context, *stored_sides(self.table_pair.pairs))
        )
        if found.answer.result is None:
            return Judgement("undeclared", overlap=found)
        if not all(found.keys):
            judgement = self._without_keys(found)
        elif found.never_meet:
            judgement = self._never_meeting(found)
        else:
            judgement = self._misread(found) or self._by_share(found)
        if judgement.overlap is None:
            self._keep(found)
        return judgement

    def _contradicts_declarations(self) -> bool:
        """Whether the two are declared to be different keys, of tables that join another way."""
        if self.table_pair.basis is not JoinBasis.CONFLICT or any(map(self._pinned, self.fields)):
            return False
        tables = self.table_pair.tables
        if self.roles.in_one_table(self.pair) or self.context.catalog.between(*tables):
            return True
        if not (self.references.descends(*tables) or self.references.descends(*tables[::-1])):
            return False
        homes = [self.roles.identifies(column) or column for column in self.fields]
        found = self.references.overlap(*homes)  # one table may be a copy of the other
        return found.answer.result is not None and not found.identical

    def _without_keys(self, found: Overlap) -> Judgement:
        side = found.keys.index(0)
        column, ends = self.fields[side], (self.join.left, self.join.right)
        for kept, (end, other) in enumerate((ends, ends[::-1])):
            is_null = other.optional and not end.optional and not found.keys[kept]
            if is_null and self.references.profile(self.fields[kept]).rows:
                why = f"{self.fields[kept]} is NULL in every row"
                return Judgement("declared", f"{why}, so the outer join keeps each row once.")
        why = f"{column} holds no value, so the join on {self.written} was not tested"
        return Judgement("undetermined", why) if self.join.inner else noted(f"{why}.")

    def _never_meeting(self, found: Overlap) -> Judgement:
        left, right = self.fields
        if self.join.excludes:
            nothing = f"{left} and {right} share no value, so NOT IN excludes no row."
            return self._misread(found) or Judgement("declared", nothing)
        declared = self.context.catalog.between(*self.table_pair.tables)
        used = any(f in ends for f in self.fields for each in declared for ends in each.pairs)
        plain = self.pair.left.plain and self.pair.right.plain
        evident = used or self.pair.temporal or (plain and left.kind is not right.kind)
        why = f"The two sides of {self._all_written()} share no value"
        if not evident and (self.alike or any(map(self._discriminated, self.fields))):
            if misread := self._holds_a_namesake():
                return misread
            return noted(f"{why} today, so the join matches no row.")
        if not evident and not self.names_speak:
            return Judgement("undetermined", f"t{why[1:]}, as a wrong key or sparse data would")
        judgement = self._mended(Judgement("undeclared", f"{why}, so the join matches no row."))
        judgement.overlap = found
        return judgement

    def _holds_a_namesake(self) -> Judgement | None:
        """`orders.customer_id` is joined to `customers.sk`, and holds `customers.customer_id`."""
        for column, other in self.both_ways:
            twin = naming.namesake(column, other.table)
            if twin and twin is not other and self._share_in(column, twin) >= NEARLY_ALL:
                return self._wrong(f"{column} holds the values of {twin}")
        return None

    def _misread(self, found: Overlap) -> Judgement | None:
        """Whether the two columns turn out to hold the keys of different things."""
        if misread := self._holds_a_namesake():
            return misread
        if self.pair.temporal or self.alike or any(map(self._discriminated, self.fields)):
            return None
        one, other = map(self.references.meaning, self.fields)
        if one is None or other is None or one is other:
            return None
        own_keys = (one, other) == self.fields
        if self.table_pair.basis is JoinBasis.CONFLICT and not own_keys:
            return self._suspect(self._roles())
        resolves = max(found.share(0), found.share(1)) >= NEARLY_ALL
        if resolves and not any(map(self.references.is_counter, (one, other))):
            return None
        for column, key in zip(self.fields, (one, other), strict=True):
            if key is not column:
                self._share_in(column, key)
        routes = self.references.routes(*self.table_pair.tables)
        known = (self.roles.named_keys(f) or self.roles.identifies(f) for f in self.fields)
        if not all(k or f in (one, other) for k, f in zip(known, self.fields, strict=True)):
            is_direct = routes and len(routes[0]) == 1  # a short name is a weaker hint
            return self._suspect(self._roles()) if is_direct else None
        same_name = own_keys and one.name.lower() == other.name.lower()
        if same_name and found.identical and not (routes and len(routes[0]) == 1):
            return None  # one table extends the other
        counted_apart = own_keys and not same_name and not found.identical
        if (
            routes
            or self._has_a_better_partner(one, other)
            or not resolves
            or (counted_apart and self._both_count())
        ):
            return self._suspect(self._roles())
        if expects_declarations(self.context) or not self.names_speak:
            return None
        return noted(f"The values of {self.written} may match by accident: {self._roles()}.")

    def _has_a_better_partner(self, one: Field, other: Field) -> bool:
        """Whether either table has a column of its own for the key that the other side holds."""
        left, right = self.table_pair.tables
        return any(self.references.holder(*each) for each in ((right, one), (left, other)))

    def _both_count(self) -> bool:
        """Whether each runs with no gap from the same first number, as unrelated keys do."""
        one, other = map(self.references.profile, self.fields)
        return one.low == other.low and all(p.distinct > p.high - p.low > 0 for p in (one, other))

    def _by_share(self, found: Overlap) -> Judgement:
        left, right = self.fields
        either = max(found.share(0), found.share(1))
        if self.pair.temporal:
            return self._needs(ANY, either, found)
        if any(map(self._discriminated, self.fields)):
            return self._needs(MOST, either, found)
        if self.alike:
            return self._needs(MOST if expects_declarations(self.context) else ANY, either, found)
        related = self.references.between(*self.table_pair.tables)
        needed = ALL if related else NEARLY_ALL if left.kind is ColumnType.INTEGER else MOST
        keys = [self.references.meaning(column) for column in self.fields]
        if all(keys) or not any(keys) or len(self.table_pair.pairs) > 1:
            return self._needs(needed, either, found)
        side = keys.index(None)
        (loose, other), key = self.both_ways[side], keys[1 - side]
        assert key
        if loose.aggregation in ("additive", "averageable"):
            return self._wrong(f"{loose} is a measure, and {self._role(other)}")
        if key is other and related and self._only_counts(loose, key, related[0].pairs[0][0]):
            why = (
                f"{loose} only counts from 1, and {condition(related[0].pairs)} relates the tables"
            )
            return noted(f"The values of {self.written} may match by accident: {why}.")
        if key is other:
            return self._needs(needed, found.share(side), found)
        declared = self.context.catalog.between(*self.table_pair.tables)
        if declared and left.table is not right.table and self.roles.identifies(other):
            return self._suspect(f"{self._role(other)}, and {loose} is not declared to")
        return self._needs(ALL, self._share_in(loose, key), found)

    def _only_counts(self, column: Field, key: Field, reference: Field) -> bool:
        """Whether it looks like a line number or a quantity, more than a second reference."""
        endings = {naming.words(each.spelling)[-1:] for each in (column, reference)}
        if expects_declarations(self.context) or len(endings) == 1 or not self.names_speak:
            return False
        own, keys = map(self.references.profile, (column, key))
        return own.low == 1 and own.lies_in(keys) and own.distinct == own.high < keys.distinct

    def _needs(self, needed: float, share: float, found: Overlap) -> Judgement:
        if share < needed:
            share = max(share, *map(self._share_as_filtered, (0, 1)))
        resolve = f"only {share:.0%} of the values of {self.written} find a partner"
        if share >= needed or (share >= NEARLY_ALL and not expects_declarations(self.context)):
            return self._by_accident() or self._borne_out(found, share)
        if needed == ALL and share < NEARLY_ALL:
            return self._suspect(resolve)
        is_text = all(column.kind is ColumnType.TEXT for column in self.fields)
        if is_text and self.names_speak and not expects_declarations(self.context):
            return noted(f"The join may be right, but {resolve}.")
        return Judgement("undetermined", f"{resolve}, too few to show a relationship")

    def _by_accident(self) -> Judgement | None:
        """With no name to go by, small integers must fit this key and no other."""
        if self.names_speak or expects_declarations(self.context) or self.pair.temporal:
            return None
        keys = [column for column in self.fields if self.references.is_counter(column)]
        if not keys:
            return None
        unique = [self.references.profile(column).unique for column in self.fields]
        if self.alike and not (all(unique) and self._may_be_own_keys()):
            return None
        if sum(unique) == 1 and not self.references.has_rival(*self.both_ways[unique[0]]):
            return None
        why = f"both sides of {self.written} are small integers, which may match by accident"
        return Judgement("undetermined", f"{why}; declare the relationship in a model")

    def _may_be_own_keys(self) -> bool:
        """Whether two columns of one name may each count their own table's rows, as `id` does."""
        profile = self.references.profile
        one, other = map(profile, self.fields)
        if one.low == other.low == 1 and one.high != other.high:
            return True
        return any(
            not profile(each).unique and profile(each).lies_in(profile(key))
            for column, key in self.both_ways
            for each in column.table.fields.values()
            if each.kind is ColumnType.INTEGER
        )

    def _pinned(self, column: Field) -> set[Field]:
        """The columns beside a reference that the statement sets to a value of its own."""
        tests = (
            test
            for test in self.context.statement.conditions
            if isinstance(test, exp.EQ | exp.In) and any(map(is_constant, test.iter_expressions()))
        )
        beside = (each for each in fields_tested(tests) if each.table is column.table)
        is_own = column.is_key or column is naming.likely_key(column.table)
        return set() if is_own else {each for each in beside if each is not column}

    def _discriminated(self, column: Field) -> bool:
        """Whether the statement seems to pick one of the tables that the column may refer to."""
        sibling = naming.discriminator(column)
        return sibling is not None and sibling in self._pinned(column)

    def _share_as_filtered(self, side: int) -> float:
        """A column that refers to several tables resolves only in the rows that a filter picks."""
        source, end = ((self.join.left, self.pair.left), (self.join.right, self.pair.right))[side]
        other = (self.pair.right, self.pair.left)[side].over_table
        if not self._pinned(self.fields[side]) or self.join.only_filters or not other:
            return 0
        if source.needs or len(self.table_pair.pairs) > 1:
            return 0
        rows = Rows.alone(self.context, self.join.block, [source])
        keys = rows.selecting({"k1": end.written.copy()}, [trees.not_null(end.written.copy())])
        probe = overlap_probe(keys.distinct(copy=False), distinct_keys([other]))
        for cte in probe.args.pop("with_").expressions:
            rows.define(cte.alias, cte.this)
        answer = self.context.ask(f"{self.stem}.resolves", rows.finish(probe), self.probes)
        matched, held, _ = answer.counts or (0, 0, 0)
        return matched / held if held else 0

    def _share_in(self, column: Field, key: Field) -> float:
        if not self.references.can_compare(column, key):
            return 0
        return self._keep(self.references.overlap(column, key)).share(0)

    def _keep(self, found: Overlap) -> Overlap:
        self.probes.append(self.context.keep(f"{self.stem}.resolves", found.answer))
        return found

    def _all_written(self) -> str:
        pairs = (pair.fields for pair in self.table_pair.pairs)
        return condition(pairs, (self.join.left, self.join.right))

    def _roles(self) -> str:
        return ", and ".join(map(self._role, self.fields))

    def _role(self, column: Field) -> str:
        key = self.references.meaning(column)
        if key is column:
            return f"{column} identifies {column.table.name} rows"
        return f"{column} {'refers to' if self.roles.identifies(column) else 'holds keys of'} {key}"

    def _suspect(self, why: str) -> Judgement:
        """Wrong, provided that the names were there to speak for the join and did not."""
        if self.names_speak:
            return self._wrong(why)
        return Judgement("undetermined", f"it is on {self.written}, but {why}")

    def _wrong(self, why: str) -> Judgement:
        note = f"The statement joins on {self.written}, but {why}."
        return self._mended(Judgement("wrong_key", note))

    def _mended(self, judgement: Judgement) -> Judgement:
        join, tables = self.join, self.table_pair.tables
        related = self.references.between(*tables)
        judgement.fix = join_on(related, join.left, join.right)
        mender = Mender(self.context, join)
        judgement.mends = mender.right_key(self.pair)
        if not related and (routes := self.references.routes(*tables)):
            ways = (" and ".join(condition(link.pairs) for link in route) for route in routes)
            judgement.fix = f"Join through the tables between them: {', or '.join(ways)}."
        return judgement

    def _borne_out(self, found: Overlap, share: float) -> Judgement:
        """With the relationship in the model's format, and the cardinality that the tables have."""
        judgement = Judgement("undeclared", overlap=found)
        if not expects_declarations(self.context):
            judgement.note = (
                f"The data bears out {self._all_written()}: "
                f"{share:.0%} of one side's values are on the other."
            )
        sides = [tuple(pair.fields[side] for pair in self.table_pair.pairs) for side in (0, 1)]

        def is_one(side: int) -> bool | None:
            table = sides[side][0].table
            if table.is_large and not sides[1 - side][0].table.is_large and is_one(1 - side):
                return False  # many_to_one is true either way, and needs no scan
            if table.is_large and (table.stored.rows or 0) > 2 * found.keys[side]:
                return False
            counts = self.context.cardinality(sides[side])[1].counts
            return is_unique(counts) if counts else None

        unique = [each for each in self.context.each(is_one, (0, 1)) if each is not None]
        if len(unique) < 2:
            return judgement
        source, target = sorted(
            (0, 1), key=lambda n: (unique[n], sides[n] in sides[n][0].table.keys, spell(sides[n]))
        )
        judgement.relationship = Relationship(
            from_=list(map(str, sides[source])),
            to=list(map(str, sides[target])),
            cardinality=("many_to_many", "many_to_one", "one_to_one")[sum(unique)],
            share=round(share, 4),
        )
        if self.join.inner and not any(table.is_large for table in self.table_pair.tables):
            stored, tables = stored_sides(self.table_pair.pairs), self.table_pair.tables
            answer = dropped_rows(self.context, stored[source], stored[target])
            judgement.dropped = (tables[source], tables[target]), answer
        return judgement
