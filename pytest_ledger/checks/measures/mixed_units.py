"""One sum adds amounts that are in different currencies or units.

It is a note when a table has a column named like a currency or a unit, and a plain amount of that
table is summed or averaged over several of its values. Only names say which column the unit
describes, so it is never a defect here. A model can make it one with `non_additive_over`, and
`aggregation` then reports it.

    setup: |
      CREATE TABLE payments (currency TEXT, amount INTEGER);
      INSERT INTO payments VALUES ('EUR', 100), ('JPY', 16000);
    wrong: SELECT SUM(amount) FROM payments
    right: SELECT currency, SUM(amount) FROM payments GROUP BY currency
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import count_aggregated, over_rows
from pytest_ledger.checks.measures.amounts import stored_amount
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.naming import words
from pytest_ledger.sql.tables import ColumnType, Field
from pytest_ledger.text import how_many

_MONEY = {
    "amount",
    "amt",
    "total",
    "subtotal",
    "price",
    "cost",
    "value",
    "revenue",
    "fee",
    "balance",
}
_MONEY |= {"salary", "spend", "sale", "paid"}
_QUANTITY = {
    "quantity",
    "qty",
    "weight",
    "volume",
    "value",
    "amount",
    "length",
    "distance",
    "reading",
}
_DESCRIBES = {"currency": _MONEY, "ccy": _MONEY, "unit": _QUANTITY, "uom": _QUANTITY}
# Any other word, as in `amount_eur` or `weight_kg`, may say that the column has a unit of its own.
_NEUTRAL = {"net", "gross", "local", "original", "cent", "line", "code", "iso", "of", "measure"}


class MixedUnits(Check):
    family = "mixed_units"
    looks_at = (exp.Sum, exp.Avg)
    accuses = False

    unit: str
    groups: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        aggregate = over_rows(node, scope.block)
        amount = stored_amount(aggregate) if aggregate else None
        unit = _unit_of(amount.field) if amount else None
        if not aggregate or not amount or not unit or amount.is_declared_a_level(scope):
            return
        if groups := count_aggregated(
            scope, aggregate, "COUNT(DISTINCT _1) > 1", amount.beside(unit)
        ):
            yield cls(subject=str(amount.field), unit=str(unit), groups=groups)

    def grade(self) -> Verdict:
        groups = how_many(self.groups, "group")
        note = f"{self.subject} is added up across several values of {self.unit} in {groups}."
        return Verdict(Grade.NOTED, note, f"Group by {self.unit}, or convert to one unit first.")


def _unit_of(amount: Field) -> Field | None:
    neutral = _NEUTRAL.union(words(amount.table.stored.name))
    own = set(words(amount.spelling))
    for field in amount.table.fields.values():
        named = set(words(field.spelling)) if field.kind is ColumnType.TEXT else set()
        for word in named.intersection(_DESCRIBES) if field.declared else ():
            kinds = _DESCRIBES[word]
            if own & kinds and own <= kinds | neutral | named and named - {word} <= neutral | own:
                return field
    return None
