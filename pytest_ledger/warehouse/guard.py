"""Lets through one query that only reads tables."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from sqlglot import Dialect, ErrorLevel, Token, TokenType, exp
from sqlglot.errors import TokenError

from pytest_ledger.warehouse import forbidden
from pytest_ledger.warehouse.failures import Refused, Rule

MAX_LENGTH = 5_000_000
MAX_NESTING = 100
MAX_TYPE_NESTING = 12  # sqlglot's time doubles with each DATE( or ARRAY[ inside another

_Reason = tuple[Rule, str]
_NOT_A_QUERY: _Reason = "read_only", "Only a query that reads, such as SELECT, is run."
_SEVERAL: _Reason = "read_only", "The text holds more than one statement."
_WRITES: _Reason = "read_only", "The query writes, takes locks or changes a setting."
_ACTS: _Reason = "read_only", "The query calls a function that has side effects or reads files."
_READS_OUTSIDE: _Reason = "read_only", "FROM names a file or a function that may read one."
_BILLED: _Reason = "read_only", "The query calls a model, which the warehouse bills for each row."
_HIDDEN: _Reason = "read_only", "The statement has a comment that the engine would execute."
_METADATA: _Reason = "recon", "The query reads the server's metadata."
_UNREADABLE: _Reason = "unparseable", "The statement cannot be parsed in the warehouse's dialect."
_TWO_READINGS: _Reason = (
    "unparseable",
    "The statement has a template comment or an unusual space that the engine reads differently.",
)
_UNWRITABLE: _Reason = "unparseable", "The query cannot be written in the warehouse's dialect."
_TOO_LONG: _Reason = "resource_limit", f"The statement is over {MAX_LENGTH:,} characters long."
_TOO_DEEP: _Reason = "resource_limit", "The statement is nested too deeply."

_QUERY_STARTS = {"select", "with", "from", "(", "values", "table", "pivot", "unpivot"}
_OPENERS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE}
_CLOSERS = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END}
_FRAMES_PER_LEVEL = 50
_VETTED = "ledger_vetted"
_STRING_OR_COMMENT = re.compile(r"'[^']*'|--[^\n]*|/\*.*?(\*/|\Z)", re.DOTALL)
_PLACEHOLDER = re.compile(r"[{$@?\\]|%[(s]|(?<![:\w]):(?!:)|&\w|<\w+>|\[\[")

_silenced = ContextVar("silenced", default=False)
logging.getLogger("sqlglot").addFilter(lambda _: not _silenced.get())
_dialect = cache(Dialect.get_or_raise)


def vet(sql: str, dialect: str) -> exp.Query:
    """Parses `sql`, or raises Refused."""
    if len(sql) > MAX_LENGTH:
        raise Refused(*_TOO_LONG)
    tokens = _tokenize(sql, dialect)
    if not tokens or "\0" in sql:
        raise Refused(*_UNREADABLE)
    _check_skipped_text(sql, tokens, dialect)
    end = len(sql)
    while len(tokens) > 1 and tokens[-1].token_type is TokenType.SEMICOLON:
        end = tokens.pop().start
    _check_one_query(tokens)
    if dialect in forbidden.TSQL_FAMILY:
        _check_tsql_words(sql, tokens)
    _check_nesting(tokens, dialect)
    query = _parse(sql, tokens, dialect)
    _check_tree(query, dialect)
    query.meta[_VETTED] = sql, end
    return query


def is_meant_as_a_query(sql: str) -> bool:
    """Whether text that may not parse starts as a query, with no placeholder left to fill."""
    if len(sql) > MAX_LENGTH or "\0" in sql:
        return False
    code = _STRING_OR_COMMENT.sub(" ", sql)
    first = re.match(r"\s*(\w+|\()", code)
    return bool(first and first[1].lower() in _QUERY_STARTS and not _PLACEHOLDER.search(code))


def render(query: exp.Query, dialect: str) -> str:
    """The SQL for a tree that the guard accepts, or raises Refused."""
    _check_tree(query, dialect)
    tree = query.transform(_in_no_order) if dialect in forbidden.TSQL_FAMILY else query
    with _refusing(_UNWRITABLE):
        # Other dialects rewrite whole clauses in place, and their round trip dwarfs a copy.
        sql = _dialect(dialect).generate(
            tree, copy=dialect != "duckdb", comments=False, unsupported_level=ErrorLevel.RAISE
        )
    query.meta[_VETTED] = sql, len(sql)
    return sql


def _in_no_order(node: exp.Expr) -> exp.Expr:
    """SQL Server refuses a constant in a window's ORDER BY, and takes a subquery of one."""
    if isinstance(node, exp.Ordered) and isinstance(node.this, exp.Null):
        return exp.Ordered(this=exp.select(exp.null()).subquery(), nulls_first=True)
    return node


