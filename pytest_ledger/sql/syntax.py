"""Small questions about syntax trees that several readers ask."""

import re
from collections.abc import Iterable, Iterator

from sqlglot import exp

# PostgreSQL's functions that return a set, and that sqlglot does not know.
_RETURNS_A_SET = re.compile(
    r"(regexp_split|string)_to_table|regexp_matches|generate_subscripts"
    r"|jsonb?_(array_elements(_text)?|each(_text)?|object_keys|path_query)",
    re.IGNORECASE,
)


def unwrap(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    return node


def parent_of(node: exp.Expr) -> exp.Expr | None:
    """The parent, looking past parentheses."""
    parent = node.parent
    while isinstance(parent, exp.Paren):
        parent = parent.parent
    return parent


def is_among(node: exp.Expr | None, others: Iterable[exp.Expr | None]) -> bool:
    """Whether this very node is. `in` would also take one that is written the same."""
    return node is not None and any(node is other for other in others)


def is_under(node: exp.Expr, kind: type[exp.Expr]) -> bool:
    """Whether it stands inside such a node of its own SELECT."""
    return isinstance(node.find_ancestor(kind, exp.Select), kind)


def is_typed(column: exp.Expr) -> bool:
    """Whether the author wrote it, rather than a `*` or USING."""
    return column.this.meta_get("start") is not None


def outermost(node: exp.Expr, operator: type[exp.Expr]) -> exp.Expr:
    """The node together with every such operator directly around it."""
    while isinstance(parent := parent_of(node), operator):
        node = parent
    return node


def operands(node: exp.Expr | None, connector: type[exp.Connector]) -> list[exp.Expr]:
    found, pending = [], [node] if node else []
    while pending:
        term = unwrap(pending.pop())
        if isinstance(term, connector):
            pending += (term.expression, term.this)
        else:
            found.append(term)
    return found


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    """Everything that must hold, including what every arm of an OR demands."""
    found = []
    for term in operands(condition, exp.And):
        if isinstance(term, exp.Or):
            first, *others = (operands(arm, exp.And) for arm in operands(term, exp.Or))
            found += [shared for shared in first if all(shared in arm for arm in others)]
        found.append(term)
    return found


def walk_own(node: exp.Expr) -> Iterator[exp.Expr]:
    """Walk an expression without entering its subqueries."""
    return node.dfs(prune=lambda child: isinstance(child, exp.Query))


def makes_rows(node: exp.Expr) -> bool:
    """Whether it is a function that turns one row into several, as UNNEST does."""
    if isinstance(node, exp.Anonymous):
        return bool(_RETURNS_A_SET.fullmatch(node.name))
    return isinstance(node, exp.Explode | exp.Unnest | exp.ExplodingGenerateSeries | exp.Inline)


def is_constant(node: exp.Expr) -> bool:
    varying = (exp.Column, exp.Query, exp.AggFunc, exp.Window, exp.Rand)
    return node.find(*varying) is None


def number(node: exp.Expr) -> float | None:
    """The value of a number as written, with its sign and casts."""
    node = unwrap(node)
    if isinstance(node, exp.Cast):
        return number(node.this)
    try:
        return float(node.to_py()) if node.is_number else None
    except ValueError:
        return None


def is_aggregate(node: exp.Expr) -> bool:
    """Whether the node folds many rows into a value, over a group or a window."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower() in _UNTYPED_AGGREGATES
    return isinstance(node, exp.AggFunc) and not isinstance(node, _POSITIONAL)


# Aggregates of SQLite and DuckDB that sqlglot parses as plain function calls.
_UNTYPED_AGGREGATES = frozenset(
    {"total", "fsum", "sumkahan", "kahan_sum", "mean", "favg", "product", "geomean", "count_star"}
)
_POSITIONAL = (
    exp.Lag,
    exp.Lead,
    exp.FirstValue,
    exp.LastValue,
    exp.NthValue,
    exp.Rank,
    exp.DenseRank,
    exp.PercentRank,
    exp.CumeDist,
    exp.Ntile,
    exp.Grouping,
    exp.GroupingId,
)
_DECORATIONS = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup, exp.Window)


def decorated(call: exp.Expr) -> exp.Expr:
    """A function call together with its FILTER, WITHIN GROUP and OVER clauses."""
    while isinstance(call.parent, _DECORATIONS) and call.arg_key == "this":
        call = call.parent
    return call


def folds_group(node: exp.Expr) -> bool:
    return is_aggregate(node) and not isinstance(decorated(node), exp.Window)


def undress(node: exp.Expr) -> exp.Expr:
    """Take off what only presents a value: rounding, casts and constant fallbacks."""
    while True:
        node = unwrap(node)
        fallback = isinstance(node, exp.Coalesce) and all(map(is_constant, node.expressions))
        if not fallback and not isinstance(node, exp.Round | exp.Cast | exp.Nullif):
            return node
        node = node.this


def picked(node: exp.Expr) -> exp.Expr:
    """The expression of which MIN, LAG and the like pick one row's value; else the node."""
    while isinstance(node := unwrap(node), _PICKERS):
        if node.expressions or node.args.get("default"):
            break
        node = node.this
    return node


PICK_A_ROW = (exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.ArgMin, exp.ArgMax)
_PICKERS = (*PICK_A_ROW, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, *_DECORATIONS)


def branches(node: exp.Expr) -> list[exp.Expr]:
    """The expressions that CASE, IF and COALESCE choose among; else the node itself."""
    node = unwrap(node)
    if isinstance(node, exp.Case):
        choices = [*(arm.args["true"] for arm in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If):
        choices = [node.args["true"], node.args.get("false")]
    elif isinstance(node, exp.Coalesce):
        choices = [node.this, *node.expressions]
    else:
        return [node]
    return [leaf for choice in choices if choice for leaf in branches(choice)]


def is_negated(condition: exp.Expr) -> bool:
    """Whether the condition keeps the rows that do not match, counting the NOTs around it."""
    negated = isinstance(condition, exp.NEQ | exp.NullSafeNEQ) or bool(condition.args.get("negate"))
    parent = condition.parent
    while isinstance(parent, exp.Paren | exp.Not | exp.Connector | exp.Escape):
        negated ^= isinstance(parent, exp.Not)
        parent = parent.parent
    return negated


def span(node: exp.Expr, text: str) -> tuple[int, int] | None:
    """Where the node is written in `text`. Only names and literals know their place."""
    placed = [child.meta for child in node.dfs() if _is_written_there(child)]
    if not placed:
        return None
    start, end = min(meta["start"] for meta in placed), max(meta["end"] for meta in placed) + 1
    unclosed = _unclosed(text[start:end])
    while unclosed > 0 and (closing := text.find(")", end, end + 80) + 1):
        unclosed += _unclosed(text[end:closing])
        end = closing
    return start, end


def _unclosed(sql: str) -> int:
    bare = re.sub("'[^']*'", "", sql)
    return bare.count("(") - bare.count(")")


def _is_written_there(node: exp.Expr) -> bool:
    """A qualifier that was added to a column has the place of the alias it was copied from."""
    if node.meta_get("start") is None:
        return False
    if not isinstance(node.parent, exp.Column) or node.arg_key != "table":
        return True
    return bool(node.parent.this.meta_get("start") == node.meta["end"] + 2)
