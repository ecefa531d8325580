"""A statement as relations that read one another: tables, SELECT blocks and set operations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from pytest_ledger.sql import group_by
from pytest_ledger.sql.positions import Positions
from pytest_ledger.sql.syntax import conjuncts, folds_group, makes_rows, unwrap, walk_own
from pytest_ledger.sql.tables import Catalog, Shared, Table, identifier

if TYPE_CHECKING:
    from pytest_ledger.sql.views import View


class UnreadableError(Exception):
    """The statement, or a piece of it, has a shape we do not follow. The message says which."""


@dataclass(eq=False, repr=False)
class Source(Shared):
    """One use of a relation: an item of FROM, an arm of a set operation, or a subquery."""

    alias: str
    relation: Relation
    node: exp.Expr
    owner: Block | SetOperation
    join: exp.Join | None = None
    optional: bool = False  # an outer join may fill it with NULLs
    renames: dict[str, str] = field(default_factory=dict)  # from `AS t(a, b)` to the relation's
    needs: set[Source] = field(default_factory=set)  # the sources it reads laterally

    @property
    def label(self) -> str:
        """A name for people: the table's, else the CTE's, else the alias."""
        if isinstance(self.relation, Table):
            return self.relation.name
        return self.node.meta_get("written") or self.alias

    @property
    def only_filters(self) -> bool:
        return self.join is not None and self.join.is_semi_or_anti_join

    @property
    def brings_one_row(self) -> bool:
        """Whether the kind of join, whatever its condition, never repeats a row."""
        method = self.join.method if self.join else ""
        return self.only_filters or method in ("ASOF", "POSITIONAL")

    def inner_name(self, name: str) -> str:
        return self.renames.get(name, name)

    def column(self, inner_name: str) -> exp.Column:
        """A reference to one of the relation's columns, valid in the owner."""
        name = next((k for k, v in self.renames.items() if v == inner_name), inner_name)
        column = exp.Column(this=identifier(name), table=identifier(self.alias))
        column.meta["source"] = self
        return column


def told_apart(names: Mapping[Source, str]) -> list[str]:
    """The sources' names, with its alias after each name that several share."""
    shared = Counter(names.values())
    return [
        f"{name} (as {source.alias})" if shared[name] > 1 and source.alias != name else name
        for source, name in names.items()
    ]


