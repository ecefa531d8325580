"""`metric`: a number that a statement returns and the model does not define."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.grouping import group_by
from pytest_ledger.semantic.fragments import checked_metric, parse_fragment
from pytest_ledger.semantic.names import Misfit, fold
from pytest_ledger.semantic.suggesting.current import CurrentModel
from pytest_ledger.semantic.suggesting.suggestion import Gap, Standing, Suggestion, rows_of
from pytest_ledger.text import excerpt, some_of

_NAME = re.compile(r"[^\W\d][\w -]{0,79}")
_SAYS_NOTHING = re.compile(
    r"(?i)_*(?:[a-z]{0,2}|agg|amount|amt|answer|average|avg|cnt|col|column|count|expr|max|maximum"
    r"|mean|measure|metric|min|minimum|num|number|pct|percent|percentage|rate|ratio|res|result"
    r"|share|sum|tmp|tot|total|val|value)[_\d]*"
)


@dataclass
class _Candidate:
    sql: str
    tree: exp.Expr
    gaps: list[Gap] = field(default_factory=list)

    def names(self) -> list[str]:
        """The outputs' own names, the most used first; failing those, one made from the SQL."""
        given = filter(None, (_as_name(gap.part.subject) for gap in self.gaps))
        uses = sorted(group_by(given, fold).values(), key=len, reverse=True)
        described = _described(self.tree)
        return [spellings[0] for spellings in uses] or ([described] if described else [])


def suggest_metrics(gaps: list[Gap], current: CurrentModel) -> Iterator[Suggestion]:
    candidates: dict[str, _Candidate] = {}
    for gap in gaps:
        try:
            sql, tree = _definition(gap, current)
            candidates.setdefault(_meaning(tree), _Candidate(sql, tree)).gaps.append(gap)
        except Misfit as misfit:
            # An output with no name goes by its SQL, which may hold a sensitive value.
            name = gap.part.subject if _NAME.fullmatch(gap.part.subject) else "an unnamed output"
            text = f"A metric for {name}: {misfit}."
            yield Suggestion(Standing.UNSUPPORTED, text, [gap.row.number])
    if not candidates:
        return
    declared = {fold(name): metric.sql for name, metric in current.model.metrics.items()}
    defined = {_meaning(parse_fragment(sql, current.dialect)) for sql in declared.values()}
    # Those already defined still claim their names, or a second pass would settle a dispute.
    claims: dict[str, list[str]] = defaultdict(list)
    for candidate in candidates.values():
        for name in candidate.names():
            claims[fold(name)].append(candidate.sql)
    for meaning, candidate in candidates.items():
        if meaning not in defined:
            yield _suggestion(candidate, declared, claims)


def _definition(gap: Gap, current: CurrentModel) -> tuple[str, exp.Expr]:
    definition = gap.part.evidence.get("definition")
    if not definition:
        raise Misfit("the run records no single aggregate over stored columns for it")
    sql = checked_metric(definition, current.names, current.dialect)
    tree = parse_fragment(sql, current.dialect)
    if current.names_a_sensitive_value(tree):
        raise Misfit("its SQL holds a value of a sensitive column")
    return sql, tree


def _suggestion(
    candidate: _Candidate, declared: dict[str, str], claims: dict[str, list[str]]
) -> Suggestion:
    sql, names, rows = candidate.sql, candidate.names(), rows_of(candidate.gaps)
    for name in names:
        if fold(name) not in declared and len(claims[fold(name)]) == 1:
            others = [other for other in names if other != name]
            also = f" (also called {some_of(others)})" if others else ""
            addition = {"metrics": {name: {"sql": sql}}}
            return Suggestion(Standing.CHANGE, f"Add the metric {name}{also}.", rows, addition)
    if not names:
        text = f"{sql} has no telling name. Give it one with AS, or add the metric yourself."
    elif (name := fold(names[0])) in declared:
        text = (
            f"{names[0]} is {sql} here, but {excerpt(declared[name], 200)} in the model. "
            "Mend one of them, or rename the output."
        )
    else:
        rival = next(other for other in claims[name] if other != sql)
        text = f"{names[0]} is {sql} here, but {rival} elsewhere in the run. Rename one of them."
    return Suggestion(Standing.DECISION, text, rows)


def _as_name(output: str) -> str | None:
    if not _NAME.fullmatch(output) or _SAYS_NOTHING.fullmatch(output):
        return None
    return output if output.isidentifier() else _snake_case(output)


def _described(tree: exp.Expr) -> str | None:
    """`SUM(orders.total)` is `sum_orders_total`. Anything more is for a person to name."""
    if not isinstance(tree, exp.AggFunc):
        return None
    match [node for node in tree.walk() if not isinstance(node, exp.Identifier)]:
        case [_, exp.Column() as column]:
            function = tree.sql_name()
        case [_, exp.Distinct(), exp.Column() as column]:
            function = f"{tree.sql_name()} distinct"
        case _:
            return None
    return _snake_case(f"{function} {column.table} {column.name}")


def _snake_case(words: str) -> str:
    return "_".join(re.findall(r"\w+", words.lower()))


def _meaning(tree: exp.Expr) -> str:
    """The same however the SQL is spaced, and its names quoted or cased."""

    def folded(node: exp.Expr) -> exp.Expr:
        return exp.to_identifier(fold(node.name)) if isinstance(node, exp.Identifier) else node

    return tree.unnest().transform(folded).sql(comments=False)
