"""Summarising the many side of a join first, so that the SELECT around it adds up the parts."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from pytest_ledger.fixing.branches import Branch, columns_in
from pytest_ledger.sql.aggregates import Aggregate
from pytest_ledger.sql.relations import Source, UnreadableError, source_of
from pytest_ledger.sql.syntax import is_aggregate, is_typed
from pytest_ledger.text import Edit


class Summary:
    def __init__(self, branch: Branch) -> None:
        self.branch, self.edit, self.block = branch, branch.edit, branch.block
        self.tied = branch.columns([term.node for term in branch.ties])
        self.head: Source = (source_of(self.tied[0]) if self.tied else None) or branch.sources[0]
        self.outputs: dict[str, str] = {}  # SQL by name

    def edits(self, counts: Sequence[Aggregate]) -> list[Edit]:
        """`counts` are counts of joined rows that are to stay counts of the branch's rows."""
        branch = self.branch
        every = (Aggregate(self.block, node) for node in self.block.nodes if is_aggregate(node))
        folded = [each for each in every if self._folds(each)]
        inside = {id(node) for each in folded for node in each.node.dfs()}
        plain = [column for column in branch.uses if id(column) not in inside]
        edits = [edit for column in (*self.tied, *plain) for edit in self._key(column)]
        keys = list(self.outputs.values())
        edits += (self._added_up(each) for each in (*folded, *counts))
        named = (
            sql if sql in keys else f"{sql} {self.edit.keywords('AS')} {self.edit.name(name)}"
            for name, sql in self.outputs.items()
        )
        ending = self.edit.keywords(" GROUP BY ") + ", ".join(keys) if keys else ""
        if not keys and not branch.optional:
            ending = self.edit.keywords(" HAVING COUNT(*) > 0")
        return [*dict.fromkeys(edits), *branch.wrapped(", ".join(named), self.head, ending)]

    def _folds(self, aggregate: Aggregate) -> bool:
        """Whether it reads the branch alone, and more of it than the columns it is tied by."""
        read = [column for column, _ in columns_in(aggregate.node, self.block)]
        own = self.branch.columns([aggregate.node])
        if not own or aggregate.over_groups:
            return False
        if aggregate.invariant and all(column in self.tied for column in own):
            return False
        if len(own) < len(read) or aggregate.windowed:
            raise UnreadableError("an aggregate reads both sides")
        return True

    def _key(self, column: exp.Column) -> list[Edit]:
        source = source_of(column)
        assert source is not None
        sql = self.edit.name(column.name)
        if len(self.branch.sources) > 1:
            sql = f"{self.edit.alias(source)}.{sql}"
        if self.outputs.setdefault(column.name, sql) != sql:
            raise UnreadableError("two of its columns have one name")
        is_named_as_before = source is self.head or not is_typed(column)
        if is_named_as_before or not self.edit.written(column).text("table"):
            return []
        return [self.edit.replace(column, self._outside(column.name))]

    def _added_up(self, aggregate: Aggregate) -> Edit:
        edit, node, value = self.edit, aggregate.node, aggregate.value
        stem = value.name if isinstance(value, exp.Column) else None
        if isinstance(aggregate.call, exp.Sum | exp.Min | exp.Max) and not aggregate.distinct:
            kind = aggregate.call.key
            name = stem if stem and kind == "sum" else f"{kind}_{stem or 'value'}"
            if not stem and isinstance(alias := edit.written(node).parent, exp.Alias):
                name = alias.alias.lower()
            part = self._part(edit.text(node), name)
            is_absent = aggregate.counts_rows and not self.branch.columns([node])
            top = "SUM(COALESCE(_1, 1))" if is_absent and self.branch.optional else f"{kind}(_1)"
            return edit.rewrite(node, top, part)
        is_count = isinstance(aggregate.call, exp.Count)
        if is_count and (not aggregate.distinct or self._is_key(value)):
            part = self._part(edit.text(node), f"{stem or 'row'}_count")
            if self.branch.optional and not self.branch.columns([node]):
                return edit.rewrite(node, "SUM(COALESCE(_1, 1))", part)  # COUNT(*) of no partner
            may_be_empty = self.branch.optional or not self.block.group_keys
            return edit.rewrite(node, "COALESCE(SUM(_1), 0)" if may_be_empty else "SUM(_1)", part)
        if isinstance(node, exp.Avg) and value is not None and not aggregate.distinct:
            total = self._part(edit.write("SUM(_1)", value), f"sum_{stem or 'value'}")
            count = self._part(edit.write("COUNT(_1)", value), f"{stem or 'value'}_count")
            mean = edit.keywords("1.0 * SUM({}) / NULLIF(SUM({}), 0)").format(total, count)
            return edit.replace(node, f"({mean})" if isinstance(node.parent, exp.Binary) else mean)
        raise UnreadableError(f"{aggregate.label} cannot be added up from parts")

    def _is_key(self, value: exp.Expr | None) -> bool:
        """Whether it is the head's own key, so that no value of it is in two parts."""
        if not isinstance(value, exp.Column) or source_of(value) is not self.head:
            return False
        keys = getattr(self.head.relation, "keys", ())
        return any([field.name for field in key] == [value.name] for key in keys)

    def _part(self, sql: str, name: str) -> str:
        free, count = name, 1
        while self.outputs.setdefault(free, sql) != sql:
            count += 1
            free = f"{name}_{count}"
        return self._outside(free)

    def _outside(self, name: str) -> str:
        return f"{self.edit.alias(self.head)}.{self.edit.name(name)}"
