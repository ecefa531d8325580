"""The SQL inside a model: default filters and metrics, held to the names the model declares.

The text stays as its author wrote it, in the warehouse's dialect. Only a qualifier is ever changed.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from sqlglot import Dialect, exp
from sqlglot.dialects.dialect import Dialects
from sqlglot.errors import SqlglotError

from pytest_ledger.semantic.names import Misfit, NameIndex
from pytest_ledger.text import edited, excerpt, some_of

MAX_LENGTH = 100_000
# Between them these read double quotes, backticks, `::` and `column:path`.
_WHEN_UNKNOWN = ("duckdb", "bigquery", "snowflake")
_ENGINES = {"postgresql": "postgres", "mariadb": "mysql", "sqlserver": "tsql", "synapse": "tsql"}


def known_dialect(engine: str) -> str | None:
    """sqlglot's name for an engine as another tool names it, if it has one."""
    name = _ENGINES.get(engine.lower(), engine.lower())
    return name if name and name in {dialect.value for dialect in Dialects} else None


def parse_fragment(sql: str, dialect: str | None) -> exp.Expr:
    if len(sql) > MAX_LENGTH:
        raise Misfit(f"this SQL is longer than the limit of {MAX_LENGTH:,} characters")
    for candidate in (dialect,) if dialect else _WHEN_UNKNOWN:
        # sqlglot's function builders fail in their own ways on the wrong arguments
        with suppress(
            SqlglotError, RecursionError, LookupError, AttributeError, ValueError, TypeError
        ):
            match Dialect.get_or_raise(candidate).parse_into(exp.Condition, sql):
                case [exp.Expr() as tree]:
                    return tree
    raise Misfit(f"{excerpt(sql)} cannot be read as one SQL expression")


def checked_filter(sql: str, table: str, names: NameIndex, dialect: str | None) -> str:
    """A default filter over the table's own columns, unqualified."""
    edits = []
    for column in _own_columns(parse_fragment(sql, dialect)):
        first, *rest = column.parts
        if not rest or names.has_column(table, first.name):  # a column, or a field of one
            names.column(table, first.name)
        elif names.table(_qualifier(column)) == table:
            names.column(table, column.name)
            edits.append((first.meta["start"], column.this.meta["start"], ""))
        else:
            raise Misfit(f"a filter of {table} can only read its own columns, not {column.sql()}")
    return _edited(sql, edits)


def checked_metric(
    sql: str, names: NameIndex, dialect: str | None, tables: Sequence[str] = ()
) -> str:
    """A metric with every column qualified. A bare column is looked for in `tables`, if given."""
    columns = _own_columns(parse_fragment(sql, dialect))
    named = [table for column in columns if (table := _table_of(column, names, tables))]
    edits = []
    for column in columns:
        if not _table_of(column, names, tables):
            first = column.parts[0]
            table = _holder(first.name, names, list(dict.fromkeys([*tables, *named])))
            start = first.meta["start"]
            edits.append((start, start, f"{identifier(table, dialect)}."))
    return _edited(sql, edits)


def columns_of(sql: str, dialect: str | None) -> list[str]:
    return list(dict.fromkeys(c.name for c in _own_columns(parse_fragment(sql, dialect))))


def substituted(formula: str, parts: Mapping[str, str], dialect: str | None) -> str:
    """A formula over named metrics, with the SQL of each in its place."""
    operands = {name.casefold(): operand(sql, dialect) for name, sql in parts.items()}
    edits = []
    for column in _own_columns(parse_fragment(formula, dialect)):
        if column.table or column.name.casefold() not in operands:
            raise Misfit(f"{excerpt(column.sql())} is not one of its metrics")
        place = column.this.meta
        edits.append((place["start"], place["end"] + 1, operands[column.name.casefold()]))
    return _edited(formula, edits)


def operand(sql: str, dialect: str | None) -> str:
    """`sql`, safe to put inside a larger expression."""
    tree = parse_fragment(sql, dialect)
    return sql if isinstance(tree, exp.Func) and not isinstance(tree, exp.Binary) else f"({sql})"


def identifier(name: str, dialect: str | None) -> str:
    """A table's key or a column's name as SQL, quoted only where it has to be."""
    keywords = Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS
    return ".".join(
        exp.to_identifier(part, quoted=part.upper() in keywords or None).sql(dialect)
        for part in name.split(".")
    )


def _table_of(column: exp.Column, names: NameIndex, tables: Sequence[str]) -> str | None:
    """The table that qualifies `column`, once the column is known to be in it."""
    first, *rest = column.parts
    if not rest:
        return None
    with suppress(Misfit):  # table.column, or table.column.field
        table = names.table(first.name)
        names.column(table, rest[0].name)
        return table
    if any(names.has_column(table, first.name) for table in tables):  # column.field
        return None
    table = names.table(_qualifier(column))
    names.column(table, column.name)
    return table


def _holder(column: str, names: NameIndex, tables: Sequence[str]) -> str:
    if len(tables) == 1:
        names.column(tables[0], column)
        return tables[0]
    holders = [t for t in tables if names.has_column(t, column)] or names.tables_with(column)
    if not holders:
        raise Misfit(f"no table has a column {excerpt(column)}")
    if len(holders) > 1:
        raise Misfit(f"{excerpt(column)} is in {some_of(holders)}; write it as table.column")
    return holders[0]


def _own_columns(tree: exp.Expr) -> list[exp.Column]:
    """A subquery has its own tables, so its columns are left to the warehouse."""
    return [
        node
        for node in tree.walk(prune=lambda node: isinstance(node, exp.Query))
        if isinstance(node, exp.Column) and all("start" in part.meta for part in node.parts)
        if not node.is_star
    ]


def _qualifier(column: exp.Column) -> str:
    return ".".join(part.name for part in column.parts[-3:-1])


def _edited(sql: str, edits: list[tuple[int, int, str]]) -> str:
    return edited(sql, set(edits)).strip().removesuffix(";")
