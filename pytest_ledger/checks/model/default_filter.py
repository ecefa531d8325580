"""The statement leaves out a filter that the model puts on a table.

`default_filter:<table>:<filter>` is confirmed when the statement's conditions imply the filter, in
any SELECT that the table's rows pass through. If they only test the filter's columns, the rows that
break it are counted, and it is confirmed when there are none. A filter that is left out is a model
gap and not a defect, because either the statement or the model may be right.

    setup: |
      CREATE TABLE tickets (id INTEGER, state VARCHAR);
      INSERT INTO tickets VALUES (1, 'open'), (2, 'spam');
    model: |
      tables:
        tickets: {columns: [id, state], default_filters: [state <> 'spam']}
    wrong: SELECT COUNT(*) FROM tickets
    right: SELECT COUNT(*) FROM tickets WHERE state <> 'spam'
"""

import re
from functools import lru_cache

from pytest_ledger.checks.names import bare
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.receipt import DefaultFilter, TableItem
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Kind, Part
from pytest_ledger.text import Edit, edited

# sqlglot has a tokenizer, but importing it takes as long as grading 500 rows.
_TOKEN = re.compile(
    r"""(?P<comment> --[^\n]* | /\*.*?\*/ )
      | '[^']*' | \d+ (?:\.\d*)? (?:[eE]\d+)? | [.)]
      | (?P<name> (?:"[^"]*")+ | (?:`[^`]*`)+ | \[[^\]]*\] | [\w$]+ | [^\s'"`[] )
      | (?P<unclosed> \S )""",
    re.VERBOSE | re.DOTALL,
)


def grade_filters(row: RowEvidence) -> list[Part]:
    if isinstance(row.receipt, Unusable):
        return []
    tables = row.receipt.tables.items
    return [with_proof(_filter(t, each), each.proof) for t in tables for each in t.filters]


def _filter(table: TableItem, default: DefaultFilter) -> Part:
    part_id = f"default_filter:{table.ref}:{default.expr}"
    evidence = {"table": table.ref, "expr": default.expr, "status": default.status}
    if default.status == "applied":
        return Part(part_id, Grade.CONFIRMED, f"The statement applies {default.expr}.", evidence)
    name = bare(table.ref)
    about = (name, *(f"{name}.{word}" for word in re.findall(r"\w+", default.expr)))
    if default.status == "omitted":
        note = f"The model filters {table.ref} by {default.expr}, and the statement does not."
        subject = f"{_model_name(table)}:{_unqualified(default.expr)}"
        return Part(part_id, Grade.MODEL_GAP, note, evidence, Kind.FILTER, subject, about=about)
    note = f"Whether the statement's own conditions imply {default.expr} is not known."
    return Part(part_id, Grade.UNRESOLVED, note, evidence, about=about)


def _model_name(table: TableItem) -> str:
    """The table's name, less a schema that the statement adds and the model does not."""
    if table.qname and table.ref.lower().endswith(f".{table.qname.lower()}"):
        return table.qname
    return table.ref


@lru_cache(maxsize=4096)
def _unqualified(expr: str) -> str:
    """`expr` as written, less the qualifiers on its columns."""
    tokens = [token for token in _TOKEN.finditer(expr) if token.lastgroup != "comment"]
    if any(token.lastgroup == "unclosed" for token in tokens):
        return expr
    cuts = [
        Edit(qualifier.start(), name.start(), "")
        for qualifier, dot, name in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if dot[0] == "." and qualifier.lastgroup == name.lastgroup == "name"
    ]
    return edited(expr, cuts)
