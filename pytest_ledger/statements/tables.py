"""The tables and views that a script has made, and its queries rewritten to read them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import count

from sqlglot import exp

from pytest_ledger.statements.commands import NAME, Action, Command, parts_of
from pytest_ledger.statements.placeholders import placeholders
from pytest_ledger.statements.session import Session, Stored
from pytest_ledger.statements.splitting import masked
from pytest_ledger.text import Edit, edited
from pytest_ledger.warehouse import Refused, guard

Key = tuple[str | None, str]  # the schema, None for the usual one, and the name
_TEMP = "temp"
_WITH = re.compile(r"(?i)\s*with\s+(?P<recursive>recursive\s+)?")
_COLUMN_NAMES = re.compile(rf"\s*{NAME}(?:\s*,\s*{NAME})*\s*")
_CALL_OR_CAST = re.compile(r"\b(\w+)\s*\(|(?:::|\bas\b(?=[\s\w.]+\)))\s*(?:\w+\.)?(\w+)")
_CHANGED = "It reads {}, which line {} changes, and a check changes nothing."
_FALLS_BACK = {"duckdb"}  # to the usual schema, for a name that is not on the search path


@dataclass(eq=False)
class _Made:
    """A table or view of the script. One with no query is unknown, and `why` says so."""

    name: str  # its last part, as written
    query: BoundText | None = None
    columns: str = ""
    is_view: bool = False
    why: str = ""


@dataclass(frozen=True)
class _Use:
    made: _Made
    start: int
    end: int
    name: str  # its last part, as written
    has_alias: bool


@dataclass
class BoundText:
    """A query's text, and what its names meant at its place in the script."""

    sql: str
    edits: list[Edit] = field(default_factory=list)
    uses: list[_Use] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)  # bare names of the warehouse's tables
    ctes: set[str] = field(default_factory=set)
    why_not_run: str | None = None
    stale: str | None = None  # why the rows it reads are not the warehouse's
    is_parsed: bool = True


