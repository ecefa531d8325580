"""One row passes two branches of a UNION ALL, and is added twice.

It is a defect when the same amount of the same row reaches a sum through two branches, with nothing
to tell the two apart. A row of another table counts as the same when the table's own key and every
other column agree, as between a live table and its archive, and the rows have a date or too much
variety to agree by chance. If only the key and the columns that are read agree, it is a note. A
label for each branch, or an opposite sign, makes it right.

    wrong: |
      SELECT SUM(total) FROM (SELECT id, total FROM orders WHERE total > 0
        UNION ALL SELECT id, total FROM orders WHERE status = 'cancelled')
    right: SELECT SUM(total) FROM orders WHERE total > 0 OR status = 'cancelled'
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.groups import Value
from pytest_ledger.checks.operands import is_read_from
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.sets.branches import (
    Branch,
    field_in,
    label,
    own_key,
    source_behind,
    stacked,
    summed_from,
    union_of,
    with_keyword,
)
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.probes.references import NEARLY_ALL
from pytest_ledger.sql.clause_edits import add_filter
from pytest_ledger.sql.lineage import fingerprint, inline
from pytest_ledger.sql.naming import stem, words
from pytest_ledger.sql.relations import Block, SetOperation
from pytest_ledger.sql.syntax import is_constant
from pytest_ledger.sql.tables import Field, Table
from pytest_ledger.sql.tracing import Traced
from pytest_ledger.text import Edit, how_many


class UnionOverlap(Check):
    family = "union_overlap"
    looks_at = (exp.Union,)

    rows: int
    same_rows: bool

    @classmethod
    def find(cls, node: exp.Union, scope: Scope) -> Iterator[Self]:
        found = None if node.args.get("distinct") else union_of(node)
        summed = summed_from(found[0], scope) if found else None
        if not found or not summed or _picks_rows(summed.reader):
            return
        (union, arms), (amount, reader, _) = found, summed
        read = [name for name in union.names if is_read_from(union, name, scope.statement)]
        alike: dict[tuple[str, ...], list[tuple[Branch, Traced]]] = {}
        for arm in arms:
            if row := arm.stored_row(amount):
                alike.setdefault(tuple(_likeness(arm.outputs[n]) for n in read), []).append(
                    (arm, row)
                )
        for own in (each for each in alike.values() if len(each) > 1):
            tables = [source_behind(row)[1] for _, row in own]
            keys = [own_key(table, scope, or_whole=len(set(tables)) == 1) for table in tables]
            if not keys[0] or len({tuple(f.name for f in key) for key in keys}) > 1:
                continue
            if not (rows := _repeated(own, read, keys, scope)):
                continue
            same = len(set(tables)) == 1 or _are_copies(own, tables, keys, rows, scope)
            if same or _numbers_them(keys[0], tables):
                edits = _once(union, arms, keys, scope) if len(own) == len(arms) else []
                yield cls(
                    subject=scope.name(reader.node),
                    rows=rows,
                    same_rows=same,
                    instead=edits if same else (),
                    mended="with each row once",
                )

    def grade(self) -> Verdict:
        twice = f"{self.subject} is added twice for {how_many(self.rows, 'row')}"
        advice = "Let each row through one branch only."
        if self.same_rows:
            return Verdict(
                Grade.QUERY_DEFECT, f"{twice}, found by two branches of UNION ALL.", advice
            )
        note = f"Two branches of UNION ALL share a key and an amount, so it may be that {twice}."
        return Verdict(Grade.NOTED, note, advice)


def _picks_rows(reader: Traced) -> bool:
    """Whether a step between the union and the sum may take the repeats out."""
    blocks = [reader.block, *(s.owner for s in reader.path if isinstance(s.owner, Block))]
    ranks = exp.RowNumber | exp.Rank | exp.DenseRank
    between = (node for block in blocks if reader.path for node in block.nodes)
    return any(isinstance(node, ranks) or node.arg_key == "distinct" for node in between)


def _likeness(output: exp.Expr) -> str:
    """The same for outputs that give one row the same value, in its table or in a copy of that."""
    return fingerprint(trees.over_table(inline(output)[0]))


def _repeated(
    arms: Sequence[tuple[Branch, Traced]],
    read: Sequence[str],
    keys: Sequence[Sequence[Field]],
    scope: Scope,
) -> int:
    """How many keys come through several branches with the same values in these columns."""
    columns: list[tuple[Branch, dict[str, Value]]] = []
    for place, ((arm, row), key) in enumerate(zip(arms, keys, strict=True)):
        own: dict[str, Value] = {"_row": label(key, row)}
        own |= trees.numbered(
            "_column", (arm.outputs[n] for n in read if not is_constant(arm.outputs[n]))
        )
        columns.append((arm, own | {"_branch": trees.integer(place)}))
    both, probe = stacked(scope, columns)
    alike = [name for name in columns[0][1] if name != "_branch"]
    each = trees.select({"n": trees.count_distinct(trees.name("_branch"))}, both, group=alike)
    several = trees.count_if(trees.compare(exp.GT, trees.name("n"), 1))
    return int(scope.counts(probe.finish(trees.select({"row_count": several}, each)))["row_count"])


def _numbers_them(key: Sequence[Field], tables: Sequence[Table]) -> bool:
    """Whether the key may be the tables' own, and not that of a member who is in both."""
    named = {word for table in tables for word in words(table.stored.name)}
    return len(key) == 1 and named.issuperset(stem(key[0]) or ())


