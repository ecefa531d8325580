"""A statement's words, less what a formatter or a change of aliases would alter.

This reads tokens and not a tree: a run names no dialect, and a statement that does not parse still
has to be recognised in the next run.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

ALIAS = "_"  # stands for a name that the statement made up

_TOKEN = re.compile(
    r"""--[^\r\n]*|/\*.*?(?:\*/|\Z)|('[^']*')|"([^"]*)"|`([^`]*)`|([\w$]+|<>|!=|[^\s;])""",
    re.DOTALL,
)
_OPTIONAL = {"as", "inner", "outer", "asc"}
_BEFORE_TABLE = {"from", "join", ",", "(", "lateral"}


def words(sql: str) -> list[str]:
    """Tokens without comments or quotes on names, in lower case but for strings."""
    found = (text or "".join(name).lower() for text, *name in _TOKEN.findall(sql))
    return ["<>" if word == "!=" else word for word in found if word]


class Spelling:
    def __init__(self, sql: str) -> None:
        written = words(sql)
        self.made_up = set(_made_up_names(written))
        self._tables: dict[str, str] = {}  # by alias
        kept = self._without_aliases([word for word in written if word not in _OPTIONAL])
        self.shape = tuple(self.unnamed(self.columns(kept)[0]))

    def table(self, name: str) -> str:
        """The table that a name or an alias stands for, or ALIAS if it is no one stored table."""
        table = self._tables.get(name, name)
        return ALIAS if table in self.made_up else table

    def columns(self, tokens: Sequence[str]) -> tuple[list[str], list[str]]:
        """The tokens without their qualifiers, and beside each the table it was qualified with."""
        bare: list[str] = []
        tables: list[str] = []
        table = ALIAS
        for token in tokens:
            if token == "." and bare and not bare[-1].isdigit():
                table = self.table(bare.pop())
                tables.pop()
            else:
                bare.append(token)
                tables.append(table)
                table = ALIAS
        return bare, tables

    def unnamed(self, tokens: Sequence[str]) -> list[str]:
        return [ALIAS if token in self.made_up else token for token in tokens]

    def _without_aliases(self, tokens: list[str]) -> list[str]:
        """Take out each table alias where it is declared, and remember what it stands for."""
        qualifiers = {word for word, after in pairwise(tokens) if after == "." and word != ")"}
        kept = []
        padded = ["", "", *tokens, ""]
        for place in range(len(tokens)):
            earlier, before, word, after = padded[place : place + 4]
            follows_table = before not in (*_BEFORE_TABLE, ".") and earlier in (*_BEFORE_TABLE, ".")
            if word in qualifiers and after != "." and (follows_table or before == ")"):
                table = ALIAS if before == ")" else before
                self._tables[word] = table if self._tables.get(word, table) == table else ALIAS
            else:
                kept.append(word)
        return kept


def _made_up_names(tokens: Sequence[str]) -> Iterator[str]:
    """The names of CTEs and of output columns. `SUM(total) AS total` makes up none."""
    item: set[str] = set()
    for before, word, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        item = set() if before in (",", "select") else item
        item.add(before)
        if word == "as" and after == "(":
            yield before
        elif word == "as" and after not in item:
            yield after