def with_number(query: exp.Query, literal: exp.Literal, number: int) -> tuple[exp.Query, str]:
    """A stand-in for a vetted query, and its text with another number in a literal's place."""
    sql, end = query.meta[_VETTED]
    text = f"{sql[: literal.meta['start']]}{number}{sql[literal.meta['end'] + 1 : end]}"
    stand_in = exp.Select()
    stand_in.meta[_VETTED] = text, len(text)
    return stand_in, text


def to_send(query: exp.Query, text: str, dialect: str) -> str:
    """`text` up to its closing semicolon. It is vetted now, unless `query` shows that it was."""
    vetted, end = query.meta.get(_VETTED, (None, 0))
    if vetted != text:
        _, end = vet(text, dialect).meta[_VETTED]
    return text[:end]


@contextmanager
def _refusing(reason: _Reason) -> Iterator[None]:
    """Keeps sqlglot's log lines and errors, which quote the statement, from getting out."""
    previous = _silenced.set(True)
    try:
        yield
    except Exception as error:  # odd input also trips sqlglot's own code, with any exception
        too_deep = isinstance(error.__cause__ or error, RecursionError)
        raise Refused(*(_TOO_DEEP if too_deep else reason)) from None
    finally:
        _silenced.reset(previous)


def _tokenize(sql: str, dialect: str) -> list[Token]:
    try:
        return _dialect(dialect).tokenize(sql)
    except TokenError:
        return []


@cache
def _disputed_marks(dialect: str) -> list[tuple[re.Pattern[str], _Reason]]:
    """Text that sqlglot skips as a comment or a space and the engine does not."""
    marks = [(r"\{#", _TWO_READINGS)]
    if dialect != "duckdb":
        marks.append((r"[^\S \t\n\r\f]", _TWO_READINGS))
    if dialect in forbidden.MYSQL_FAMILY:
        marks.append((r"/\*[Mm]?!", _HIDDEN))
    if dialect in forbidden.SPARK_FAMILY:
        marks.append((r"\\\n", _TWO_READINGS))  # continues a line comment
    return [(re.compile(mark), reason) for mark, reason in marks]


def _check_skipped_text(sql: str, tokens: list[Token], dialect: str) -> None:
    for mark, reason in _disputed_marks(dialect):
        # Overwriting a mark moves no token if it sits harmlessly in a string or a comment.
        overwritten, found = mark.subn(lambda match: "(" * len(match[0]), sql)
        if found and _spans(_tokenize(overwritten, dialect)) != _spans(tokens):
            raise Refused(*reason)


def _spans(tokens: list[Token]) -> list[tuple[int, int]]:
    return [(token.start, token.end) for token in tokens]


def _check_one_query(tokens: list[Token]) -> None:
    first = tokens[0].text.lower().partition(" ")[0]
    if first not in _QUERY_STARTS:
        is_statement = forbidden.STATEMENT_VERBS.fullmatch(first)
        raise Refused(*(_NOT_A_QUERY if is_statement else _UNREADABLE))
    if any(token.token_type is TokenType.SEMICOLON for token in tokens):
        raise Refused(*_SEVERAL)


