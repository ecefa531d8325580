"""Following a column through every scope to the table it comes from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sqlglot import exp

from pytest_ledger.sql.relations import (
    Block,
    BoundQuery,
    Opaque,
    Relation,
    SetOperation,
    Source,
    UnreadableError,
    names_of,
    source_of,
    under,
)
from pytest_ledger.sql.syntax import makes_rows, number, unwrap, walk_own
from pytest_ledger.sql.tables import Field, Shared, Table, identifier

Path = tuple[Source, ...]  # from a block down to a relation, through the relations between
Stop = Callable[[Block | SetOperation, str], bool]

MAX_STEPS = 100_000  # columns that build on one another can double at each step
MAX_PATHS = 10_000  # and so can CTEs
MAX_VARIANTS = 1_000  # and so can the choices among the arms of several UNIONs
MAX_CONSTANT_CHOICES = 2  # a date spine crosses a dozen UNIONs of 0 and 1, which tell nothing


@dataclass(frozen=True)
class Origin(Shared):
    """Where following a column ended."""

    path: Path
    name: str

    @property
    def relation(self) -> Relation:
        return self.path[-1].relation

    @property
    def field(self) -> Field | None:
        relation = self.relation
        return relation.fields.get(self.name) if isinstance(relation, Table) else None


def origin_of(node: exp.Expr) -> Origin | None:
    origin: Origin | None = node.meta_get("origin")
    return origin


def field_of(node: exp.Expr) -> Field | None:
    """The stored column that a node of an inlined expression is, if it is one."""
    found: Field | None = node.meta_get("field")
    return found


def fields_in(inlined: exp.Expr) -> list[Field]:
    return list(dict.fromkeys(filter(None, map(field_of, walk_own(inlined)))))


def origins_in(inlined: exp.Expr) -> list[Origin | None]:
    """The origin of each column; None for one that could not be placed."""
    return [origin_of(node) for node in walk_own(inlined) if isinstance(node, exp.Column)]


def inline(expression: exp.Expr, stop: Stop | None = None) -> list[exp.Expr]:
    """Copies of the expression with each column replaced by what it stands for.

    There is one copy for each choice of arms of the set operations on the way. The columns that
    remain are named `table.column` and carry their `Origin`.
    """
    inliner = _Inliner(stop)
    variants: list[exp.Expr] = []
    while inliner.choices:
        if len(variants) == MAX_VARIANTS:
            raise UnreadableError("an expression in it draws on too many arms of set operations")
        variants.append(inliner.inline(expression, inliner.choices.pop(0)))
    return variants


def first_variant(expression: exp.Expr) -> exp.Expr:
    """`inline(expression)[0]`, without writing out the other arms."""
    return _Inliner(None).inline(expression, {})


class _Inliner:
    def __init__(self, stop: Stop | None) -> None:
        self.stop = stop
        self.choices: list[dict[Path, Source]] = [{}]
        self.steps = 0

    def inline(self, expression: exp.Expr, arms: dict[Path, Source]) -> exp.Expr:
        if isinstance(bare := unwrap(expression), exp.Column):  # most are, and need no copy
            end = self._follow(bare, (), arms)[0]
            if isinstance(end, exp.Column):
                return end
        holder = exp.Paren(this=bare.copy())
        pending: list[tuple[exp.Column, Path]] = [(c, ()) for c in _columns(holder)]
        while pending:
            column, prefix = pending.pop()
            found, path = self._follow(column, prefix, arms)
            if not isinstance(found, exp.Column):
                found = found.copy()
                pending += ((inner, path) for inner in _columns(found))
                if isinstance(found, exp.Binary) and isinstance(
                    column.parent, exp.Binary | exp.Unary
                ):
                    found = exp.Paren(this=found)
            column.replace(found)
        return unwrap(holder)

    def _follow(
        self, node: exp.Expr, path: Path, arms: dict[Path, Source]
    ) -> tuple[exp.Expr, Path]:
        """Follow plain renames; end at a marked column, or at an expression and its path."""
        while isinstance(node, exp.Column):
            self.steps += 1
            if self.steps > MAX_STEPS:
                raise UnreadableError("an expression in it is too large once written out")
            source = source_of(node)
            if source is None or node.meta_get("whole_row"):
                return exp.Column(this=node.this.copy()), path
            while path and path[-1].relation is not source.owner:
                path = path[:-1]  # a lateral reference leads back out
            path, name, relation = (*path, source), source.inner_name(node.name), source.relation
            if isinstance(relation, Table | Opaque) or (self.stop and self.stop(relation, name)):
                return _marked(Origin(path, name)), path
            if isinstance(relation, SetOperation):
                if (
                    path not in arms
                    and len(arms) >= MAX_CONSTANT_CHOICES
                    and _is_constant(relation)
                ):
                    return _marked(Origin(path, name)), path
                if path not in arms:
                    self.choices += ({**arms, path: arm} for arm in relation.suppliers[1:])
                    arms[path] = relation.suppliers[0]
                node = relation.output(arms[path], name)
            elif name in relation.outputs:
                node = relation.outputs[name]
            else:
                return _marked(Origin(path, name)), path
        return node, path


def _is_constant(union: SetOperation) -> bool:
    return all(isinstance(arm.relation, Block) and not arm.relation.sources for arm in union.arms)


def _columns(node: exp.Expr) -> list[exp.Column]:
    return [child for child in walk_own(node) if isinstance(child, exp.Column)]


def _marked(origin: Origin) -> exp.Column:
    if origin.field:
        column = origin.field.node()
    else:
        column = exp.Column(this=identifier(origin.name), table=identifier(origin.path[-1].label))
    column.meta["origin"] = origin
    return column


def through_recursion(inlined: exp.Expr) -> exp.Expr:
    """For a column that a recursive CTE only hands on, the stored column it starts from."""
    origin = origin_of(inlined)
    if origin is None or not isinstance(origin.relation, Opaque):
        return inlined
    union = next(iter(origin.relation.inner), None)
    if not isinstance(union, SetOperation) or origin.name not in union.names:
        return inlined
    first, *steps = (inline(union.output(arm, origin.name))[0] for arm in union.arms)
    return first if field_of(first) and all(map(origin_of, steps)) else inlined


def seen_from(source: Source, over_table: exp.Expr) -> exp.Expr:
    """An expression over a table's fields, rewritten for the block that reads it as `source`."""
    return over_table.transform(lambda n: source.column(f.name) if (f := field_of(n)) else n)


