"""Proofs from the columns that are unique in today's tables, whether or not they are keys."""

from collections.abc import Iterable

from sqlglot import exp

from pytest_ledger.probes.context import Context, is_unique
from pytest_ledger.sql.keys import Prover
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.relations import Relation
from pytest_ledger.sql.tables import SIZEABLE_TABLE, Field, Table


class MeasuringProver(Prover):
    """Each question may cost a probe of a whole table. An empty table proves nothing."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.holds)
        self._context = context

    def unique(self, relation: Relation, names: Iterable[str]) -> bool:
        wanted = set(names)
        if super().unique(relation, wanted):
            return True
        fields = relation.fields.values() if isinstance(relation, Table) else ()
        columns = tuple(f for f in fields if f.name in wanted and self._may_measure(f))
        if not columns or self._context.repeats_in_play(columns):
            return False
        counts = self._context.cardinality(columns)[1].counts
        return counts is not None and counts[0] > 0 and is_unique(counts)

    def _may_measure(self, field: Field) -> bool:
        return True


class _LookupProver(MeasuringProver):
    """Measures only what the smaller tables are joined on, which all statements share."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        equalities = (each for each in context.statement.nodes if isinstance(each, exp.EQ))
        pairs = [(each.left, each.right) for each in equalities]
        ends = [e for pair in pairs if all(isinstance(e, exp.Column) for e in pair) for e in pair]
        self._joined = {field_of(variant) for end in ends for variant in inline(end)}

    def _may_measure(self, field: Field) -> bool:
        table = field.table
        is_smaller = (table.stored.rows or 0) < self._context.statement.most_rows
        may_be_key = is_smaller or field is table.first
        return field in self._joined and may_be_key and not self._context.is_dear(table)


def lookups(context: Context) -> Prover | None:
    """For a statement over a sizeable table: a prover that spares another pass over its join."""
    if context.lookups is None and context.statement.most_rows >= SIZEABLE_TABLE:
        context.lookups = _LookupProver(context)
    return context.lookups
