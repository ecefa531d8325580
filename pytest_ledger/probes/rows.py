"""Probes over a statement's own rows, with columns carried up from the scopes beneath."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self, TypeVar

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.sql.lineage import Path
from pytest_ledger.sql.relations import (
    Block,
    SetOperation,
    Source,
    UnreadableError,
    source_of,
    sources_in,
)
from pytest_ledger.sql.syntax import conjuncts
from pytest_ledger.sql.tables import Table, identifier

if TYPE_CHECKING:
    from pytest_ledger.probes.context import Context

_Query = TypeVar("_Query", bound=exp.Query)
_NUMBERS_WITHOUT_ORDER = ("duckdb", "sqlite", "postgres", "mysql", "bigquery", "trino", "presto")


@dataclass
class _Copy:
    """A private copy of a block, or of one arm of a UNION ALL beside the others."""

    select: exp.Select
    grouped: bool = False
    other_arms: list[exp.Select] = field(default_factory=list)

    def add(self, expression: exp.Expr, alias: str) -> None:
        group = self.select.args.get("group")
        by_all = group and group.args.get("all") and not group.expressions
        if self.grouped and not by_all and not isinstance(expression, exp.AggFunc):
            self.select.group_by(expression.copy(), copy=False)
        self.select.append("expressions", trees.named(expression, alias))
        for arm in self.other_arms:
            arm.append("expressions", trees.named(exp.Null(), alias))


class Rows:
    """Builds one probe on a copy of a block."""

    def __init__(self, context: Context, select: exp.Select) -> None:
        self.context = context
        self.select = select
        self.per_outer_row: list[exp.Expr] = []  # more group keys, for a correlated block
        self._copies: dict[Path, _Copy] = {(): _Copy(select)}
        self._ctes: list[exp.CTE] = []
        self._identities: dict[Path, list[exp.Expr]] = {}
        self._numbered: list[tuple[exp.Select, Source]] = []
        self._carried = 0

    @classmethod
    def joined(
        cls, context: Context, block: Block, where: Sequence[exp.Expr] | None = None
    ) -> Self:
        """The rows of the block's FROM that pass its WHERE, or else these conditions."""
        args = block.query.args
        select = exp.Select(
            from_=args["from_"].copy() if args.get("from_") else None,
            joins=[join.copy() for join in args.get("joins") or []],
            laterals=[lateral.copy() for lateral in args.get("laterals") or []],
        )
        if where is None:
            where = [args["where"].this] if args.get("where") else []
        if where:
            select.set("where", exp.Where(this=trees.all_of([each.copy() for each in where])))
        rows = cls(context, select)
        rows._decorrelate(block)
        return rows

    @classmethod
    def returned(cls, context: Context, block: Block, *, limited: bool) -> Self:
        """The rows that the block returns, before or after its LIMIT."""
        select = block.query.copy()
        by_name = {output.alias_or_name: output for output in reversed(select.expressions)}
        if len(by_name) < len(select.expressions):  # a derived table cannot repeat a name
            select.set("expressions", list(by_name.values()))
        if not limited or block.outer_columns:
            for clause in ("limit", "offset"):
                select.set(clause, None)
        distinct = select.args.get("distinct")
        if not select.args.get("limit") and not (distinct and distinct.args.get("on")):
            select.set("order", None)
        rows = cls(context, select)
        rows._decorrelate(block)
        if block.grouped and rows.per_outer_row:
            select.group_by(*(key.copy() for key in rows.per_outer_row), copy=False)
        return rows

    @classmethod
    def alone(cls, context: Context, block: Block, sources: Sequence[Source]) -> Self:
        """Some of the block's sources, under the conditions that read nothing else."""
        if any(not source.needs.issubset(sources) for source in sources):
            raise UnreadableError("a lateral source cannot be read on its own")
        first, *others = (_without_joins(source.node) for source in sources)
        select = exp.Select(
            from_=exp.From(this=first), joins=[exp.Join(this=n, kind="CROSS") for n in others]
        )
        own = [
            condition.copy()
            for condition, join in block.conditions
            if (read := sources_in(condition, block))
            and set(read).issubset(sources)
            and (
                not join or not join.side or (join.side == "LEFT" and source_of(join.this) in read)
            )
        ]
        if own:
            select.set("where", exp.Where(this=trees.all_of(own)))
        return cls(context, select)

    def carry(self, path: Path, expression: exp.Expr) -> exp.Expr:
        """Bring an expression of the block that owns `path[-1]` up to this one."""
        self._owner(path)
        for depth in range(len(path) - 1, 0, -1):
            self._carried += 1
            alias = f"_carried{self._carried}"
            self._copies[path[:depth]].add(expression, alias)
            expression = trees.name(alias, path[depth - 1].alias)
        return expression

    def identity(self, path: Path) -> list[exp.Expr]:
        """Expressions that tell the rows at the end of `path` apart, NULL where there is none."""
        if path not in self._identities:
            source = path[-1]
            keys = source.relation.keys if isinstance(source.relation, Table) else []
            key = next(filter(self.context.holds, keys), None)
            own = [self.carry(path, source.column(column.name)) for column in key or ()]
            self._identities[path] = own or self.place(path)
        return [column.copy() for column in self._identities[path]]

    def place(self, path: Path) -> list[exp.Expr]:
        """An identity that rests on no key. Ask once for each path."""
        source = path[-1]
        hidden = source.relation.stored.row_id if isinstance(source.relation, Table) else ()
        own: list[exp.Expr] = [trees.name(name, source.alias) for name in hidden]
        own = own or [self._number(path)]
        return [self.carry(path, column) for column in own]

    def selecting(
        self, columns: Mapping[str, exp.Expr], where: Sequence[exp.Expr] = ()
    ) -> exp.Select:
        """The finished SELECT, with these columns and further conditions."""
        for alias, expression in columns.items():
            self.select.append("expressions", trees.named(expression, alias))
        if where:
            written = self.select.args.get("where")
            conditions = [written.this, *where] if written else where
            self.select.set("where", exp.Where(this=trees.all_of(conditions)))
        return self.select

    def define(self, name: str, query: exp.Query) -> None:
        """Add a CTE that comes after all the others."""
        self._ctes.insert(0, trees.cte(name, query))

    def share_ctes(self, other: Rows) -> None:
        """For rows that go into one probe with others. Call it before anything is carried."""
        self._ctes = other._ctes

    def finish(self, probe: exp.Select) -> exp.Select:
        """Put the CTEs that the probe reads in front of it."""
        for numbered, source in self._numbered:
            _name_columns(numbered, source, [probe, self.select, *self._ctes])
        return with_ctes(self.context, probe, self._ctes[::-1])

    def _decorrelate(self, block: Block) -> None:
        """Join in every value that the blocks around this one can give it."""
        wanted: dict[Source, dict[str, exp.Expr]] = {}
        for column in block.outer_columns:
            if source := source_of(column):
                wanted.setdefault(source, {})[column.name] = column.copy()
        for source, columns in wanted.items():
            self.per_outer_row += (column.copy() for column in columns.values())
            values = trees.select(columns, _without_joins(source.node), distinct=True)
            inner, joins = self.select.args.get("from_"), self.select.args.get("joins") or []
            first = [exp.Join(this=inner.this, kind="CROSS")] if inner else []
            self.select.set("from_", exp.From(this=trees.derived(values, source.alias)))
            self.select.set("joins", [*first, *joins])

    def _owner(self, path: Path) -> _Copy:
        """The copy of the block or arm in which `path[-1]` is a source."""
        for depth in range(1, len(path)):
            if path[:depth] not in self._copies:
                node = _find(self._copies[path[: depth - 1]].select, "source", path[depth - 1])
                self._copies[path[:depth]] = self._open(node, path[depth])
        return self._copies[path[:-1]]

    def _open(self, node: exp.Expr, inner: Source) -> _Copy:
        relation = inner.owner
        if shared := node.meta.pop("cte", None):
            private = f"{shared}_{len(self._ctes) + 1}_probed"
            self._ctes.append(trees.cte(private, relation.query.copy()))
            query = self._ctes[-1].this
            node.set("this", identifier(private))
        else:
            query = _find(node, "relation", relation)
        if isinstance(relation, Block):
            assert isinstance(query, exp.Select)
            return _Copy(query, relation.grouped)
        # The arm that carries goes first: some engines type a column by its first two arms.
        first, *others = (
            _arm(relation, arm) for arm in sorted(relation.arms, key=lambda a: a is not inner)
        )
        union: exp.Query = first
        for arm in others:
            union = exp.Union(this=union, expression=arm, distinct=False)
        query.replace(union)
        return _Copy(first, other_arms=others)

    def _number(self, path: Path) -> exp.Expr:
        """Number the rows of a source that has no key to trust."""
        source = path[-1]
        if source.needs:
            raise UnreadableError(f"the rows of the lateral source {source.alias} have no identity")
        owner = self._owner(path).select
        node = _find(owner, "source", source)
        window = exp.Window(this=exp.RowNumber(), over="OVER")
        if self.context.scheduler.warehouse.dialect not in _NUMBERS_WITHOUT_ORDER:
            window.set("order", exp.Order(expressions=[exp.Ordered(this=exp.Null())]))
        numbered = exp.Select(expressions=[exp.Star(), trees.named(window, "_row_number")])
        self._numbered.append((numbered, source))
        where = owner.args.get("where")  # no engine moves a filter beneath a window
        own = [c.copy() for c in conjuncts(where and where.this) if _reads_only(c, source)]
        if own and not source.optional:
            numbered.set("where", exp.Where(this=trees.all_of(own)))
        wrapper = trees.derived(numbered, source.alias)
        wrapper.set("joins", node.args.pop("joins", None))
        node.replace(wrapper)
        numbered.set("from_", exp.From(this=node))
        return trees.name("_row_number", source.alias)