def _check_tsql_words(sql: str, tokens: list[Token]) -> None:
    depth = 0
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        word = sql[token.start : token.end + 1].lower()  # with its quotes, if it has any
        is_join_hint = following and following.token_type is TokenType.JOIN and word == "merge"
        if depth <= 0 and forbidden.TSQL_VERBS.fullmatch(word) and not is_join_hint:
            raise Refused(*_SEVERAL)
        if forbidden.TSQL_LOCKS.fullmatch(word):
            raise Refused(*_WRITES)


def _check_nesting(tokens: list[Token], dialect: str) -> None:
    type_names = _dialect(dialect).parser_class.TYPE_TOKENS
    levels: list[bool] = []  # whether a type's name opened each
    deepest = 0
    for place, token in enumerate(tokens):
        if token.token_type in _OPENERS:
            levels.append(tokens[place - 1].token_type in type_names)
            deepest = max(len(levels), deepest)
            if deepest > MAX_NESTING or sum(levels) > MAX_TYPE_NESTING:
                raise Refused(*_TOO_DEEP)
        elif token.token_type in _CLOSERS and levels:
            levels.pop()
    if deepest > 10:
        # The default stack is too short for sqlglot. It stays raised for the tree's readers.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + deepest * _FRAMES_PER_LEVEL))


def _parse(sql: str, tokens: list[Token], dialect: str) -> exp.Query:
    # sqlglot cannot parse INTO OUTFILE, which is a write all the same.
    has_into = any(token.token_type is TokenType.INTO for token in tokens)
    with _refusing(_WRITES if has_into else _UNREADABLE):
        [tree] = _dialect(dialect).parser().parse(tokens, sql)
    if isinstance(tree, exp.Values | exp.Pivot):
        return exp.Select(expressions=[exp.Star()], from_=exp.From(this=exp.Subquery(this=tree)))
    if not isinstance(tree, exp.Query):
        raise Refused(*(_NOT_A_QUERY if isinstance(tree, exp.DML | exp.DDL) else _UNREADABLE))
    return tree


def _check_tree(query: exp.Query, dialect: str) -> None:
    if not isinstance(query, exp.Query):
        raise Refused(*_NOT_A_QUERY)
    reasons = []
    nodes: list[exp.Expr] = [query]
    for node in nodes:
        kind: type = type(node)
        check = _check_for(kind)
        if check and (reason := check(node, dialect)):
            reasons.append(reason)
        for value in node.args.values():
            if isinstance(value, exp.Expr):
                nodes.append(value)
            elif type(value) is list:
                nodes += [item for item in value if isinstance(item, exp.Expr)]
    if reasons:
        raise Refused(*min(reasons, key=lambda reason: reason[0] != "read_only"))


def _function_name(function: exp.Expr) -> str:
    if isinstance(function, exp.Anonymous | exp.AnonymousAggFunc):
        return function.name.lower()
    return function.sql_name().lower() if isinstance(function, exp.Func) else ""


def _judge_function(name: str) -> _Reason | None:
    if forbidden.ACTIONS.fullmatch(name):
        return _ACTS
    if forbidden.MODEL_CALLS.fullmatch(name):
        return _BILLED
    return _METADATA if forbidden.METADATA_FUNCTIONS.fullmatch(name) else None


def _check_function(node: exp.Func, dialect: str) -> _Reason | None:
    return _judge_function(_function_name(node))


def _check_row_source(node: exp.Expr, dialect: str) -> _Reason | None:
    source = node.this
    while isinstance(source, exp.Dot):
        source = source.expression
    if not isinstance(source, exp.Func):
        return None
    name = _function_name(source)
    if forbidden.ROW_GENERATORS.fullmatch(name) or _judge_function(name):
        return None  # a forbidden function gives its own reason
    if dialect == "postgres" and not isinstance(source, exp.Anonymous):
        return None  # any scalar function may stand in FROM, as in LATERAL lower(x)
    return _READS_OUTSIDE


