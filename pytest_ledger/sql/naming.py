"""What the names of tables and columns suggest. A name says what to measure, and no more."""

import re
from functools import cache
from itertools import takewhile

from pytest_ledger.memo import remembered
from pytest_ledger.sql.tables import Field, Table

_LAYERS = {
    *("raw", "src", "source", "stg", "staging", "base", "int", "dim", "fct", "fact", "mart"),
    *("tbl", "v", "vw", "d", "f", "snap", "snapshot", "hist", "history", "archive"),
    *("current", "latest", "old", "new", "header", "hdr"),
}
_KEY_WORDS = {
    *("id", "key", "sk", "pk", "fk", "code", "cd", "ref", "uuid"),
    *("no", "nr", "num", "number", "nbr", "seq"),
}
_GENERIC = _KEY_WORDS | {"name", "title", "type", "kind", "status", "state", "value", "label"}


@cache
def words(name: str) -> tuple[str, ...]:
    """The words of a name, in lower case and in the singular."""
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", name)
    return tuple(
        re.sub(r"(?<=ss)es$|(?<![su])s$", "", re.sub("ies$", "y", w.lower())) for w in found
    )


def entity(table: Table) -> str:
    """What one row is: `order` for `orders`, `fct_orders` and `stg_shop__orders` alike."""
    own = words(table.stored.name.rpartition("__")[2])
    return "_".join([word for word in own if word not in _LAYERS] or own)


@remembered
def _prefix(table: Table) -> int:
    """How many words all of the table's columns start with, as `l_` in `l_orderkey`."""
    columns = [words(field.spelling) for field in table.fields.values()]
    places = zip(*(column[:-1] for column in columns), strict=False)
    return len(list(takewhile(lambda word: len(set(word)) == 1, places))) if columns[1:] else 0


def _own_words(field: Field) -> tuple[str, ...]:
    return words(field.spelling)[_prefix(field.table) :]


def called(field: Field) -> set[str]:
    """Its name with and without its table's prefix, if that says more than a bare `id` does."""
    return {"".join(words(field.spelling)), "".join(_own_words(field))} - _GENERIC - {""}


def stem(field: Field) -> tuple[str, ...] | None:
    """The words beside the `id` of `billing_customer_id`; None if the name is not of that form."""
    *before, last = _own_words(field) or ("",)
    if last in _KEY_WORDS:
        return tuple(before)
    if before[:1] == ["id"]:
        return *before[1:], last
    joined = re.fullmatch(r"(.+)(key|id|nr)", last)
    return (*before, joined[1]) if joined else None


def subjects(field: Field) -> list[str]:
    """What the column may be named after: `billing_customer`, then `customer`."""
    before = stem(field)
    if before is None:
        return ["_".join(_own_words(field))]
    return ["_".join(before[n:]) for n in range(len(before))]


def shortens(short: str, table: Table) -> bool:
    """Whether `dept` may stand for `departments`, or `line` for `order_lines`."""
    name = entity(table)
    wholes = [name, name.rpartition("_")[2]] if len(short) > 2 or "_" not in name else []
    letters = ".*".join(map(re.escape, short.replace("_", "")))
    return any(re.match(letters, whole) for whole in wholes)


@remembered
def likely_key(table: Table) -> Field | None:
    """The declared key, or else a column that is called `id` or is named after the table."""
    if declared := next((key for key in table.keys if len(key) == 1), None):
        return declared[0]
    for field in table.fields.values():
        before = stem(field)
        if before is not None and not field.temporal and shortens("_".join(before), table):
            return field
        if before == ():
            return field
    return None


@remembered
def marks_keys(table: Table) -> bool:
    """Whether the table's names tell its keys from its other columns at all."""
    return any(stem(field) is not None for field in table.fields.values())


def namesake(field: Field, table: Table) -> Field | None:
    """The `customer_id` of a customer table, given another table's `customer_id`."""
    named_after = "_".join(stem(field) or ()) == entity(table) and table is not field.table
    return table.field_named(field.name) if named_after else None


def discriminator(field: Field) -> Field | None:
    """The `receiver_type` beside a `receiver_id`, which lets it refer to several tables."""
    before = None if field.is_key else stem(field)
    names = {(*before, word) for word in ("type", "kind")} if before else set()
    return next((f for f in field.table.fields.values() if words(f.spelling) in names), None)


def numbers_rows(field: Field) -> bool:
    """Whether the column may be its table's own number: `bill_no` in `bills`."""
    before = stem(field)
    own = tuple(entity(field.table).split("_"))
    return before == () or (before or words(field.spelling))[-1:] == own[-1:]
