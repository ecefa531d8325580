"""Filling a statement's placeholders, with values and never with SQL."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlglot import exp

from pytest_ledger.evidence.written import Written
from pytest_ledger.options import option
from pytest_ledger.statements.options import param_in
from pytest_ledger.statements.placeholders import Placeholder, placeholders
from pytest_ledger.statements.splitting import masked
from pytest_ledger.statements.statement import Statement
from pytest_ledger.text import Edit, edited, excerpt, some_of

_COMMENT = re.compile(r"(?im)--[ \t]*param[ \t]*:(.*)")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")  # 007 is a code
_QUOTED = re.compile(r"""(?s)'((?:[^']|'')*)'|"([^"]*)\"""")
_LIST_ITEM = re.compile(r"""\s*('(?:[^']|'')*'|"[^"]*"|[^,]+)""")
_KEYWORDS = {"null": exp.null, "true": exp.true, "false": exp.false}


def filled(statement: Statement, params: Mapping[str, str], dialect: str) -> Statement:
    """The statement as it is run. One with a placeholder left over says why it is not."""
    if statement.unique_id:  # dbt has filled in all that was to be filled
        return statement
    given = {**statement.params, **params}
    edits, why = _fillings(statement.sql, given, dialect)
    statement = rewritten(statement, edits)
    if why and not statement.not_run:
        statement = replace(statement, not_run=why)
    if ai := statement.ai_statement:
        edits, why = _fillings(ai, given, dialect)
        statement = replace(statement, ai_statement=edited(ai, edits), ai_not_run=why)
    return statement


def rewritten(statement: Statement, edits: Iterable[Edit]) -> Statement:
    """The statement with its SQL edited, still knowing how it was written."""
    if not (edits := sorted(edits)):
        return statement
    written = statement.written or Written.unchanged(statement.sql)
    return replace(statement, sql=edited(statement.sql, edits), written=written.after(edits))


def _fillings(sql: str, given: Mapping[str, str], dialect: str) -> tuple[list[Edit], str | None]:
    if not (found := placeholders(sql, dialect)):
        return [], None
    commented = dict(filter(None, map(param_in, _COMMENT.findall(sql))))
    values = {**commented, **given}
    if templates := [each for each in found if each.place == "sql"]:
        return [], (
            f"It has {_listed(sql, templates)} where a name or SQL goes, and a parameter can only "
            "be a value. Check the SQL that the template produces."
        )
    if unfilled := [each for each in found if each.name not in values]:
        name = unfilled[0].name
        return [], (
            f"It needs a value for {_listed(sql, unfilled)}. Add a comment such as "
            f"`-- param: {name} = VALUE`, or pass {option('param', f'{name}=VALUE')}."
        )
    edits = [Edit(each.start, each.end, _sql_for(each, sql, values, dialect)) for each in found]
    if any(sql[each.start] == "%" and each.place != "string" for each in found):
        code = masked(sql, dialect)[0]  # Python's drivers want a literal % written twice
        edits += [Edit(*double.span(), "%") for double in re.finditer(r"%%(?![s(])", code)]
    return sorted(edits), None


def _listed(sql: str, found: list[Placeholder]) -> str:
    return some_of(dict.fromkeys(excerpt(sql[each.start : each.end])[1:-1] for each in found))


def _sql_for(placeholder: Placeholder, sql: str, values: Mapping[str, str], dialect: str) -> str:
    value = values[placeholder.name]
    value = "null" if value is None else str(value)  # a library's caller may pass any value
    if placeholder.place == "string":
        return _string(value, dialect)[1:-1]
    if placeholder.place == "value":
        is_text = sql.startswith(":'", placeholder.start)  # psql's way to ask for a string
        text = _string(value, dialect) if is_text else _literal(value, dialect)
    else:
        items = _LIST_ITEM.findall(value) or [value]
        text = ", ".join(_literal(item.strip(), dialect) for item in items)
        text = f"({text})" if placeholder.place == "bare list" else text
    return f" {text}" if sql[placeholder.start - 1 : placeholder.start].isalnum() else text


def _literal(value: str, dialect: str) -> str:
    if _NUMBER.fullmatch(value):
        return f"({value})" if value.startswith("-") else value  # after a minus, -- is a comment
    if keyword := _KEYWORDS.get(value.lower()):
        return keyword().sql(dialect)
    return _string(value, dialect)


def _string(value: str, dialect: str) -> str:
    if quoted := _QUOTED.fullmatch(value):
        value = quoted[2] if quoted[1] is None else quoted[1].replace("''", "'")
    return exp.Literal.string(value).sql(dialect)
