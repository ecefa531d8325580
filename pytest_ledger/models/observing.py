"""What the data shows about a model's tables: keys, references, value lists and private columns.

A table costs a look at its first rows, one scan for its counts, usually one for its values, and at
most three more when it has no key of one column. A column that is named after another table's key
costs one or two more.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod

from sqlglot import exp

from pytest_ledger.probes import trees
from pytest_ledger.probes.references import References
from pytest_ledger.probes.scheduler import Scheduler
from pytest_ledger.semantic.model import Model, Relationship, Table
from pytest_ledger.semantic.personal import (
    FEW_VALUES,
    is_category,
    names_a_person,
    value_looks_personal,
    words_of,
)
from pytest_ledger.sql import tables
from pytest_ledger.sql.relations import UnreadableError
from pytest_ledger.sql.roles import Roles
from pytest_ledger.sql.tables import Catalog
from pytest_ledger.warehouse import QueryFailed, Refused, Warehouse

MAX_VALUE_LENGTH = 60
MAX_COMBINATIONS = 1000  # rows in one answer
COLUMNS_PER_SCAN = 400  # engines limit how wide a result may be
SAMPLE_ROWS = 200
COMPOSITES_TRIED = 3
ROWS_FOR_A_SECOND_KEY = 20  # in fewer, a column is often unique by chance

_TEXT = re.compile(r"(?i)(?!.*[\[<]\W*$)(n?(var)?char|character|\w*text|string|enum)")
_WHOLE = re.compile(
    r"(?i)(?!.*[\[<]\W*$)(u?(tiny|small|medium|big|huge)?int(eger|\d+)?\b|uuid|num(ber|eric)|decimal)"
)
_DAY = re.compile(r"(?i)date$")
_IDENTIFIER = re.compile(r"(id|key|code|number)$|\b(no|num|sk|pk|ref|sku|seq|line|version)$")
_FREE_TEXT = re.compile(r"\b(comment|description|note|message|body|text|remark|bio|by)s?$")


@dataclass(slots=True)
class Observations:
    places: list[tuple[str, ...]] = field(default_factory=list)  # of what was filled in
    notices: list[str] = field(default_factory=list)


def observe(model: Model, warehouse: Warehouse) -> Observations:
    """Fill in the keys and value lists that `model` lacks and the data shows."""
    seen = Observations()
    references = {column for link in model.relationships for column in link.source}
    for key, table in model.tables.items():
        referring = {name for name in table.columns if f"{key}.{name}" in references}
        try:
            for place in _Observer(model.table_name(key), table, referring, warehouse).fill():
                seen.places.append(("tables", key, *place))
        except (QueryFailed, Refused) as failure:
            seen.notices.append(f"could not look at the data of {key}: {failure}")
    _add_references(model, warehouse, seen)
    return seen


def _add_references(model: Model, warehouse: Warehouse, seen: Observations) -> None:
    """By the same rule as a check with no model infers them."""
    catalog = Catalog(model, warehouse.tables(), warehouse.dialect)
    references = References(Scheduler(warehouse), Roles(catalog))

    def of(table: tables.Table) -> list[tables.Relationship]:
        try:
            return references.of(table)
        except UnreadableError as why:
            seen.notices.append(f"could not look for the references of {table.name}: {why}")
            return []

    for links in references.scheduler.run(of, catalog.tables.values()):
        for ((source, target),) in (link.pairs for link in links):
            seen.places.append(("relationships", str(len(model.relationships))))
            model.relationships.append(Relationship(source=[str(source)], target=[str(target)]))


class _Observer:
    def __init__(self, name: str, table: Table, referring: set[str], warehouse: Warehouse) -> None:
        self._name, self._table, self._warehouse = name, table, warehouse
        self._referring = referring
        self._rows = 0
        self._distinct: dict[str, int] = {}
        self._complete: list[str] = []  # columns with no NULL

    def fill(self) -> Iterator[tuple[str, ...]]:
        yield from self._mark_sensitive()
        parts = [name for name in self._table.columns if self._could_be_in_a_key(name)]
        listable = [name for name in self._table.columns if self._could_be_listed(name)]
        self._count(list(dict.fromkeys(parts + listable)))
        if self._rows < 2:
            return
        codes = [name for name in listable if self._distinct[name] <= FEW_VALUES]
        usable = {*parts, *codes}.intersection(self._complete)
        yield from self._fill_keys(
            [name for name in parts if name in usable],
            [name for name in self._table.columns if name in usable],
        )
        yield from self._fill_values(listable)

    def _could_be_in_a_key(self, name: str) -> bool:
        kind = self._table.columns[name].type or "text"
        if self._table.columns[name].sensitive:
            return False
        named = name in self._referring or _IDENTIFIER.search(words_of(name))
        return bool(_DAY.match(kind) or (named and (_TEXT.match(kind) or _WHOLE.match(kind))))

    def _could_be_listed(self, name: str) -> bool:
        column, words = self._table.columns[name], words_of(name)
        if column.sensitive or name in self._referring or words.rpartition(" ")[2] in ("id", "key"):
            return False
        if names_a_person(words) or _FREE_TEXT.search(words):
            return False
        return bool(_TEXT.match(column.type or "text"))

    def _count(self, columns: list[str]) -> None:
        for start in range(0, len(columns), COLUMNS_PER_SCAN):
            batch = columns[start : start + COLUMNS_PER_SCAN]
            counts = [trees.count()]
            for name in batch:
                counts += trees.count(trees.name(name)), trees.count_distinct(trees.name(name))
            self._rows, *found = self._warehouse.run(self._select(*counts)).rows[0]
            self._complete += [n for n, c in zip(batch, found[::2], strict=True) if c == self._rows]
            self._distinct.update(zip(batch, found[1::2], strict=True))

    def _fill_keys(self, singles: list[str], parts: list[str]) -> Iterator[tuple[str, ...]]:
        """A short code, such as a branch, can be part of a key but is never a key alone."""
        table = self._table
        unique = [name for name in singles if self._distinct[name] == self._rows]
        if not table.key:
            # A table's own identifier is called after it, or comes first.
            own = [name for name in unique if self._is_own_identifier(name)]
            first = [name for name in unique if name == singles[0]]
            repeating = [name for name in parts if self._distinct[name] < self._rows]
            table.key = (own or first)[:1] or self._composite(repeating)
            if table.key:
                yield ("key",)
        known = [table.key, *table.unique]
        others = (name for name in unique if [name] not in known)
        further = [[name] for name in others if not _DAY.match(table.columns[name].type or "")]
        if further and self._rows >= ROWS_FOR_A_SECOND_KEY:
            table.unique += further
            yield ("unique",)

    def _is_own_identifier(self, name: str) -> bool:
        *owner, last = words_of(name).split() or [""]
        noun = words_of(self._name).rpartition(" ")[2]
        return last in ("id", "key") and (not owner or noun.startswith(owner[-1].removesuffix("y")))

    def _composite(self, parts: list[str]) -> list[str]:
        """The first column with one or two others; the fewer combinations, the less it is luck."""
        pairs = [[parts[0], other] for other in parts[1:6]]
        pairs.sort(key=self._combinations)
        possible = [pair for pair in pairs if self._combinations(pair) >= self._rows]
        if len(parts) > 2 and self._combinations(parts[:3]) >= self._rows:
            possible = [*possible[: COMPOSITES_TRIED - 1], parts[:3]]
        for columns in possible[:COMPOSITES_TRIED]:
            distinct = self._select(*map(trees.name, columns)).distinct().subquery("combinations")
            count = exp.select(trees.count()).from_(distinct)
            if self._warehouse.run(count).rows[0][0] == self._rows:
                return columns
        return []

    def _combinations(self, columns: list[str]) -> int:
        return prod(self._distinct[name] + (name not in self._complete) for name in columns)

    def _fill_values(self, listable: list[str]) -> Iterator[tuple[str, ...]]:
        """A list is short, and its values repeat: three rows with three cities are no list."""
        short = [n for n in listable if 0 < self._distinct[n] <= min(FEW_VALUES, self._rows // 2)]
        for batch in self._batches(short):
            counted = self._select(*map(trees.name, batch), trees.count())
            query = counted.group_by(*map(trees.name, batch))
            result = self._warehouse.run(query, max_rows=MAX_COMBINATIONS)
            for position, name in enumerate(batch):
                rows: Counter[str] = Counter()
                for row in result.rows:
                    rows[row[position]] += row[-1] if isinstance(row[position], str) else 0
                rows = +rows
                whole = not result.truncated and len(rows) >= self._distinct[name]
                if whole and all(len(v) <= MAX_VALUE_LENGTH and is_category(v, rows) for v in rows):
                    self._table.columns[name].values = sorted(rows)
                    yield "columns", name, "values"

    def _mark_sensitive(self) -> Iterator[tuple[str, ...]]:
        """A text column is, if most of its first values are shaped like an address or a number."""
        columns = self._table.columns
        texts = [n for n, c in columns.items() if _TEXT.match(c.type or "text") and not c.sensitive]
        texts = [name for name in texts if not self._could_be_in_a_key(name)]
        for start in range(0, len(texts), COLUMNS_PER_SCAN):
            batch = texts[start : start + COLUMNS_PER_SCAN]
            sample = self._warehouse.run(self._select(*map(trees.name, batch)).limit(SAMPLE_ROWS))
            for name, cells in zip(batch, zip(*sample.rows, strict=True), strict=False):
                shapes = [value_looks_personal(str(cell)) for cell in cells if cell]
                if 2 * sum(shapes) > len(shapes):
                    columns[name].sensitive = True
                    yield "columns", name, "sensitive"

    def _batches(self, columns: list[str]) -> Iterator[list[str]]:
        """As many columns to a scan as cannot overflow its answer."""
        batch: list[str] = []
        for name in columns:
            if min(self._rows, self._combinations([*batch, name])) > MAX_COMBINATIONS:
                yield batch
                batch = []
            batch.append(name)
        if batch:
            yield batch

    def _select(self, *columns: exp.Expr) -> exp.Select:
        table = exp.table_(self._name, db=self._table.schema_name, quoted=True)
        return exp.select(*columns).from_(table)