@dataclass(eq=False, repr=False)
class Block(Shared):
    """One SELECT."""

    query: exp.Select
    name: str = "main"
    sources: dict[str, Source] = field(default_factory=dict)
    subqueries: list[Source] = field(default_factory=list)
    nodes: list[exp.Expr] = field(default_factory=list)  # its own syntax, subqueries left out
    outer_columns: list[exp.Column] = field(default_factory=list)  # correlated, at any depth
    parent: Block | None = None
    joins: list[Any] | None = None  # kept by `joins_in`

    @property
    def view(self) -> str | None:
        """The view that it is written in, if it is not the statement's own."""
        name: str | None = self.query.meta_get("view")
        return name

    @cached_property
    def outputs(self) -> dict[str, exp.Expr]:
        named: dict[str, exp.Expr] = {}
        for projection in self.query.expressions:
            named.setdefault(projection.alias_or_name, unwrap(projection))
        return named

    @cached_property
    def joined(self) -> list[Source]:
        """The sources whose rows make up the joined row."""
        return [source for source in self.sources.values() if not source.only_filters]

    @cached_property
    def where(self) -> list[exp.Expr]:
        clause = self.query.args.get("where")
        return conjuncts(clause and clause.this)

    @cached_property
    def conditions(self) -> list[tuple[exp.Expr, exp.Join | None]]:
        """Each conjunct of ON and WHERE, with the join it is written on."""
        joins = [node for node in self.nodes if isinstance(node, exp.Join)]
        on = [(term, join) for join in joins for term in conjuncts(join.args.get("on"))]
        return [*on, *((term, None) for term in self.where)]

    @cached_property
    def grouped(self) -> bool:
        return bool(self.query.args.get("group")) or any(map(folds_group, self.nodes))

    @cached_property
    def group_keys(self) -> list[exp.Expr]:
        """Every expression that some output group is keyed by."""
        return group_by.all_keys(self.query, self.outputs)

    @cached_property
    def coarsest_keys(self) -> list[exp.Expr]:
        """The keys of the largest groups; ROLLUP, CUBE and GROUPING SETS have several sizes."""
        return group_by.coarsest_keys(self.query, self.outputs)

    @cached_property
    def distinct(self) -> bool:
        clause = self.query.args.get("distinct")
        return clause is not None and not clause.args.get("on")

    @property
    def collapses(self) -> bool:
        """Whether its rows are new ones rather than the joined rows."""
        return self.grouped or self.distinct

    @cached_property
    def explodes(self) -> bool:
        """Whether the select list turns one joined row into several."""
        return any(makes_rows(n) for o in self.outputs.values() for n in walk_own(o))

    @property
    def limit(self) -> int | None:
        clause = self.query.args.get("limit")
        count = clause and (clause.args.get("expression") or clause.args.get("count"))
        options = clause and clause.args.get("limit_options")
        if options and (options.args.get("percent") or options.args.get("with_ties")):
            return None
        return int(count.name) if isinstance(count, exp.Literal) and count.is_int else None

    def sorted_by(self, key: exp.Expr) -> exp.Expr:
        """The expression behind an ORDER BY or DISTINCT ON key, which may name an output."""
        if isinstance(key, exp.Column) and not key.table:
            return self.outputs.get(key.name, key)
        return key

    @property
    def sort_keys(self) -> list[exp.Expr]:
        order = self.query.args.get("order")
        return [self.sorted_by(unwrap(key.this)) for key in order.expressions] if order else []

    def partition(self, window: exp.Window) -> list[exp.Expr]:
        named = {w.name: w for w in self.query.args.get("windows") or []}
        base = named.get(window.text("alias"), window)
        return list(window.args.get("partition_by") or base.args.get("partition_by") or [])


@dataclass(eq=False, repr=False)
class SetOperation(Shared):
    """UNION, INTERSECT or EXCEPT, with a chain of one kind flattened."""

    query: exp.SetOperation
    arms: list[Source] = field(default_factory=list)

    @cached_property
    def names(self) -> list[str]:
        if self.query.args.get("by_name"):
            return list(dict.fromkeys(n for arm in self.arms for n in names_of(arm.relation)))
        return names_of(self.arms[0].relation)

    @property
    def suppliers(self) -> list[Source]:
        """The arms whose values can reach the result."""
        return self.arms if isinstance(self.query, exp.Union) else self.arms[:1]

    @property
    def collapses(self) -> bool:
        args = self.query.args
        plain = isinstance(self.query, exp.Union) and not args.get("distinct")
        return not plain or bool(args.get("limit") or args.get("offset"))

    def output(self, arm: Source, name: str) -> exp.Expr:
        """What one arm puts in the column `name`."""
        own = names_of(arm.relation)
        if self.query.args.get("by_name"):
            return arm.column(name) if name in own else exp.Null()
        if name not in self.names or len(own) != len(self.names):
            raise UnreadableError("the columns of a set operation's arms cannot be lined up")
        return arm.column(own[self.names.index(name)])


@dataclass(eq=False, repr=False)
class Opaque(Shared):
    """Rows whose columns we do not follow: a function, VALUES, a pivot or a recursive CTE."""

    query: exp.Expr
    inner: list[Relation] = field(default_factory=list)


Relation = Table | Block | SetOperation | Opaque


def names_of(relation: Relation) -> list[str]:
    match relation:
        case Table():
            return list(relation.fields)
        case Block():
            return [projection.alias_or_name for projection in relation.query.expressions]
        case SetOperation():
            return relation.names
        case Opaque():
            return names_of(relation.inner[0]) if isinstance(relation.query, exp.CTE) else []


