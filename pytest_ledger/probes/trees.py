"""Pieces of probes. Each takes ownership of the nodes it is given, so nothing is copied twice."""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import Dialect, exp

from pytest_ledger.sql.editing import needs_brackets, slots, template
from pytest_ledger.sql.lineage import field_of
from pytest_ledger.sql.tables import identifier


def sql(text: str, *pieces: exp.Expr) -> exp.Expr:
    """Our own SQL around copies of some nodes, as in `sql("_1 IS NULL", column)`.

    It is written in DuckDB's dialect, and sent in the warehouse's.
    """
    tree = exp.Paren(this=template(text).copy())
    for slot, place in slots(tree):
        piece = pieces[place].copy()
        slot.replace(exp.Paren(this=piece) if needs_brackets(piece, slot) else piece)
    filled: exp.Expr = tree.this.pop()
    return filled


def name(column: str, table: str | None = None) -> exp.Column:
    return exp.Column(this=identifier(column), table=identifier(table) if table else None)


def named(expression: exp.Expr, alias: str) -> exp.Alias:
    return exp.Alias(this=expression, alias=identifier(alias))


def numbered(prefix: str, expressions: Iterable[exp.Expr]) -> dict[str, exp.Expr]:
    return {f"{prefix}{place}": each for place, each in enumerate(expressions, start=1)}


def same(columns: Iterable[str]) -> dict[str, exp.Expr]:
    """These columns of a source, under their own names."""
    return {column: name(column) for column in columns}


def table(table_name: str) -> exp.Table:
    return exp.Table(this=identifier(table_name))


def derived(query: exp.Query, alias: str = "probed") -> exp.Subquery:
    return exp.Subquery(this=query, alias=exp.TableAlias(this=identifier(alias)))


def cte(alias: str, query: exp.Query) -> exp.CTE:
    return exp.CTE(this=query, alias=exp.TableAlias(this=identifier(alias)))


def select(
    columns: Mapping[str, exp.Expr],
    source: exp.Expr | None = None,
    *,
    where: Sequence[exp.Expr] = (),
    group: Iterable[str] = (),
    distinct: bool = False,
    limit: int | None = None,
) -> exp.Select:
    """`group` names columns of `source`."""
    query = exp.Select(expressions=[named(each, alias) for alias, each in columns.items()])
    if source:
        query.set(
            "from_", exp.From(this=derived(source) if isinstance(source, exp.Select) else source)
        )
    if where:
        query.set("where", exp.Where(this=all_of(where)))
    if keys := [name(key) for key in group]:
        query.set("group", exp.Group(expressions=keys))
    if distinct:
        query.set("distinct", exp.Distinct())
    if limit is not None:
        query.set("limit", exp.Limit(expression=integer(limit)))
    return query


def over_table(expression: exp.Expr) -> exp.Expr:
    """A copy of an expression over stored fields, for a probe that reads their table alone."""
    return expression.transform(lambda node: name(f.name) if (f := field_of(node)) else node)


def all_of(conditions: Sequence[exp.Expr]) -> exp.Expr:
    combined, *others = (
        exp.Paren(this=c) if isinstance(c, exp.Connector) else c for c in conditions
    )
    for condition in others:
        combined = exp.And(this=combined, expression=condition)
    return combined


def operand(expression: exp.Expr) -> exp.Expr:
    """The expression, in brackets if an operator around it could bind tighter."""
    loose = isinstance(expression, exp.Binary | exp.Predicate | exp.Not)
    return exp.Paren(this=expression) if loose else expression


def compare(operator: type[exp.Binary], left: exp.Expr, right: exp.Expr | int) -> exp.Expr:
    right = integer(right) if isinstance(right, int) else right
    return operator(this=operand(left), expression=operand(right))


def is_null(expression: exp.Expr) -> exp.Expr:
    return exp.Is(this=operand(expression), expression=exp.Null())


def not_null(expression: exp.Expr) -> exp.Expr:
    return exp.Not(this=exp.Paren(this=is_null(expression)))


def integer(value: int) -> exp.Literal:
    return exp.Literal(this=str(value), is_string=False)


def when(condition: exp.Expr, value: exp.Expr) -> exp.Case:
    return exp.Case(ifs=[exp.If(this=condition, true=value)])


def count(expression: exp.Expr | None = None) -> exp.Expr:
    return exp.Count(this=expression or exp.Star())


def count_distinct(expression: exp.Expr) -> exp.Expr:
    return count(exp.Distinct(expressions=[expression]))


def count_if(*conditions: exp.Expr) -> exp.Expr:
    return count(when(all_of(conditions), integer(1)))


def total(expression: exp.Expr) -> exp.Expr:
    return exp.Coalesce(this=exp.Sum(this=expression), expressions=[integer(0)])


def ratio(part: exp.Expr, whole: exp.Expr) -> exp.Expr:
    """Keeps its fraction on every engine."""
    exact = exp.Cast(this=part, to=exp.DataType(this=exp.DType.DOUBLE))
    return exp.Div(this=exact, expression=exp.Nullif(this=whole, expression=integer(0)))


def date(expression: exp.Expr) -> exp.Expr:
    return exp.Cast(this=expression, to=exp.DataType(this=exp.DType.DATE))


def rows_in(source: exp.Expr) -> exp.Subquery:
    return exp.Subquery(this=select({"n": count()}, source))


def cardinality(rows: exp.Select, keys: Sequence[str]) -> exp.Select:
    """`total`, `distinct_count` and `null_count` of some columns. One NULL makes a NULL key."""
    whole = when(all_of([not_null(name(key)) for key in keys]), integer(1))
    groups = select({"whole": whole, "n": count()}, rows, group=keys)
    counts = {
        "total": total(name("n")),
        "distinct_count": count(name("whole")),
        "null_count": total(when(is_null(name("whole")), name("n"))),
    }
    return select(counts, groups)


def window(
    call: exp.Expr, partition: Iterable[exp.Expr], order: Iterable[exp.Expr], engine: str
) -> exp.Window:
    """A key that is not yet `Ordered` ascends, with NULLs where the engine puts them."""
    first = Dialect.get_or_raise(engine).NULL_ORDERING == "nulls_are_small"
    keys = [
        k if isinstance(k, exp.Ordered) else exp.Ordered(this=k, nulls_first=first) for k in order
    ]
    sort = exp.Order(expressions=keys) if keys else None
    return exp.Window(this=call, partition_by=list(partition), order=sort, over="OVER")