class ScriptTables:
    def __init__(self, stored: Stored, session: Session, dialect: str) -> None:
        self._stored, self._session, self._dialect = stored, session, dialect
        self._made: dict[Key, _Made] = {}
        self._written: dict[Key, int] = {}  # the warehouse's tables, by the line that changes them
        self._functions: dict[str, int] = {}
        self._opaque: int | None = None  # the last line that may have made any table

    def bind(self, sql: str, *, always: bool = False) -> BoundText:
        bound = BoundText(sql, why_not_run=self._session.why_not_run)
        changes = self._made or self._written or self._functions or self._opaque
        if not (always or changes or self._session.path):
            return bound
        try:
            tree = guard.vet(_parseable(sql, self._dialect), self._dialect)
        except Refused:
            bound.is_parsed = False
            return bound
        bound.ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
        for node in tree.walk():
            if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
                self._bind_table(node, bound)
            elif isinstance(node, exp.Column) and node.db and "start" in node.parts[0].meta:
                span = node.parts[0].meta["start"], node.args["table"].meta["start"]
                is_made = self._key(node.db.lower(), node.table.lower()) in self._made
                bound.edits += [Edit(*span, "")] if is_made else []
        code = masked(sql, self._dialect)[0].lower()
        for name in (found[found.lastindex or 0] for found in _CALL_OR_CAST.finditer(code)):
            if line := self._functions.get(name):
                bound.why_not_run = f"It uses {name}, which needs line {line} to have been run."
        return bound

    def record(self, command: Command, query: BoundText | None, line: int) -> None:
        """Take note of what a command would have made or changed."""
        schema, name = _schema_and_name(command.target)
        key = self._key(schema, name)
        match command.action:
            case Action.CREATE:
                self._create(command, query, schema, name, line)
            case Action.WRITE if key not in self._made and self._stored.find(*key):
                self._written[key] = line
            case Action.WRITE | Action.RESHAPE:
                self._replace(key, _Made(name, why=_CHANGED.format(name, line)), line)
                self._opaque = line if command.action is Action.RESHAPE else self._opaque
            case Action.DROP:
                for each in re.findall(NAME, command.target):
                    self._made.pop(self._key(*_schema_and_name(each)), None)
            case Action.FUNCTION:
                self.needs_line(name, line)
            case Action.OPAQUE:
                self._opaque = line

    def needs_line(self, function: str, line: int) -> None:
        self._functions[function] = line

    def _create(
        self, command: Command, query: BoundText | None, schema: str | None, name: str, line: int
    ) -> None:
        words, is_view = command.words, "view" in command.words
        if name.startswith("#") or words & {"temp", "temporary", "volatile"}:
            schema = _TEMP
        key = self._normal(schema or next(iter(self._session.path), None)), name
        is_stored = schema != _TEMP and self._stored.find(*key)
        if "exists" in words and (key in self._made or is_stored):
            return
        if query is None and is_stored:  # as in a dump of this very warehouse
            self._made.pop(key, None)
            return
        written = re.findall(r'"[^"]*"|`[^`]*`|\[[^\]]*\]|[^.]+', command.target)[-1]
        made = _Made(written, query, command.columns.strip(), is_view)
        is_empty = "empty" in words and not is_view
        is_plain = not made.columns or _COLUMN_NAMES.fullmatch(made.columns)
        if not (query and query.is_parsed and is_plain) or is_empty:
            made.query = None
            made.why = f"It reads {name}, which line {line} makes, and a check makes nothing."
        self._replace(key, made, line)

    def _replace(self, key: Key, made: _Made, line: int) -> None:
        old, self._made[key] = self._made.get(key), made
        # A view sees its tables as they are now, and a table keeps what it was made from.
        for other, view in list(self._made.items()) if old else ():
            uses = view.query.uses if view.query and view.is_view and view is not made else ()
            if any(use.made is old for use in uses):
                why = f"It reads {other[1]}, a view of {key[1]}, which line {line} changes."
                self._replace(other, _Made(view.name, why=why), line)

    def _normal(self, schema: str | None) -> str | None:
        is_usual = {schema} == self._stored.default_schemas or (
            schema in self._stored.default_schemas and schema not in self._stored.schemas
        )
        return None if is_usual else _TEMP if schema == "pg_temp" else schema

    def _key(self, schema: str | None, name: str) -> Key:
        """What a name refers to, or would if it existed."""
        if (self._dialect, schema) == ("duckdb", "main") and (_TEMP, name) in self._made:
            return _TEMP, name  # its temporary tables are in a schema called main too
        if schema:
            return self._normal(schema), name
        path = [self._normal(each) for each in self._session.path] or [None]
        for each in (_TEMP, *path, *([None] if self._dialect in _FALLS_BACK else [])):
            if (each, name) in self._made or (each != _TEMP and self._stored.find(each, name)):
                return each, name
        return path[0], name

    def _bind_table(self, node: exp.Table, bound: BoundText) -> None:
        first, last = node.parts[0].meta, node.this.meta
        if "start" not in first or "end" not in last or _is_cte(node):
            return
        start, end, name = first["start"], last["end"] + 1, node.name.lower()
        if bound.sql[last["start"] - 1 : last["start"]] == "#":  # T-SQL's temporary tables
            start, name = start - 1, f"#{name}"
        key = self._key(node.db.lower(), name)
        if made := self._made.get(key):
            written = bound.sql[last["start"] : end]
            bound.uses.append(_Use(made, start, end, written, bool(node.alias)))
            return
        stored = self._stored.find(*key)
        if not stored and self._opaque:
            bound.why_not_run = f"It reads {name}, which line {self._opaque} may make."
        if line := self._written.get(key):
            bound.stale = _CHANGED.format(name, line)
        if node.db:
            return
        if key[0] and self._stored.named(name) and not (stored and stored.on_search_path):
            schema = exp.to_identifier(self._stored.schemas.get(key[0], key[0]), quoted=True)
            bound.edits.append(Edit(start, start, f"{schema.sql(self._dialect)}."))
        else:
            bound.tables.add(name)