def inputs_of(relation: Relation) -> list[Relation]:
    match relation:
        case Table():
            return []
        case Block():
            return [s.relation for s in (*relation.sources.values(), *relation.subqueries)]
        case SetOperation():
            return [arm.relation for arm in relation.arms]
        case Opaque():
            return relation.inner


def under(*roots: Relation) -> list[Relation]:
    """The roots and all they read, each once, inputs first."""
    ordered: list[Relation] = []
    seen: set[Relation] = set()
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        relation, done = pending.pop()
        if done:
            ordered.append(relation)
        elif relation not in seen:
            seen.add(relation)
            pending.append((relation, True))
            pending += ((child, False) for child in reversed(inputs_of(relation)))
    return ordered


def source_of(column: exp.Expr) -> Source | None:
    source: Source | None = column.meta_get("source")
    return source


def sources_in(node: exp.Expr, block: Block) -> list[Source]:
    """The sources of `block`, or of blocks around it, that the expression reads."""
    visible: list[Block] = [block]
    while visible[-1].parent:
        visible.append(visible[-1].parent)
    found = (source_of(column) for column in node.find_all(exp.Column, bfs=False))
    return list(dict.fromkeys(s for s in found if s and s.owner in visible))


@dataclass(eq=False)
class BoundQuery:
    """A statement taken apart, with every column bound to its source."""

    text: str
    catalog: Catalog
    root: Relation
    ctes: dict[str, exp.CTE]  # lifted out of the tree under unique names, inputs first
    recursive: bool
    positions: Positions
    views: list[View]  # those that were opened

    @cached_property
    def relations(self) -> list[Relation]:
        return under(self.root)

    @cached_property
    def all_blocks(self) -> list[Block]:
        return [relation for relation in self.relations if isinstance(relation, Block)]

    @cached_property
    def blocks(self) -> list[Block]:
        """Those to look for faults in. An upstream or ephemeral dbt model answers for its own."""
        return [each for each in self.all_blocks if not (each.view and self.catalog.model.built)]

    @cached_property
    def tables(self) -> list[Table]:
        return [relation for relation in self.relations if isinstance(relation, Table)]

    @cached_property
    def nodes(self) -> list[exp.Expr]:
        return [node for block in self.all_blocks for node in block.nodes]

    @cached_property
    def most_rows(self) -> int:
        """In any of its tables, by the catalog's estimate."""
        return max((table.stored.rows or 0 for table in self.tables), default=0)

    @cached_property
    def conditions(self) -> list[exp.Expr]:
        """Each conjunct of every ON and WHERE."""
        return [condition for block in self.all_blocks for condition, _ in block.conditions]

    @cached_property
    def uses(self) -> dict[Relation, list[Source]]:
        """Where each relation is read as an item of FROM or an arm of a set operation."""
        found: dict[Relation, list[Source]] = {relation: [] for relation in self.relations}
        for relation in self.relations:
            if isinstance(relation, Block | SetOperation):
                own = relation.sources.values() if isinstance(relation, Block) else relation.arms
                for source in own:
                    found[source.relation].append(source)
        return found

    def positions_of(self, node: exp.Expr) -> Positions:
        """Of the text that the node is written in: the statement's, or a view's."""
        every = (self.positions, *(view.positions for view in self.views))
        return next((each for each in every if each.written(node) is not None), self.positions)

    @property
    def root_order(self) -> exp.Order | None:
        """The ORDER BY of the result."""
        return None if isinstance(self.root, Table) else self.root.query.args.get("order")

    @cached_property
    def result_blocks(self) -> list[Block]:
        """The SELECTs that write the statement's own output columns."""
        found, pending = [], [self.root]
        while pending:
            relation = pending.pop()
            if isinstance(relation, Block):
                found.append(relation)
            elif isinstance(relation, SetOperation):
                pending += (arm.relation for arm in reversed(relation.suppliers))
        return found

    def show(self, node: exp.Expr) -> str:
        """The node as SQL for people to read, quoted only where it must be."""
        plain = node.copy()
        for name in plain.find_all(exp.Identifier):
            name.set("quoted", not name.name.isidentifier())
        return self.catalog.dialect.generate(plain, copy=False, comments=False)
