"""A key that the model declares does not tell its rows apart.

A key is verified before any grade relies on it. One that repeats is the model gap
`key:<table>.<columns>`, and whatever depended on it is measured instead. Mend the key or the data.
With no model it is a note about the warehouse's own constraint, and a key that holds adds no part.
A primary key that the engine enforces needs no probe. In a table of over a million rows, a key is
verified on the rows that the statement reads, and a confirmed part says so.

    setup: |
      CREATE TABLE bills (id INTEGER, total INTEGER);
      INSERT INTO bills VALUES (1, 10), (2, 20);
      CREATE TABLE lines (bill_id INTEGER, units INTEGER);
      INSERT INTO lines VALUES (1, 1), (1, 2), (2, 1);
    model: |
      tables:
        bills: {key: [id], columns: [id, total]}
        lines: {key: [bill_id], columns: [bill_id, units]}
      relationships:
        - {from: lines.bill_id, to: bills.id}
    wrong: SELECT SUM(b.total) FROM bills b JOIN lines l ON l.bill_id = b.id
    right: SELECT SUM(total) FROM bills WHERE id IN (SELECT bill_id FROM lines)
"""

from __future__ import annotations

from collections.abc import Iterator

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.evidence.traps import Trap
from pytest_ledger.ledger import Grade, Kind
from pytest_ledger.probes.context import Context, is_unique, spell


class Key(Check):
    family = "key"

    keyed_rows: int
    distinct_keys: int
    by_warehouse: bool = False  # some engines do not enforce the keys they declare
    in_play: bool = False  # only the rows that the statement reads were counted

    def grade(self) -> Verdict:
        rows = f"its {self.keyed_rows:,} rows"
        if self.in_play:
            rows = f"the {self.keyed_rows:,} rows that the statement reads"
        if self.keyed_rows == self.distinct_keys:
            rest = " The table is large, so its other rows were not read." * self.in_play
            return Verdict(Grade.CONFIRMED, f"{self.subject} is unique in {rows}.{rest}")
        held = f"{rows} hold only {self.distinct_keys:,} values"
        if self.by_warehouse:
            return Verdict(Grade.NOTED, f"The warehouse declares {self.subject} a key, but {held}.")
        note = f"The model declares {self.subject} a key, but {held}."
        return Verdict(Grade.MODEL_GAP, note, kind=Kind.KEY)


def stale_keys(context: Context) -> Iterator[Trap]:
    """Of the keys that the other checks leaned on."""
    for key, (stem, answer) in sorted(context.keys.items(), key=lambda item: spell(item[0])):
        trap = Trap(family=Key.family, subject=spell(key), proof=context.proof([], [stem]))
        if answer.failure == "permission":
            continue  # the role may not read the key, so nothing has leaned on it
        if answer.counts is None:
            trap.failure = answer.why_not
            yield trap
        elif key in context.keys_in_play or not is_unique(answer.counts):
            total, distinct, nulls = answer.counts
            trap.counts = {"keyed_rows": total - nulls, "distinct_keys": distinct}
            trap.counts["by_warehouse"] = int(not context.catalog.has_model)
            trap.counts |= {"in_play": 1} if key in context.keys_in_play else {}
            yield trap
