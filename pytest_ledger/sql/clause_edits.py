"""Edits that add to a SELECT's clauses, or take conditions out of them."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.relations import Block, Source
from pytest_ledger.text import Edit

_CLAUSES = ("expressions", "from_", "joins", "laterals", "where", "group", "having", "qualify")


def chain(node: exp.Expr, connector: type[exp.Binary]) -> list[exp.Expr]:
    """The operands of `a AND b AND c`. One in brackets stays whole."""
    found = []
    while isinstance(node, connector):
        found.append(node.expression)
        node = node.this
    return [node, *reversed(found)]


def add_clause(edit: Editor, query: exp.Expr, key: str, text: str) -> Edit:
    """Put `text` at the end of the clause `key`, or where that clause would stand."""
    written = edit.written(query)
    keys = _CLAUSES[: _CLAUSES.index(key) + 1] if key in _CLAUSES else (*_CLAUSES, "windows", key)
    nodes = [node for node in written.iter_expressions() if node.arg_key in keys]
    # DuckDB's `FROM t` has a star that nobody typed.
    typed = [node for node in nodes if not isinstance(node, exp.Star) or len(nodes) == 1]
    end = max(edit.span(node)[1] for node in typed or [written.expression])
    return Edit(end, end, text)


def remove_clause(edit: Editor, query: exp.Expr, key: str) -> Edit:
    start = add_clause(edit, query, _CLAUSES[_CLAUSES.index(key) - 1], "").start
    return Edit(start, add_clause(edit, query, key, "").end, "")


def add_keys(edit: Editor, query: exp.Expr, key: str, texts: Sequence[str]) -> Edit:
    """More keys for the `group` or `order` clause."""
    opening = ", " if query.args.get(key) else edit.keywords(f" {key.upper()} BY ")
    return add_clause(edit, query, key, opening + ", ".join(texts))


def and_also(edit: Editor, condition: exp.Expr, texts: Sequence[str]) -> list[Edit]:
    more = "".join(edit.keywords(" AND ") + text for text in texts)
    if isinstance(condition, exp.Or):
        return [edit.before(condition, "("), edit.after(condition, f"){more}")]
    return [edit.after(condition, more)]


def add_filter(edit: Editor, query: exp.Expr, key: str, texts: Sequence[str]) -> list[Edit]:
    """More conditions for the `where` or `having` clause."""
    if clause := edit.written(query).args.get(key):
        return and_also(edit, clause.this, texts)
    text = edit.keywords(f" {key.upper()} ") + edit.keywords(" AND ").join(texts)
    return [add_clause(edit, query, key, text)]


def remove_terms(edit: Editor, terms: Sequence[exp.Expr], gone: Sequence[exp.Expr]) -> list[Edit]:
    """Take some of a `chain`'s terms out, each with its connector. One must remain."""
    spans = [edit.span(term) for term in terms]
    going = [any(term is each for each in gone) for term in terms]
    first = going.index(False)
    edits = [Edit(spans[0][0], spans[first][0], "")] if first else []
    later = (place for place in range(first, len(terms)) if going[place])
    return edits + [Edit(spans[place - 1][1], spans[place][1], "") for place in later]


def regroup(
    edit: Editor, terms: Sequence[exp.Expr], own: Sequence[exp.Expr], word: str
) -> list[Edit]:
    """Join some of a `chain`'s terms with another connector, where the first of them stands."""
    text = edit.keywords(f" {word} ").join(map(edit.text, own))
    bracketed = word == "OR" and len(own) < len(terms)
    return [
        edit.replace(own[0], f"({text})" if bracketed else text),
        *remove_terms(edit, terms, own[1:]),
    ]


def qualified(edit: Editor, source: Source, name: str) -> str:
    """A column of the source, behind the name that the author gave the source."""
    node = edit.written(source.node)
    label = node.args["alias"].this if node.alias else node.this
    column = edit.statement.show(exp.column(name))
    if not isinstance(label, exp.Identifier):
        return column
    return f"{label.sql(edit.statement.catalog.dialect, comments=False)}.{column}"


def with_copies(node: exp.Expr, block: Block) -> list[exp.Expr]:
    """The node, and its copies if GROUP BY holds one: they must all be edited alike."""
    if not any(node == each for key in block.group_keys for each in key.dfs()):
        return [node]
    return [each for each in block.nodes if type(each) is type(node) and each == node]


def written_uses(query: exp.Expr, column: exp.Expr, *clauses: str) -> Iterator[exp.Column]:
    """Where a SELECT, as it is written, names the column: in its outputs and in these clauses."""
    name, tables = column.name.lower(), ("", column.text("table").lower())
    for clause in filter(None, [*query.expressions, *map(query.args.get, clauses)]):
        uses = clause.find_all(exp.Column)
        yield from (use for use in uses if use.name.lower() == name and use.table.lower() in tables)


def output_of(node: exp.Expr, block: Block) -> exp.Expr | None:
    """The item of the select list that the node is in."""
    while node.parent is not None and node.parent is not block.query:
        node = node.parent
    return node if node.arg_key == "expressions" else None


def is_written_as_cross(source: Source, edit: Editor) -> bool:
    """Some dialects parse a comma, or a JOIN with no ON, as a CROSS JOIN too."""
    return source.join is not None and edit.text(source.join).lower().startswith("cross")
