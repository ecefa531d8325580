"""What the names of tables and columns suggest they hold."""

import re
from functools import cache, lru_cache

from pytest_ledger.sql.tables import Field, Table

_LAYERS = {
    *("raw", "src", "source", "stg", "staging", "base", "int", "dim", "fct", "fact", "mart"),
    *("tbl", "v", "vw", "d", "f", "snap", "snapshot", "hist", "history", "archive"),
    *("current", "latest", "old", "new", "header", "hdr"),
}
_KEY_WORDS = {"id", "key", "sk", "pk", "fk", "code", "no", "num", "number", "nbr", "seq", "uuid"}
_GENERIC = _KEY_WORDS | {"name", "title", "type", "kind", "status", "state", "value", "label"}
_CALENDAR_WORDS = {"calendar", "spine", "date", "day", "week", "month", "quarter", "year", "period"}
_VALIDITY = r"(dbt_)?(row_)?(valid|effective|eff|active)_?"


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


def stem(field: Field) -> tuple[str, ...] | None:
    """The words before the `id` of `billing_customer_id`; None if the name is not of that form."""
    *before, last = words(field.spelling) or ("",)
    if last in _KEY_WORDS:
        return tuple(before)
    joined = re.fullmatch(r"(.{3,})(key|id)", last)
    return (*before, joined[1]) if joined else None


def is_specific(field: Field) -> bool:
    """Whether the name says what the column holds: `hire_id`, but not a bare `id`."""
    return field.name.lower() not in _GENERIC


def numbers_rows(field: Field) -> bool:
    """Whether the column is its table's own number: `bill_no` in `bills`, not in `bill_lines`."""
    before = stem(field)
    own = tuple(entity(field.table).split("_"))
    return before == () or (before or words(field.spelling))[-1:] == own[-1:]


def namesake(field: Field, table: Table) -> Field | None:
    """The `customer_id` of a customer table, given another table's `customer_id`."""
    named_after = "_".join(stem(field) or ()) == entity(table) and table is not field.table
    return table.field_named(field.name) if named_after else None


def discriminator(field: Field) -> Field | None:
    """The `receiver_type` beside a `receiver_id`, which lets it refer to several tables."""
    before = None if field.is_key else stem(field)
    names = {(*before, word) for word in ("type", "kind")} if before else set()
    return next((f for f in field.table.fields.values() if words(f.spelling) in names), None)


def is_calendar(table: Table) -> bool:
    dated_key = any(len(key) == 1 and key[0].temporal for key in table.keys)
    return dated_key or _CALENDAR_WORDS.issuperset(entity(table).split("_"))


@lru_cache(maxsize=256)
def validity(table: Table) -> tuple[Field, Field, list[Field]] | None:
    """For a table of versions: when each starts, when it ends, and any flag for the current one."""

    def matching(pattern: str) -> list[Field]:
        return [f for f in table.fields.values() if re.fullmatch(pattern, f.name.lower())]

    starts = matching(_VALIDITY + r"(from|start|since)(_\w+)?")
    ends = matching(_VALIDITY + r"(to|end|until|thru|through)(_\w+)?")
    flags = matching(r"(\w+_)?(current|latest|active)(_\w+)?|version(_\w+)?")
    if declared := [f for name in table.declared.validity if (f := table.field_named(name))]:
        starts, ends = declared[:1], declared[1:]
    if not (starts and ends):
        return None
    return starts[0], ends[0], [flag for flag in flags if not flag.temporal]