def _are_copies(
    arms: Sequence[tuple[Branch, Traced]],
    tables: Sequence[Table],
    keys: Sequence[Sequence[Field]],
    rows: int,
    scope: Scope,
) -> bool:
    """Whether the rows that share a key agree in all that the tables have in common."""
    common = [name for name in tables[0].fields if all(name in t.fields for t in tables)]
    whole = [[table.fields[name] for name in common] for table in tables]
    copies = _repeated(arms, [], whole, scope) if len(common) > 2 else 0
    if copies < rows or 2 * copies <= _repeated(arms, [], keys, scope):
        return False
    facts = tuple(field for field in whole[0] if field not in keys[0])
    if (dated := any(field.temporal for field in whole[0])) or not facts:
        return dated
    # One member of two clubs may have the same plan and fee in each, as many others do.
    total, distinct, nulls = scope.context.cardinality(facts)[1].counts or (1, 0, 0)
    is_varied = distinct >= NEARLY_ALL * (total - nulls)
    return is_varied and not scope.context.catalog.targets(keys[0][0])


def _once(
    union: SetOperation, arms: Sequence[Branch], keys: Sequence[Sequence[Field]], scope: Scope
) -> list[Edit]:
    if any(len(arm.block.sources) > 1 or arm.block.limit for arm in arms):
        return []
    shown = [[field_in(output) for output in arm.outputs.values()] for arm in arms]
    if all(all(own) and set(key) <= set(own) for own, key in zip(shown, keys, strict=True)):
        must_say = scope.statement.catalog.dialect.SET_OP_DISTINCT_BY_DEFAULT[exp.Union] is None
        return with_keyword(union, scope, "UNION DISTINCT" if must_say else "UNION")
    sources = [source for arm in arms for source in arm.block.sources.values()]
    wheres = [arm.block.query.args.get("where") for arm in arms]
    if len({(source.alias, source.relation) for source in sources}) > 1 or None in wheres[:-1]:
        return []
    edit = scope.edit
    fails = "IS DISTINCT FROM TRUE" if scope.engine in ("trino", "snowflake") else "IS NOT TRUE"
    others = [f"({edit.text(w.this)}) {edit.keywords(fails)}" for w in wheres if w]
    later = list(enumerate(arms))[1:]
    return [e for n, arm in later for e in add_filter(edit, arm.block.query, "where", others[:n])]
