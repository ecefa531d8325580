"""Walking a statement once, and handing each check the nodes that it asked for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from msgspec import structs
from sqlglot import exp

from pytest_ledger.checks.check import Check
from pytest_ledger.checks.scope import NotWorthAScan, Scope
from pytest_ledger.checks.what_if import what_if
from pytest_ledger.errors import LedgerError
from pytest_ledger.evidence.traps import Trap
from pytest_ledger.ledger import Grade
from pytest_ledger.probes.context import Context, why_unread
from pytest_ledger.sql.positions import STRIDE
from pytest_ledger.sql.relations import Block, BoundQuery, SetOperation, UnreadableError
from pytest_ledger.sql.views import rewritten
from pytest_ledger.text import did_you_mean


class Walker:
    def __init__(self, checks: Sequence[type[Check]], ignored: Collection[str] = ()) -> None:
        """The notes of the `ignored` families are left out. Their defects never are."""
        families = [check.family for check in checks]
        for name in set(ignored).difference(families):
            raise LedgerError(f"{name} is not a family of notes{did_you_mean(name, families)}")
        self._ignored = ignored
        self._checks = [check for check in checks if check.accuses or check.family not in ignored]
        self._wanting: Callable[[type], list[int]] = cache(
            lambda kind: [n for n, c in enumerate(self._checks) if issubclass(kind, c.looks_at)]
        )

    def findings(self, context: Context, *, notes: bool = True) -> list[Trap]:
        """Without `notes`, the checks that can only note are left out."""
        visits = []
        for block, nodes in _nodes(context.statement):
            wanted = [(place, node) for node in nodes for place in self._wanting(type(node))]
            wanted.sort(key=lambda each: each[0])
            visits += [(self._checks[place], node, block) for place, node in wanted]
        visits = visits if notes else [visit for visit in visits if visit[0].accuses]
        found: dict[tuple[object, ...], Trap] = {}
        for traps in context.each(lambda visit: self._visit(context, *visit), visits):
            for trap in traps:  # GROUP BY 1 brings a second copy of what it names
                spans = trap.proof.spans if trap.proof else ()
                found.setdefault((trap.family, trap.subject, *spans), trap)
        return list(found.values())

    def _visit(
        self, context: Context, check: type[Check], node: exp.Expr, block: Block
    ) -> list[Trap]:
        scope, found = Scope(context, block, only_notes=not check.accuses), []
        try:
            for facts in check.find(node, scope):
                trap = _tried(facts, facts.at or node, scope)
                if trap and not (
                    check.family in self._ignored and facts.grade().grade is Grade.NOTED
                ):
                    found.append(trap)
        except NotWorthAScan:
            pass
        except Exception as error:  # which opens this check's part, and touches no other
            raised, proof = not isinstance(error, UnreadableError), context.proof([node])
            failure = why_unread(error)
            found.append(Trap(family=check.family, failure=failure, raised=raised, proof=proof))
        return found


def _nodes(statement: BoundQuery) -> Iterator[tuple[Block, list[exp.Expr]]]:
    """Each SELECT with its own nodes. A set operation comes with its first SELECT."""
    own = set(statement.blocks)
    for relation in statement.relations:
        if isinstance(relation, Block) and relation in own:
            yield relation, [n for n in relation.nodes if not isinstance(n, exp.SetOperation)]
        elif isinstance(relation, SetOperation):
            first = relation.arms[0].relation
            while isinstance(first, SetOperation):
                first = first.arms[0].relation
            if isinstance(first, Block) and first in own:
                yield first, [relation.query]


def _tried(facts: Check, node: exp.Expr, scope: Scope) -> Trap | None:
    """The finding as it is saved; None if no other way to write it changes the answer."""
    context, probes = scope.context, scope.probes
    scope.probes = []
    mends = [list(edits) for edits in (facts.instead, facts.or_instead) if edits]
    texts = [rewritten(context.statement, edits) for edits in mends]
    order = context.statement.root_order
    ordered = order is not None and any(each is node for each in order.dfs())
    sizes = (what_if(context, text, ordered=ordered) for text in texts)
    facts.size = facts.size or next(filter(None, sizes), None)
    if mends and facts.size is None:
        return None
    proof = context.proof([node], [context.keep(facts.family, probe()) for probe in probes])
    if not proof.view and (exact := context.statement.positions.span(node)):
        proof.spans = [exact]  # worth a second parse, now that there is something to show
    proof.size = facts.size and structs.replace(facts.size, mended=facts.mended)
    if all(
        start < STRIDE for edits in mends for start, _, _ in edits
    ):  # else the mend is the view's
        proof.mends, proof.alternatives = mends, texts
    trap = Trap.parse({"family": facts.family, **facts.model_dump(mode="json")})
    trap.proof = proof
    return trap
