"""Grouping by a name merges different things that share it.

It is noted when a name that nearly always belongs to one key belongs to several, and a GROUP BY or
a COUNT(DISTINCT ...) takes them for one. It is never a defect, since a total by name can be meant.

    setup: |
      CREATE TABLE sales (shop_id INTEGER, shop_name VARCHAR, total INTEGER);
      INSERT INTO sales VALUES (1, 'Corner Shop', 40), (2, 'Corner Shop', 25), (3, 'Mill', 50);
    wrong: SELECT shop_name, SUM(total) FROM sales GROUP BY shop_name
    right: SELECT shop_name, SUM(total) FROM sales GROUP BY shop_id, shop_name
"""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.operands import text_field
from pytest_ledger.checks.scope import Scope
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.sql.clause_edits import add_keys, qualified
from pytest_ledger.sql.naming import entity, numbers_rows, stem, words
from pytest_ledger.sql.relations import names_of, source_of
from pytest_ledger.sql.syntax import folds_group, unwrap
from pytest_ledger.sql.tables import Field

NEARLY_UNIQUE = 0.6  # names for each key
_NAME_WORDS = {"name", "title", "fname", "lname", "surname", "firstname", "lastname", "email"}
_OF_THE_ROW = {"", "full", "first", "last", "display"}


class SharedName(Check):
    family = "shared_name"
    looks_at = (exp.Group, exp.Count)
    accuses = False

    key: str
    names: int
    keys: int

    @classmethod
    def find(cls, node: exp.Expr, scope: Scope) -> Iterator[Self]:
        block, grouping = scope.block, isinstance(node, exp.Group)
        if not grouping and not isinstance(node.this, exp.Distinct):
            return
        if grouping and (node.args.get("all") or block.group_keys != block.coarsest_keys):
            return
        for name in map(unwrap, block.group_keys if grouping else node.this.expressions):
            source, key = source_of(name), _key_beside(name, scope)
            if source is None or key is None or _counts_namesakes(key, grouping, scope):
                continue
            fixed = [*block.group_keys, name]
            if scope.context.prover.fix(block, values=fixed).covers(key):
                continue
            counts = {"names": name, "keys": trees.when(trees.not_null(name.copy()), key.copy())}
            names, keys = scope.measure(
                {n: trees.count_distinct(c.copy()) for n, c in counts.items()}
            )
            if keys * NEARLY_UNIQUE <= names < keys:
                text = qualified(scope.edit, source, key.name)
                grouped = grouping and add_keys(scope.edit, block.query, "group", [text])
                yield cls(
                    subject=scope.name(name),
                    at=name,
                    key=scope.name(key),
                    names=names,
                    keys=keys,
                    instead=[grouped or scope.edit.replace(name, text)],
                    mended="when they are kept apart",
                )
                return

    def grade(self) -> Verdict:
        share = f"{self.keys:,} values of {self.key} share {self.names:,} of {self.subject}"
        note = f"{share}, so those with the same name are taken for one."
        return Verdict(Grade.NOTED, note, f"Use {self.key} as well as the name.")


def _key_beside(name: exp.Expr, scope: Scope) -> exp.Column | None:
    """The column of the same source that the name seems to label. The counts then decide."""
    source = source_of(name)
    if not source or not _NAME_WORDS.intersection(words(name.name)[-1:]):
        return None
    if (field := text_field(name, scope)) is None:
        return None
    for column in map(source.column, names_of(source.relation)):
        key = scope.field(column)
        if key and key is not field and key.table is field.table and _labels(field, key):
            return column
    return None


def _labels(name: Field, key: Field) -> bool:
    of = "_".join(words(name.spelling)[:-1])
    if of and of == "_".join(stem(key) or ()):
        return True
    own = key.is_key or (not key.table.keys and stem(key) is not None and numbers_rows(key))
    return own and (of in _OF_THE_ROW or of == entity(key.table))


def _counts_namesakes(key: exp.Column, grouping: bool, scope: Scope) -> bool:
    """Whether the statement is about the names themselves."""
    folds = [node for node in scope.block.nodes if folds_group(node)]
    counted = (fold.this for fold in folds if isinstance(fold.this, exp.Distinct))
    if not folds or any(key in each.expressions for each in counted):
        return True
    only_counts = not grouping or all(isinstance(fold, exp.Count) for fold in folds)
    field = scope.field(key)
    alone = len(scope.block.joined) == 1
    return only_counts and alone and field is not None and (field.is_key or numbers_rows(field))
