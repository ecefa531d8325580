"""Proofs from the columns that are unique in today's tables, whether or not they are keys."""

from collections.abc import Iterable

from pytest_ledger.probes.context import Context, is_unique
from pytest_ledger.sql.keys import Prover
from pytest_ledger.sql.relations import Relation
from pytest_ledger.sql.tables import Table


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
        columns = tuple(field for field in fields if field.name in wanted)
        counts = self._context.cardinality(columns)[1].counts if columns else None
        return counts is not None and counts[0] > 0 and is_unique(counts)