def opened(query: BoundText, dialect: str, *, is_definition: bool) -> tuple[list[Edit], str | None]:
    """The edits that put what the query reads of the script before it, or why there are none."""
    needed = _needed(query)
    texts = [query, *(made.query for made in needed if made.query)]
    reasons = [*(text.why_not_run for text in texts), *(made.why for made in needed)]
    # A definition is meant to hold whatever the rows are, so today's serve as well as any.
    reasons += [] if is_definition else [text.stale for text in texts]
    if why := next(filter(None, reasons), None):
        return [], why
    if not needed:
        return _edits(query, {}), None
    own_with = _WITH.match(masked(query.sql, dialect)[0])
    inner = {name for text in texts[1:] for name in text.tables}
    sees_later_ctes = dialect == "sqlite" or (own_with and own_with["recursive"])
    if (sees_later_ctes and inner & query.ctes) or (
        dialect == "tsql" and any(text.ctes for text in texts[1:])
    ):
        return [], "It reads a view or table of the script that cannot be put in its WITH clause."
    names = _cte_names(needed, {name for text in texts for name in text.tables | text.ctes})
    ctes = ", ".join(
        f"{names[made]}{f' ({made.columns})' if made.columns else ''} AS (\n"
        f"{edited(made.query.sql, _edits(made.query, names))}\n)"
        for made in needed
        if made.query
    )
    at = own_with.end() if own_with else 0
    opening = Edit(at, at, f"{ctes},\n" if own_with else f"WITH {ctes}\n")
    return [opening, *_edits(query, names)], None


def _schema_and_name(written: str) -> Key:
    *above, name = parts_of(written) or [""]
    return above[-1] if above else None, name


def _needed(query: BoundText) -> list[_Made]:
    """Each after all that it reads."""
    order: dict[_Made, None] = {}
    waiting = [use.made for use in reversed(query.uses)]
    while waiting:
        made = waiting[-1]
        before = [u.made for u in (made.query.uses if made.query else ()) if u.made not in order]
        if before:
            waiting += before
        else:
            order[waiting.pop()] = None
    return list(order)


def _cte_names(needed: list[_Made], taken: set[str]) -> dict[_Made, str]:
    """Its own name where that hides nothing. The newest of one name is the likeliest to be read."""
    names = {}
    for made in reversed(needed):
        name = made.name
        if "#" in name or "." in name or parts_of(name)[-1] in taken:
            stem = re.sub(r"\W", "", name).lower().lstrip("0123456789")
            name = next(f"{stem}_{n}" for n in count(1) if f"{stem}_{n}" not in taken)
        taken.add(parts_of(name)[-1])
        names[made] = name
    return names


def _edits(query: BoundText, names: dict[_Made, str]) -> list[Edit]:
    edits = list(query.edits)
    for use in query.uses:
        name = names[use.made]
        if name != use.made.name:
            edits.append(Edit(use.start, use.end, name if use.has_alias else f"{name} {use.name}"))
        elif qualifier := use.end - use.start - len(use.name):
            edits.append(Edit(use.start, use.start + qualifier, ""))
    return sorted(set(edits))  # the parser copies some nodes


def _is_cte(table: exp.Table) -> bool:
    """Whether a WITH around the name gives it. A CTE sees those before it, or all if recursive."""
    child: exp.Expr = table
    while not table.db and (parent := child.parent):
        if isinstance(parent, exp.With):
            ctes = parent.expressions[: None if parent.args.get("recursive") else child.index]
            # Some engines need no RECURSIVE: a union that reads its own name is recursive.
            ctes = [*ctes, child] if isinstance(child.this, exp.Union) else ctes
        else:
            ctes = parent.ctes if isinstance(parent, exp.Query) and child.arg_key != "with_" else []
        if any(cte.alias.lower() == table.name.lower() for cte in ctes):
            return True
        child = parent
    return False


def _parseable(sql: str, dialect: str) -> str:
    """The text with a stand-in of the same length for each placeholder."""
    edits = []
    for start, end, _, place in placeholders(sql, dialect):
        filler = "x" if place in ("string", "sql") else "1"
        width = end - start
        if place == "bare list" and width > 2:
            edits.append((start, end, f"({filler * (width - 2)})"))
        else:
            edits.append((start, end, filler * width))
    return edited(sql, edits)
