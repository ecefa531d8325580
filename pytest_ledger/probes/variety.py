"""Which sources bring several of their rows to one value of a key: the joins that really repeat."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.rows import Rows
from pytest_ledger.sql.lineage import Path


def varying(
    rows: Rows,
    key: Sequence[exp.Expr],
    paths: Sequence[Path],
    counts_of: Callable[[exp.Select], Sequence[Any]],
    within: Sequence[exp.Expr] = (),
) -> list[Path]:
    """Rows with a NULL in the `key` are left out. `within` are further keys, which may be NULL."""
    keys = trees.numbered("k", (each.copy() for each in key))
    groups = keys | trees.numbered("g", (each.copy() for each in within))
    ids = [trees.numbered(f"s{n}_", rows.identity(path)) for n, path in enumerate(paths)]
    columns = {name: value for own in ids for name, value in own.items()}
    ways = {name: trees.count_distinct(trees.name(name)) for name in columns}
    filled = [trees.not_null(trees.name(name)) for name in keys]
    each = trees.select(ways, rows.selecting(groups | columns), where=filled, group=list(groups))
    several = {n: trees.count_if(trees.compare(exp.GT, trees.name(n), 1)) for n in columns}
    counts = dict(zip(columns, counts_of(rows.finish(trees.select(several, each))), strict=False))
    return [path for path, own in zip(paths, ids, strict=True) if any(map(counts.get, own))]
