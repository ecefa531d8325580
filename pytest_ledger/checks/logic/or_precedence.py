"""AND binds tighter than OR, so a condition beside an unbracketed OR covers only one alternative.

`a AND b OR c` means `(a AND b) OR c`. It is noted when brackets around the alternatives would
change the answer, and it is a defect when what the other alternative escapes is the join condition.
There is no part when brackets are written, or when each alternative has conditions of its own.

    wrong: SELECT COUNT(*) FROM orders WHERE total > 500 AND status = 'paid' OR status = 'cancelled'
    right: |
      SELECT COUNT(*) FROM orders WHERE total > 500 AND (status = 'paid' OR status = 'cancelled')
"""

from collections.abc import Iterable, Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.clause_edits import chain
from pytest_ledger.sql.relations import Block, sources_in
from pytest_ledger.sql.syntax import is_among, unwrap, walk_own


class OrPrecedence(Check):
    family = "or_precedence"
    looks_at = (exp.Or,)

    escaped: str
    joins: bool

    @classmethod
    def find(cls, node: exp.Or, scope: Scope) -> Iterator[Self]:
        if isinstance(node.parent, exp.Or):
            return
        first, *middle, last = (chain(arm, exp.And) for arm in chain(node, exp.Or))
        escaped, choices = [*first[:-1], *last[1:]], [first[-1], *(a[0] for a in middle), last[0]]
        if not escaped or any(len(arm) > 1 for arm in middle):
            return
        tested = _columns(choices)
        alike = all(_columns([choice]) == tested for choice in choices)
        if _columns(escaped) <= tested or not all(_columns([choice]) for choice in choices):
            return  # a range or another value of one column, or a template's switch
        if first[:-1] and last[1:] and (not alike or _columns(first[:-1]) & _columns(last[1:])):
            return
        link = next((t for t in escaped if _is_only_link(t, node, choices, scope.block)), None)
        in_where = isinstance(node.parent, exp.Where)
        joins = link is not None and not _columns([link]) & tested and (alike or in_where)
        yield cls(
            subject=scope.name(next(iter(choices[0].find_all(exp.Column)), choices[0])),
            escaped=" ".join(scope.edit.text(link or escaped[0]).split()),
            joins=joins,
            instead=[scope.edit.before(choices[0], "("), scope.edit.after(choices[-1], ")")],
            mended="with the alternatives in brackets",
        )

    def grade(self) -> Verdict:
        note = (
            f"AND binds tighter than OR, so {self.escaped} applies to only one of the alternatives"
        )
        advice = "Put brackets around the alternatives."
        if self.joins:
            return Verdict(Grade.QUERY_DEFECT, f"{note}, and the others join every row.", advice)
        return Verdict(Grade.NOTED, f"{note}.", advice)


def _columns(terms: Iterable[exp.Expr]) -> set[exp.Expr]:
    return {n for term in terms for n in walk_own(term) if isinstance(n, exp.Column | exp.Count)}


def _is_only_link(term: exp.Expr, node: exp.Or, choices: list[exp.Expr], block: Block) -> bool:
    """Whether the term equates two sources that nothing else relates."""
    sources, own = set(sources_in(term, block)), [each for each, _ in block.conditions]
    if len(sources) < 2 or not isinstance(unwrap(term), exp.EQ) or not is_among(node, own):
        return False
    others = [*choices, *(each for each in own if each is not node)]
    return not any(sources <= set(sources_in(each, block)) for each in others)
