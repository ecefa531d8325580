"""One statement under examination: what is known of it, and the probes kept as its proof."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Hashable, Iterable
from urllib.parse import quote

from sqlglot import exp

from pytest_ledger.evidence.proof import Proof
from pytest_ledger.probes import in_play, trees
from pytest_ledger.probes.answers import Answer
from pytest_ledger.probes.references import References
from pytest_ledger.probes.scheduler import RowSet, Scheduler
from pytest_ledger.probes.tasks import Item, T, current_job
from pytest_ledger.sql.grain import Repeated
from pytest_ledger.sql.keys import Prover
from pytest_ledger.sql.metrics import Metrics
from pytest_ledger.sql.positions import STRIDE
from pytest_ledger.sql.relations import BoundQuery, Source, UnreadableError
from pytest_ledger.sql.roles import Roles
from pytest_ledger.sql.syntax import span
from pytest_ledger.sql.tables import Key, Table
from pytest_ledger.warehouse import Result

MAX_RESULT_ROWS = 1000
IN_VIEWS = "views."  # starts the names of the probes that read through views
MAX_STEM = 180  # file systems stop at 255 bytes


class Context:
    def __init__(
        self, statement: BoundQuery, scheduler: Scheduler, roles: Roles, metrics: Metrics
    ) -> None:
        self.statement = statement
        self.catalog = statement.catalog
        self.scheduler = scheduler
        self.roles = roles
        self.references = References(scheduler, roles)
        self.metrics = metrics
        self.prover = Prover(self.holds)
        self.lookups: Prover | None = None
        self.expectations = Prover.trusting()
        self.halved: set[tuple[Table, Table]] = set()  # joined on part of a composite key
        self.chasms: set[Source] = set()  # joined to a sibling, with both sides repeating
        self.fan_outs: list[tuple[Context, list[Repeated]]] = []  # with and without views opened
        self.definition = False  # a view, a table or a dbt model, written for the data to come
        self.own_keys: list[list[str]] = []  # that a dbt model declares for its result
        self.matches_metrics = self.catalog.has_model
        self.result: Result | None = None  # the statement's own, cut at MAX_RESULT_ROWS
        self.hidden: list[bool] | None = None  # which of its columns are sensitive; None for all
        self.limit_is_settled = False  # whether its LIMIT is known to cut no tie that shows
        self.steady: dict[bool, bool] = {}  # whether it gives the same rows twice, and in order
        self.vetted: dict[str, exp.Query] = {}  # texts that the guard need not parse again
        self.parsed: dict[str, exp.Query] = {}  # those of them that can still be taken apart
        self.counted_once: dict[Hashable, str] = {}  # the SQL of each fan-out's true answer
        self.row_sets: dict[Hashable, RowSet] = {}
        self.answers: dict[str, Answer] = {}  # by file stem
        self.keys: dict[Key, tuple[str, Answer]] = {}  # the declared keys that were verified
        self.keys_in_play: set[Key] = set()  # of those, on the statement's own rows alone

    def through_views(self, statement: BoundQuery) -> Context:
        """For the same statement with its views opened. Both file their probes in one place."""
        opened = Context(statement, self.scheduler, self.roles, self.metrics)
        opened.answers, opened.steady = self.answers, self.steady
        opened.fan_outs, opened.limit_is_settled = self.fan_outs, self.limit_is_settled
        opened.result, opened.hidden = self.result, self.hidden
        return opened

    def take_parsed(self, sql: str) -> exp.Query | None:
        """The tree of another way to write the statement, for one who will rewrite it."""
        self.vetted.pop(sql, None)
        return self.parsed.pop(sql, None)

    def each(self, work: Callable[[Item], T], items: Iterable[Item]) -> list[T]:
        """`work` on each item, side by side, so that their probes travel together."""
        return current_job().each(work, items)

    def keep(self, stem: str, answer: Answer) -> str:
        """File the probe and its result under `stem`, or a variant of it if that is taken."""
        free = base = quote(IN_VIEWS * bool(self.statement.views) + stem, safe=" ,+")[:MAX_STEM]
        count = 1
        while self.answers.setdefault(free, answer) is not answer:
            count += 1
            free = f"{base}.{count}"
        return free

    def ask(self, stem: str, probe: exp.Query, kept: list[str]) -> Answer:
        """Run a probe, file it, and add its stem to `kept`."""
        answer = self.scheduler.ask(probe)
        kept.append(self.keep(stem, answer))
        return answer

    def unanswered(self, stems: Iterable[str]) -> str | None:
        """Why no grade can rest on these probes, if one of them gave no answer."""
        answers = (self.answers[stem] for stem in stems)
        return next((answer.why_not for answer in answers if answer.result is None), None)

    def is_dear(self, table: Table) -> bool:
        """Whether to look at the rows that the statement reads before scanning the whole table."""
        return table.is_large and (table.stored.rows or 0) > self.scheduler.warehouse.cheap_scan

    def cardinality(self, columns: Key) -> tuple[str, Answer]:
        """`total, distinct_count, null_count` of stored columns over their whole table."""

        def plan() -> exp.Query:
            keys = trees.numbered("k", map(trees.name, sorted(each.name for each in columns)))
            return trees.cardinality(trees.select(keys, columns[0].table.node()), list(keys))

        answer = self.scheduler.ask_about(("cardinality", frozenset(columns)), plan)
        return self.keep(f"cardinality.{spell(columns)}", answer), answer

    def holds(self, key: Key) -> bool:
        """Whether a declared key tells every row of its table apart."""
        table = key[0].table
        primary = set(map(table.field_named, table.stored.key))
        if table.stored.key_is_enforced and primary == set(key):
            return True
        if key not in self.keys:
            self.keys[key] = self._on_rows_in_play(key) or self.cardinality(key)
        counts = self.keys[key][1].counts
        return counts is not None and counts[0] == counts[1]

    def repeats_in_play(self, columns: Key) -> bool:
        """Whether the statement's own rows show that a large table repeats these columns."""
        probe = in_play.key_probe(self, columns) if self.is_dear(columns[0].table) else None
        counts = probe and self.scheduler.ask(probe).counts
        return bool(counts and not is_unique(counts))

    def _on_rows_in_play(self, key: Key) -> tuple[str, Answer] | None:
        probe = in_play.key_probe(self, key) if self.is_dear(key[0].table) else None
        answer = probe and self.scheduler.ask(probe)
        if not (answer and answer.counts and answer.counts[0]):  # no rows verify nothing
            return None
        self.keys_in_play.add(key)
        return self.keep(f"cardinality.{spell(key)}.in_play", answer), answer

    def proof(
        self,
        nodes: Iterable[exp.Expr],
        probes: Iterable[str] = (),
        note: str | None = None,
        fix: str | None = None,
    ) -> Proof:
        """Where a part is written, the probes behind its grade, and its `note` and `fix`."""
        spans = dict.fromkeys(filter(None, (span(node, self.statement.text) for node in nodes)))
        proof = Proof(spans=list(spans), probes=list(dict.fromkeys(probes)), note=note, fix=fix)
        if place := max((start // STRIDE for start, _ in spans), default=0):
            view = self.statement.views[place - 1]
            proof.view = view.stored.name
            proof.spans = list(filter(None, [span(view.reference, self.statement.text)]))
        return proof


def why_unread(error: Exception) -> str:
    """A statement that trips our own code is left open, so that it cannot hide the other rows."""
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"it met a bug in pytest-ledger ({type(error).__name__} in {place.name})"


def or_unresolved(measure: Callable[[], T], leave_open: Callable[[str], T]) -> T:
    """What cannot be read leaves its own part open, and the others and the run go on."""
    try:
        return measure()
    except Exception as error:
        return leave_open(why_unread(error))


def spell(columns: Key) -> str:
    """`orders.id`, or `stock.part_id,supplier_id`."""
    return f"{columns[0].table.name}.{','.join(column.spelling for column in columns)}"


def is_unique(counts: tuple[int, ...]) -> bool:
    total, distinct, nulls = counts
    return distinct == total - nulls