def _check_table(node: exp.Table, dialect: str) -> _Reason | None:
    if isinstance(node.this, exp.Var | exp.Literal):  # a Snowflake stage
        return _READS_OUTSIDE
    if not isinstance(node.this, exp.Identifier):
        return _check_row_source(node, dialect)
    name, schema, catalog = node.name.lower(), node.db.lower(), node.catalog.lower()
    dotted = ".".join(filter(None, (catalog, schema, name)))
    if dialect == "duckdb" and forbidden.DUCKDB_FILE.search(dotted):
        return _READS_OUTSIDE
    is_format = dialect in forbidden.SPARK_FAMILY and forbidden.SPARK_FORMATS.fullmatch(schema)
    if is_format and not name.isidentifier():
        return _READS_OUTSIDE
    if schema in ("", "main", "temp") and forbidden.METADATA_TABLES.fullmatch(name):
        return _METADATA
    # BigQuery's INFORMATION_SCHEMA.TABLES is parsed as one name.
    for part in (schema, catalog, name.rpartition(".")[0]):
        if part and forbidden.is_metadata_schema(part, dialect):
            return _METADATA
    return None


def _check_field(name: str, dialect: str) -> _Reason | None:
    if dialect in forbidden.POSTGRES_FAMILY:
        if forbidden.POSTGRES_ACTIONS.fullmatch(name):
            return _ACTS
        if name == "current_setting":
            return _METADATA
    return _ACTS if name == "nextval" and dialect in ("snowflake", "oracle") else None


def _check_column(node: exp.Column, dialect: str) -> _Reason | None:
    if dialect == "duckdb":
        return None
    if node.args.get("table"):
        return _check_field(node.name.lower(), dialect)
    words = forbidden.METADATA_WORDS.get(dialect)
    is_word = words and words.fullmatch(node.name.lower()) and not node.this.args.get("quoted")
    return _METADATA if is_word else None


def _check_dot(node: exp.Dot, dialect: str) -> _Reason | None:
    if isinstance(node.expression, exp.Func):
        package = node.this.name.lower()
        if dialect in ("snowflake", "bigquery") and forbidden.MODEL_PACKAGES.fullmatch(package):
            return _BILLED
        return _ACTS if forbidden.ACTING_PACKAGES.fullmatch(package) else None
    return _check_field(node.name.lower(), dialect)


def _check_assignment(node: exp.PropertyEQ, dialect: str) -> _Reason | None:
    return _WRITES if dialect in forbidden.MYSQL_FAMILY else None


def _check_hint(node: exp.Hint, dialect: str) -> _Reason | None:
    sets = re.search("set_var|max_(execution|statement)_time", str(node), re.IGNORECASE)
    return _WRITES if sets else None


def _check_settings(node: exp.Query, dialect: str) -> _Reason | None:
    for setting in node.args.get("settings") or ():
        name = setting.this.name if isinstance(setting, exp.EQ) else ""
        if not forbidden.QUERY_SETTINGS.fullmatch(name):
            return _WRITES
    return None


_Check = Callable[[Any, str], _Reason | None]
_CHECKS: list[tuple[Any, _Check]] = [
    (exp.DML | exp.DDL | exp.Drop | exp.Alter | exp.Set | exp.Into | exp.Lock, lambda *_: _WRITES),
    (exp.Command | exp.Describe | exp.Show | exp.Summarize | exp.Pragma, lambda *_: _NOT_A_QUERY),
    (exp.NextValueFor | exp.QueryTransform, lambda *_: _ACTS),
    (exp.SessionParameter, lambda *_: _METADATA),
    (exp.Table, _check_table),
    (exp.Lateral | exp.TableFromRows, _check_row_source),
    (exp.Column, _check_column),
    (exp.Dot, _check_dot),
    (exp.PropertyEQ, _check_assignment),
    (exp.Hint, _check_hint),
    (exp.Query, _check_settings),
    (exp.Anonymous | exp.AnonymousAggFunc, _check_function),
]


@cache
def _check_for(kind: type) -> _Check | None:
    """The check for a class of node, worked out once so that most nodes cost one look-up."""
    for kinds, check in _CHECKS:
        if issubclass(kind, kinds):
            return check
    if issubclass(kind, exp.Func) and _judge_function(kind.sql_name().lower()):
        return _check_function
    return None
