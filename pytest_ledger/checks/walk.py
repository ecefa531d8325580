"""Walking a statement once, and handing each check the nodes that it asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from sqlglot import exp

from pytest_ledger.checks.check import Check
from pytest_ledger.checks.scope import Scope
from pytest_ledger.evidence.traps import Trap
from pytest_ledger.probes.context import Context, why_unread
from pytest_ledger.sql.relations import Block, UnreadableError

Visit = tuple[type[Check], exp.Expr, Block]


class Walker:
    def __init__(self, checks: Sequence[type[Check]]) -> None:
        self._wanting: Callable[[type], list[tuple[int, type[Check]]]] = cache(
            lambda kind: [(n, c) for n, c in enumerate(checks) if issubclass(kind, c.looks_at)]
        )

    def findings(self, context: Context) -> list[Trap]:
        visits: list[Visit] = []
        for block in context.statement.blocks:
            wanted = [(*each, node) for node in block.nodes for each in self._wanting(type(node))]
            visits += (
                (check, node, block) for _, check, node in sorted(wanted, key=lambda w: w[0])
            )
        found = context.each(lambda visit: _visit(context, *visit), visits)
        return [trap for traps in found for trap in traps]


def _visit(context: Context, check: type[Check], node: exp.Expr, block: Block) -> list[Trap]:
    scope, found = Scope(context, block), []

    def proofs() -> list[str]:
        probes, scope.probes = scope.probes, []
        return [context.keep(check.family, probe()) for probe in probes]

    try:
        for facts in check.find(node, scope):
            proof = context.proof([facts.at or node], proofs())
            found.append(Trap(family=check.family, proof=proof, **facts.model_dump()))
    except Exception as error:  # which opens this check's part, and touches no other
        raised, proof = not isinstance(error, UnreadableError), context.proof([node])
        failure = why_unread(error)
        found.append(Trap(family=check.family, failure=failure, raised=raised, proof=proof))
    return found
