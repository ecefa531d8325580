"""Several probes of one line each, as one query."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.sql.syntax import is_aggregate, walk_own
from pytest_ledger.sql.tables import identifier
from pytest_ledger.warehouse import Result

_PLAIN = {"expressions", "with_", "from_", "joins", "laterals", "where"}


class Probe(NamedTuple):
    query: exp.Query
    sql: str  # as the guard has rendered it


def gives_one_line(probe: exp.Query) -> bool:
    """Whether it returns exactly one row whatever the data, with a name for each column."""
    if not isinstance(probe, exp.Select) or any(probe.args[k] for k in probe.args.keys() - _PLAIN):
        return False
    if not all(isinstance(each, exp.Alias) for each in probe.expressions):
        return False
    if not probe.args.get("from_"):
        return not probe.args.get("where")
    return any(is_aggregate(node) for each in probe.expressions for node in walk_own(each))


def side_by_side(probes: Sequence[Probe]) -> exp.Select:
    """Each goes in as its text, which the guard has accepted, so that none is rendered twice."""
    columns = (
        trees.name(name, f"p{place}")
        for place, probe in enumerate(probes)
        for name in probe.query.named_selects
    )
    first, *others = (
        # Some dialects look inside a Subquery, and raise if they find no query there.
        exp.Table(this=exp.Paren(this=probe.sql), alias=exp.TableAlias(this=identifier(f"p{n}")))
        for n, probe in enumerate(probes)
    )
    merged = trees.select(trees.numbered("m", columns), first)
    merged.set("joins", [exp.Join(this=each, kind="CROSS") for each in others])
    return merged


def split(answer: Answer, probes: Sequence[Probe]) -> list[Answer]:
    """What each of the probes would have been answered."""
    if not (answer.result and answer.result.rows):
        return [Answer(each.sql, None, answer.failure or "other") for each in probes]
    cells = iter(answer.result.rows[0])
    named = ((each.sql, each.query.named_selects) for each in probes)
    return [Answer(sql, Result(own, [tuple(islice(cells, len(own)))])) for sql, own in named]
