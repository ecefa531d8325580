"""An underscore in a LIKE pattern matches any character.

`LIKE 'qa_%'` matches `qa_one`, and `qantum` too. It is noted when some of the matching rows have a
real underscore there and some do not. It is silent when none has, since the wildcard is then meant.
A pattern that matches no row at all is the concern of `literal`.

    setup: |
      CREATE TABLE accounts (id INTEGER, tag VARCHAR);
      INSERT INTO accounts VALUES (1, 'qa_one'), (2, 'qa_two'), (3, 'qantum');
    wrong: SELECT COUNT(*) FROM accounts WHERE tag LIKE 'qa_%'
    right: SELECT COUNT(*) FROM accounts WHERE tag LIKE 'qa!_%' ESCAPE '!'
"""

import re
from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from pytest_ledger.checks.check import Check, Verdict
from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.values.text_columns import probed_text
from pytest_ledger.ledger import Grade
from pytest_ledger.probes import trees
from pytest_ledger.text import how_many

_HAVE_NO_ESCAPE = ("bigquery", "clickhouse")


class LikePattern(Check):
    family = "like_pattern"
    looks_at = (exp.Like, exp.ILike)
    accuses = False

    pattern: str
    with_underscore: int
    others: int

    @classmethod
    def find(cls, node: exp.Like | exp.ILike, scope: Scope) -> Iterator[Self]:
        pattern = node.expression.name if node.expression.is_string else ""
        if not re.search(r"[^\W_]_|_[^\W_]", pattern) or re.search(r"[\\!]", pattern):
            return
        if isinstance(node.parent, exp.Escape) or scope.engine in _HAVE_NO_ESCAPE:
            return
        if not probed_text(node.this, scope):
            return
        escaped = exp.Literal.string(pattern.replace("_", "!_"))
        loose, strict = (
            type(node)(this=node.this.copy(), expression=each.copy())
            for each in (node.expression, escaped)
        )
        exact = exp.Escape(this=strict, expression=exp.Literal.string("!"))
        counts = {"matches": trees.count_if(loose), "with_underscore": trees.count_if(exact)}
        matches, real = scope.measure(counts, without=node)
        if 0 < real < matches:
            written = escaped.sql(scope.statement.catalog.dialect)
            text = scope.edit.keywords(f"{written} ESCAPE '!'")
            yield cls(
                subject=scope.name(node.this),
                pattern=pattern,
                with_underscore=real,
                others=matches - real,
                instead=[scope.edit.replace(node.expression, text)],
                mended="with the underscore taken literally",
            )

    def grade(self) -> Verdict:
        note = (
            f"In '{self.pattern}', _ stands for any character, so beside "
            f"{how_many(self.with_underscore, 'row')} with a real underscore it matches "
            f"{how_many(self.others, 'row')} without one."
        )
        return Verdict(Grade.NOTED, note, "If you mean an underscore, write !_ and add ESCAPE '!'.")
