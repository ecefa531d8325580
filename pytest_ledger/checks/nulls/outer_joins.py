"""What the checks of joins and NULLs share."""

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.clause_edits import chain
from pytest_ledger.sql.relations import Block, Source, source_of
from pytest_ledger.sql.syntax import operands, unwrap


def join_keys(source: Source) -> list[tuple[exp.Expr, exp.Expr]]:
    """Each `a = b` of the source's ON, as its own column and the other side."""
    terms = filter_terms(source.join) if source.join else []
    pairs = [(unwrap(t.left), unwrap(t.right)) for t in terms if isinstance(t, exp.EQ)]
    both_ways = [*pairs, *((right, left) for left, right in pairs)]
    return [
        (own, other)
        for own, other in both_ways
        if source_of(own) is source and other.find(exp.Column) and source_of(other) is not source
    ]


def null_tested(condition: exp.Expr) -> exp.Expr | None:
    """The `x` of `x IS NULL`."""
    test = unwrap(condition)
    is_null = isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)
    return unwrap(test.this) if is_null and not test.args.get("negate") else None


def filter_terms(clause: exp.Expr) -> list[exp.Expr]:
    """What AND joins in a join's ON, a WHERE or a WHEN."""
    return operands(clause.args.get("on" if isinstance(clause, exp.Join) else "this"), exp.And)


def unfiltered(source: Source, scope: Scope) -> Rows:
    rows = Rows.alone(scope.context, scope.block, [source])
    rows.select.set("where", None)
    return rows


def count_where(rows: Rows, test: exp.Expr, scope: Scope, name: str = "n") -> int:
    return int(scope.counts(rows.finish(rows.selecting({name: trees.count()}, [test])))[name])


def where_terms(block: Block) -> list[exp.Expr]:
    where = block.query.args.get("where")
    return chain(unwrap(where.this), exp.And) if where else []


def written_on(source: Source, scope: Scope) -> exp.Expr | None:
    """The join's ON as it is written; None for USING."""
    return scope.edit.written(source.join).args.get("on") if source.join else None
