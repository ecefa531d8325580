"""A .sql file's queries, each as the commands before it would have it run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pytest_ledger.statements.commands import Action, Command, command_in
from pytest_ledger.statements.expected import Expected, ExpectedValues
from pytest_ledger.statements.labels import Entry, Script
from pytest_ledger.statements.options import SheetOptions
from pytest_ledger.statements.params import rewritten
from pytest_ledger.statements.session import Session, Stored
from pytest_ledger.statements.splitting import masked
from pytest_ledger.statements.statement import UNNUMBERED, Statement
from pytest_ledger.statements.tables import ScriptTables, opened
from pytest_ledger.text import Edit

# mysqldump hides a view in comments. Its earlier stand-in, which names no algorithm, stays hidden.
_DUMPED_VIEW = re.compile(r"(?m)^(/\*!500\d\d )((?:CREATE ALGORITHM|DEFINER|VIEW)\b.*)\*/(?=;?$)")
_UNCHECKED = re.compile(r"(?i)update|delete|merge")


def read_script(
    path: Path, text: str, dialect: str, options: SheetOptions, stored: Stored
) -> list[Statement]:
    if dialect == "mysql":
        text = _DUMPED_VIEW.sub(lambda found: f"{' ' * len(found[1])}{found[2]}  ", text)
    entries = Script(path, text).entries(dialect)
    figures = (entry.labels["expected"].text for entry in entries if "expected" in entry.labels)
    values = ExpectedValues(figures, options)
    statements = []
    for entry, statement in _queries(text, entries, dialect, stored):
        question, figure = entry.labels.get("question"), entry.labels.get("expected")
        expected = values.read(figure.text, f"{path}:{figure.line}") if figure else Expected(None)
        statements.append(
            replace(
                statement,
                question=question.text if question else None,
                expected=expected.value,
                expected_within=expected.within,
                fit=entry.fit[0],
                fit_reason=entry.fit[1],
            )
        )
    return statements


def _queries(
    text: str, entries: list[Entry], dialect: str, stored: Stored
) -> Iterator[tuple[Entry, Statement]]:
    session = Session(stored, dialect)
    tables = ScriptTables(stored, session, dialect)
    params: dict[str, str] = {}
    for entry, after in zip(entries, [*entries[1:], None], strict=False):
        whole = text[entry.start : entry.end]
        command, query = command_in(whole, dialect), None
        params = params | entry.params if entry.params else params
        if command.query or command.action is Action.QUERY:
            statement = _statement(text, entry, command)
            query = tables.bind(statement.sql, always=command.action is Action.CREATE)
            edits, why = opened(query, dialect, is_definition=statement.definition)
            if "recursive" in command.words:
                query.why_not_run = why = "A recursive view is checked only when written with WITH."
            yield entry, replace(rewritten(statement, edits), params=params, not_run=why)
        elif entry.labels and after and not entry.labels.keys() & after.labels.keys():
            after.labels |= entry.labels
        elif entry.labels:  # it was given as the answer to a question, so its refusal is shown
            yield entry, _statement(text, entry, Command(Action.QUERY))
        if command.action is Action.SETTING:
            session.apply(_without_comments(whole, dialect), entry.line)
            if re.match(r"(?i)set\s+variable\b", whole):
                tables.needs_line("getvariable", entry.line)
        elif command.action is Action.COMMIT:
            session.commit()
        else:
            tables.record(command, query, entry.line)


def _statement(text: str, entry: Entry, command: Command) -> Statement:
    first, last = command.query or (0, entry.end - entry.start)
    start = entry.start + first
    sql = text[start : entry.start + last]
    statement = Statement(
        UNNUMBERED,
        sql,
        line=entry.line + text.count("\n", entry.start, start),
        column=start - text.rfind("\n", 0, start),
        definition=bool(command.query) and not _UNCHECKED.match(sql),
    )
    return rewritten(statement, [Edit(*command.skip, "")] if command.skip else [])


def _without_comments(sql: str, dialect: str) -> str:
    code = masked(sql, dialect)[0]
    return "".join(" " if blank == " " else c for c, blank in zip(sql, code, strict=True))
