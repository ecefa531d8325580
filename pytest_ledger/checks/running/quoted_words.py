"""Words in double quotes that SQLite reads as strings, though a column was meant."""

from sqlglot import exp

from pytest_ledger.checks.values.near_miss import misspelling
from pytest_ledger.sql.relations import BoundQuery, names_of
from pytest_ledger.sql.syntax import is_constant, outermost, parent_of

_NEED_A_COLUMN = (exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Ordered)


def mistaken_columns(statement: BoundQuery) -> list[str]:
    if statement.catalog.engine != "sqlite":
        return []
    words = [node for node in statement.nodes if node.meta_get("quoted_word")]
    suspects = [word for word in words if all(map(is_constant, _compared_with(word)))]
    if not suspects:
        return []
    blocks = statement.blocks
    columns = {n for block in blocks for s in block.sources.values() for n in names_of(s.relation)}
    return [w.name for w in suspects if _is_no_value(w) or misspelling(w.name, columns)]


def _compared_with(word: exp.Expr) -> list[exp.Expr]:
    node = word
    while (parent := node.parent) and not isinstance(parent, exp.Query):
        if isinstance(parent, exp.Predicate):
            return [side for side in parent.iter_expressions() if side is not node]
        if isinstance(parent, exp.If) and node.arg_key == "this":
            case = parent.parent
            return [case.this] if isinstance(case, exp.Case) and case.this else []
        node = parent
    return []


def _is_no_value(word: exp.Expr) -> bool:
    """Nobody sums a string, or filters on one alone, unless a template's OR switches it off."""
    parent = parent_of(word)
    if not isinstance(parent, exp.Predicate):
        return isinstance(parent, _NEED_A_COLUMN)
    in_template = not is_constant(outermost(parent, exp.Or))
    return not in_template and all(side.name != word.name for side in _compared_with(word))
