"""A column that is neither grouped nor aggregated takes the value of any one row.

SQLite and MySQL allow it. It is a defect when the SELECT has an aggregate and no GROUP BY at all,
and the column has several values: one row's label then stands beside every row's total. Within a
group it is noted. A column with one value in each group gets no part, and neither does one beside
a single MIN or MAX on SQLite, which takes it from the row that holds that value.

    engine: sqlite
    setup: |
      CREATE TABLE sales (region TEXT, total INTEGER);
      INSERT INTO sales VALUES ('north', 40), ('south', 25);
    wrong: SELECT region, SUM(total) FROM sales
    right: SELECT region, SUM(total) FROM sales GROUP BY region
"""

from collections.abc import Iterator, Set
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.arbitrary.choices import mixed_groups
from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import is_read
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.sql.clause_edits import add_clause, add_keys, output_of, qualified
from pytest_ledger.sql.relations import Block, source_of
from pytest_ledger.sql.syntax import decorated, folds_group, is_typed
from pytest_ledger.text import Edit, how_many


class BareColumn(Check):
    family = "bare_column"
    looks_at = (exp.Select,)

    groups: int
    grouped: bool

    @classmethod
    def find(cls, node: exp.Select, scope: Scope) -> Iterator[Self]:
        block = scope.block
        if scope.engine not in ("sqlite", "mysql") or not block.grouped:
            return
        extremes = {n for n in block.nodes if isinstance(n, exp.Min | exp.Max) and folds_group(n)}
        if scope.engine == "sqlite" and len(extremes) == 1:
            return
        bare = [column for column in dict.fromkeys(_loose(block)) if is_read(column, scope)]
        if not bare:
            return
        fixed = scope.context.prover.fix(block, values=block.group_keys)
        bare = [column for column in bare if not fixed.covers(column)]
        counts = scope.context.each(
            lambda column: mixed_groups(column, scope, returned=bool(output_of(column, block))),
            bare,
        )
        if mixed := [column for column, count in zip(bare, counts, strict=True) if count]:
            keys = mixed if block.group_keys else bare
            yield cls(
                subject=scope.name(mixed[0]),
                at=mixed[0],
                groups=next(filter(None, counts)),
                grouped=bool(block.group_keys),
                instead=[add_keys(scope.edit, node, "group", [_text(key, scope) for key in keys])],
                or_instead=[] if block.group_keys else _other_reading(bare, extremes, scope),
                mended="when it is grouped too",
            )

    def grade(self) -> Verdict:
        advice = "Add the column to GROUP BY, or say with an aggregate which value is meant."
        if self.grouped:
            several = f"has several values in {how_many(self.groups, 'group')}"
            note = f"{self.subject} is not in GROUP BY and {several}, so the engine picks one."
            return Verdict(Grade.NOTED, note, advice)
        note = f"There is no GROUP BY, so one row's {self.subject} stands for all the rows."
        return Verdict(Grade.QUERY_DEFECT, note, advice)


def _other_reading(bare: list[exp.Column], extremes: Set[exp.Expr], scope: Scope) -> list[Edit]:
    """Beside a lone MAX the top row may be meant; if no reader names the column, the totals."""
    block, edit = scope.block, scope.edit
    if not all(map(is_typed, bare)):
        return []
    is_cut = any(map(block.query.args.get, ("order", "limit")))
    if len(extremes) == 1 and extremes == set(filter(folds_group, block.nodes)) and not is_cut:
        (call,) = extremes
        way = " DESC" if isinstance(call, exp.Max) else ""
        group = add_keys(edit, block.query, "group", [_text(key, scope) for key in bare])
        top = edit.keywords(" ORDER BY ") + edit.text(call) + edit.keywords(f"{way} LIMIT 1")
        return [group, add_clause(edit, block.query, "order", top)]
    others = (n for b in scope.statement.blocks if b is not block for n in b.nodes)
    named = {n.name for n in others if isinstance(n, exp.Column) and is_typed(n)}
    outputs = {each.alias_or_name for column in bare if (each := output_of(column, block))}
    if block in scope.statement.result_blocks or named & outputs:
        return []
    edits = []
    for column in bare:
        is_output = isinstance(edit.written(column).parent, exp.Select)
        name = edit.keywords(" AS ") + edit.name(column.name) if is_output else ""
        edits.append(edit.replace(column, edit.write("MIN(_1)", column) + name))
    return edits


def _loose(block: Block) -> Iterator[exp.Column]:
    """The columns outside every group key and aggregate, which an unknown function may be."""

    def settled(node: exp.Expr) -> bool:
        folded = isinstance(node, exp.Filter) and node is decorated(node.this)
        return (
            folded
            or folds_group(node)
            or isinstance(node, exp.Query | exp.Anonymous)
            or node in keys
        )

    query, keys = block.query, block.group_keys
    clauses = map(query.args.get, ("having", "order") if keys else ("having",))
    for clause in filter(None, [*query.expressions, *clauses]):
        for node in clause.dfs(prune=settled):
            source = source_of(node) if isinstance(node, exp.Column) else None
            if isinstance(node, exp.Column) and source and source.owner is block:
                yield from () if node in keys else [node]


def _text(column: exp.Column, scope: Scope) -> str:
    source = source_of(column)
    if source and not is_typed(column):
        return qualified(scope.edit, source, column.name)
    return scope.edit.text(column)
