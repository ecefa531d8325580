"""Whether a statement must give the same rows each time that it reads the same data."""

from sqlglot import exp

from pytest_ledger.sql.relations import BoundQuery
from pytest_ledger.sql.syntax import is_aggregate

# A function that is not listed may be random, read the clock, or follow the order of rows.
_STEADY_FUNCTIONS = (
    *(exp.Sum, exp.Count, exp.CountIf, exp.Avg, exp.Min, exp.Max, exp.Grouping),
    *(exp.Rank, exp.DenseRank, exp.Connector, exp.Exists, exp.Case, exp.If, exp.Cast),
    *(exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least, exp.Abs, exp.Round, exp.Floor, exp.Ceil),
    *(exp.Lower, exp.Upper, exp.Trim, exp.Substring, exp.Concat, exp.Length, exp.Extract),
    *(exp.Date, exp.Year, exp.Month, exp.Day, exp.DateTrunc, exp.TimestampTrunc, exp.DateDiff),
)
_PICKS_ROWS = (exp.Limit, exp.Offset, exp.Fetch, exp.TableSample, exp.WindowSpec, exp.Pivot)
_APPROXIMATE = ("double", "float", "real")


def is_repeatable(statement: BoundQuery, *, limit_is_settled: bool) -> bool:
    """False when unsure. `limit_is_settled` says that the result's own LIMIT cuts no tie."""
    if any(table.stored.is_view for table in statement.tables):
        return False
    root = getattr(statement.root, "query", None)
    own_limit = root.args.get("limit") if root and limit_is_settled else None
    queries = [*([root.root()] if root else []), *statement.ctes.values()]
    nodes = [node for query in queries for node in query.dfs() if node is not own_limit]
    return not any(map(_may_vary, nodes)) and not _adds_floats(statement, nodes)


def _may_vary(node: exp.Expr) -> bool:
    if isinstance(node, exp.Func):
        return not isinstance(node, _STEADY_FUNCTIONS)
    if isinstance(node, exp.Distinct):
        return bool(node.args.get("on"))
    if isinstance(node, exp.Join):
        return node.method in ("ASOF", "POSITIONAL")
    if isinstance(node, exp.Literal):
        return node.is_string and node.name.lower() == "now"
    return isinstance(node, _PICKS_ROWS)


def _adds_floats(statement: BoundQuery, nodes: list[exp.Expr]) -> bool:
    """Their sum depends on the order of adding, so a comparison with it can go either way."""
    totals = [node for node in nodes if isinstance(node, exp.Sum | exp.Avg)]
    if not totals:
        return False
    if len(statement.all_blocks) > 1 and any(isinstance(node, exp.Avg | exp.Div) for node in nodes):
        return True
    inner = (node for total in totals for node in total.this.dfs())
    if any(isinstance(node, exp.Div | exp.Cast) or is_aggregate(node) for node in inner):
        return True
    read = {node.name.lower() for node in nodes if isinstance(node, exp.Column)}
    types = (each for table in statement.tables for each in table.stored.columns.items())
    return any(
        name.lower() in read and kind.lower().startswith(_APPROXIMATE) for name, kind in types
    )