def name_above(path: Path, name: str) -> str | None:
    """What `path[0]`'s relation calls a column of `path[-1]`'s, if it hands it on unchanged."""
    for source in reversed(path[1:]):
        outputs = source.owner.outputs if isinstance(source.owner, Block) else {}
        plain = ((n, c) for n, c in outputs.items() if isinstance(c, exp.Column))
        found = [
            n for n, c in plain if source_of(c) is source and source.inner_name(c.name) == name
        ]
        if not found:
            return None
        name = found[0]
    return name


def fingerprint(node: exp.Expr) -> str:
    """Equal for inlined expressions that differ only in brackets, aliases or operand order."""
    node = unwrap(node)
    if found := field_of(node):
        return str(found)
    if isinstance(node, exp.Count) and number(node.this or exp.Star()) is not None:
        node = exp.Count(this=exp.Star())
    if (value := number(node)) is not None:
        return repr(value)
    if isinstance(node, exp.Literal | exp.Identifier | exp.Var | exp.Boolean | exp.DataType):
        return node.sql()
    kind, parts = node.key, [fingerprint(child) for child in node.iter_expressions()]
    if isinstance(node, exp.LT | exp.LTE):
        kind, parts = kind.replace("l", "g"), parts[::-1]
    elif isinstance(node, exp.In):
        parts[1:] = sorted(parts[1:])
    elif isinstance(node, exp.Add | exp.Mul | exp.EQ | exp.NEQ | exp.Connector):
        parts.sort()
    elif isinstance(node, exp.Anonymous):
        kind = node.name.lower()
    text = f"{kind}({', '.join(parts)})"
    return f"not({text})" if node.args.get("negate") else text


def row_of(inlined: exp.Expr) -> Path | None:
    """The path to the one stored row from which the expression can be computed, if there is one."""
    origins = origins_in(inlined)
    other_rows = exp.AggFunc | exp.Window | exp.Query
    if not origins or any(isinstance(n, other_rows) or makes_rows(n) for n in inlined.dfs()):
        return None
    paths = {origin.path if origin and origin.field else None for origin in origins}
    return paths.pop() if len(paths) == 1 else None


def leaves(block: Block) -> Iterator[Path]:
    """Paths to the relations whose rows the block's joined rows are made of."""
    pending: list[Path] = [(source,) for source in reversed(block.joined)]
    for _ in range(MAX_PATHS):
        if not pending:
            return
        path = pending.pop()
        inner = path[-1].relation
        if isinstance(inner, Block) and inner.joined and not (inner.collapses or inner.explodes):
            pending += ((*path, source) for source in reversed(inner.joined))
        else:
            yield path
    raise UnreadableError("it joins too many relations once its CTEs are written out")


def routes(source: Source, statement: BoundQuery) -> list[Path]:
    """Each path by which the source's rows reach a block that folds them or returns them."""
    found: list[Path] = []
    pending: list[Path] = [(source,)]
    while pending:
        path = pending.pop()
        owner = path[0].owner
        uses = [] if owner.collapses else statement.uses[owner]
        onward = [(use, *path) for use in uses if not use.only_filters]
        pending += onward
        if not onward or len(onward) < len(uses):
            found.append(path[next(n for n, s in enumerate(path) if isinstance(s.owner, Block)) :])
        if len(found) > MAX_PATHS:
            raise UnreadableError("a table in it is read along too many paths")
    return found


def fields_read(expression: exp.Expr, *, counted: bool = True) -> set[Field]:
    """Every stored column whose values can show in the expression; more when unsure.

    With `counted` off, a column that is only counted is left out.
    """
    fields: set[Field] = set()
    seen: set[tuple[Relation, str]] = set()
    pending = [expression]
    while pending:
        for node in pending.pop().dfs(prune=lambda n: not counted and isinstance(n, exp.Count)):
            source = source_of(node) if isinstance(node, exp.Column) else None
            if source is None:
                continue
            relation = source.relation
            whole = node.meta_get("whole_row") or node.is_star
            for name in (names_of(relation) or [""]) if whole else [source.inner_name(node.name)]:
                if (relation, name) not in seen:
                    seen.add((relation, name))
                    pending += _behind(relation, name, fields)
    return fields


def fields_tested(conditions: Iterable[exp.Expr]) -> set[Field]:
    return {field for condition in conditions for field in fields_read(condition)}


def _behind(relation: Relation, name: str, fields: set[Field]) -> list[exp.Expr]:
    """The expressions behind one column, adding to `fields` where that ends at a table."""
    if isinstance(relation, Table) and name in relation.fields:
        fields.add(relation.fields[name])
        return []
    if isinstance(relation, Block) and name in relation.outputs:
        return [relation.outputs[name]]
    if isinstance(relation, SetOperation) and name in relation.names:
        return [relation.output(arm, name) for arm in relation.suppliers]
    if isinstance(relation, Opaque) and not isinstance(relation.query, exp.Pivot):
        return [relation.query]
    for table in under(relation):
        if isinstance(table, Table):
            fields.update(table.fields.values())
    return []