def with_ctes(context: Context, probe: _Query, own: Sequence[exp.CTE] = ()) -> _Query:
    """The probe, behind its `own` CTEs and those of the statement that any of them reads."""
    statement = context.statement
    needed: set[str] = set()
    pending: list[exp.Expr] = [probe, *own] if statement.ctes else []
    while pending:
        for reference in pending.pop().find_all(exp.Table):
            if (name := reference.meta_get("cte")) and name not in needed:
                needed.add(name)
                pending.append(statement.ctes[name])
    if ctes := [*(cte.copy() for name, cte in statement.ctes.items() if name in needed), *own]:
        probe.set("with_", exp.With(expressions=ctes, recursive=statement.recursive))
    return probe


def _arm(union: SetOperation, arm: Source) -> exp.Select:
    query = arm.node.unnest() if isinstance(arm.node, exp.Subquery) else arm.node
    assert isinstance(query, exp.Query)
    node = trees.derived(query.copy(), arm.alias)
    node.meta["source"] = arm
    return trees.select({name: union.output(arm, name) for name in union.names}, node)


def _find(copy: exp.Expr, key: str, value: object) -> exp.Expr:
    marked = (node for node in copy.bfs() if node.meta_get(key) is value)
    return next(node for node in marked if not isinstance(node, exp.Column))


def _reads_only(condition: exp.Expr, source: Source) -> bool:
    columns = {source_of(column) for column in condition.find_all(exp.Column)}
    return columns == {source} and not condition.find(exp.Query, exp.Rand)


def _name_columns(numbered: exp.Select, source: Source, readers: Sequence[exp.Expr]) -> None:
    """In place of its `*`, since a role may be allowed only some of a table's columns."""
    table = source.relation
    if not isinstance(table, Table) or source.renames:
        return
    columns = (column for tree in readers for column in tree.find_all(exp.Column))
    read = {c.name for c in columns if source.alias in (c.text("table"), c.name)}
    if read - {"_row_number"} <= table.fields.keys():  # and not the whole row, as one value
        named = (source.column(name) for name in table.fields if name in read)
        numbered.set("expressions", [*named, numbered.expressions[-1]])


def _without_joins(node: exp.Expr) -> exp.Expr:
    copy = node.copy()
    copy.set("joins", None)
    return copy
