"""A window with its named parts written out, and the probes that several checks make of one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from pytest_ledger.checks.groups import result_rows
from pytest_ledger.checks.operands import is_read, readers
from pytest_ledger.checks.scope import Scope
from pytest_ledger.probes import trees
from pytest_ledger.sql.syntax import decorated, is_constant, number, parent_of, unwrap, walk_own
from pytest_ledger.sql.tables import ColumnType


@dataclass
class Over:
    node: exp.Window
    scope: Scope
    partition: list[exp.Expr]
    order: list[exp.Ordered]
    frame: exp.WindowSpec | None

    @classmethod
    def of(cls, call: exp.Expr, scope: Scope) -> Over | None:
        """None for a call that is no window."""
        node, block = decorated(call), scope.block
        if not isinstance(node, exp.Window) or block.outer_columns:
            return None
        if node is not next(n for n in block.nodes if isinstance(n, exp.Window) and n == node):
            return None  # one that is written twice is looked at once
        named = {each.name: each for each in block.query.args.get("windows") or []}
        chain = [node]
        while (base := named.pop(chain[-1].text("alias"), None)) is not None:
            chain.append(base)
        partition, order, frame = (
            next(filter(None, (each.args.get(key) for each in chain)), None)
            for key in ("partition_by", "order", "spec")
        )
        return cls(node, scope, list(partition or []), order.expressions if order else [], frame)

    @property
    def keys(self) -> list[exp.Expr]:
        """What it is ordered by, but for a test that only puts another key's NULLs last."""
        keys = [unwrap(key.this) for key in self.order]
        tests = ((key, key.find(exp.Is)) for key in keys)
        return [
            key
            for key, test in tests
            if not (test and test.this in keys and len(list(key.find_all(exp.Column))) == 1)
        ]

    @property
    def subject(self) -> str:
        return ", ".join(map(self.scope.name, self.keys or self.partition))

    def call(self, function: exp.Expr, *, within: Sequence[exp.Expr] = ()) -> exp.Window:
        """Another function over the same rows in the same order."""
        partition = (each.copy() for each in (*self.partition, *within))
        return trees.window(function, partition, (k.copy() for k in self.order), self.scope.engine)

    def may_tie(self) -> bool:
        """False if keys prove that no two rows of a partition share a place in the order."""
        block = self.scope.block
        fixed = self.scope.context.prover.fix(block, values=[*self.partition, *self.keys])
        return not (all(map(fixed.covers, block.group_keys)) if block.grouped else fixed.whole_row)

    def shown(self) -> list[exp.Expr]:
        """The outputs beside it that a later step reads, or the result shows."""
        found = []
        for output in self.scope.block.outputs.values():
            field = self.scope.field(output) if isinstance(output, exp.Column) else None
            if is_constant(output) or (field and field.kind is ColumnType.OTHER):
                continue  # JSON, for one, may not be compared
            if not any(isinstance(n, exp.Window | exp.Explode) for n in walk_own(output)):
                found += [output] if is_read(output, self.scope) else []
        return found

    def cuts(self) -> Iterator[tuple[exp.Expr, int]]:
        """The tests that keep only its first places, each with how many."""
        windows = (each for each in self.scope.block.nodes if isinstance(each, exp.Window))
        copies = (each for each in windows if each == self.node)
        for reader in (each for copy in copies for each in readers(copy, self.scope)):
            test = parent_of(reader)
            if isinstance(test, exp.EQ | exp.LTE | exp.LT) and (place := number(test.right)):
                yield test, int(place) - isinstance(test, exp.LT)
            elif isinstance(test, exp.EQ) and (place := number(test.left)):
                yield test, int(place)

    def tied_groups(self, *, across: int | None = None, alike_too: bool = False) -> int:
        """How many sets of rows tie in the order, and differ in what is shown.

        With `across`, only the ties between that place and the next count.
        """
        tied = [each for each in (*self.partition, *self.keys) if not is_constant(each)]
        others = [each for each in self.shown() if each not in tied]
        if not (others or alike_too) or not self.may_tie():
            return 0
        rows = result_rows(self.scope)
        keys = trees.numbered("_key", (each.copy() for each in tied))
        keys["_place"] = self.call(exp.Rank()) if self.order else trees.integer(1)
        values = trees.numbered("_value", (each.copy() for each in others))
        size, place = trees.name("n"), trees.name("_place")
        read = rows.selecting(keys | values)
        kinds = trees.select(trees.same(keys) | {"n": trees.count()}, read, group=keys | values)
        test = "SUM(_1) > 1" if alike_too else "COUNT(*) > 1"
        if across:
            test += f" AND _2 <= {across} AND _2 + SUM(_1) > {across + 1}"
        met = trees.when(trees.sql(test, size, place), trees.integer(1))
        ties = trees.select({"met": met}, kinds, group=keys)
        probe = trees.select({"ties": trees.count(trees.name("met"))}, ties)
        return int(self.scope.counts(rows.finish(probe))["ties"])

    def count(self, values: Sequence[exp.Expr], tests: Mapping[str, str]) -> dict[str, int]:
        """How many of the rows that it sees pass each test of the values."""
        rows, own = result_rows(self.scope), trees.numbered("_value", (v.copy() for v in values))
        names = list(map(trees.name, own))
        counts = {name: trees.count_if(trees.sql(test, *names)) for name, test in tests.items()}
        return self.scope.counts(rows.finish(trees.select(counts, rows.selecting(own))))

    def looks_back_at(self, value: exp.Expr) -> bool:
        """Whether the SELECT also takes this value from a neighbouring row, to check it."""
        neighbours = (n for n in self.scope.block.nodes if isinstance(n, exp.Lag | exp.Lead))
        return any(unwrap(each.this) == value for each in neighbours)
