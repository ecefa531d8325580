"""One statement under examination: what is known of it, and the probes kept as its proof."""

import math
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from sqlglot import exp

from pytest_ledger.gathering.probes import trees
from pytest_ledger.gathering.probes.prober import Answer, Prober
from pytest_ledger.sql.keys import Prover
from pytest_ledger.sql.metrics import Metrics
from pytest_ledger.sql.relations import Reading, Source
from pytest_ledger.sql.roles import Roles
from pytest_ledger.sql.syntax import span
from pytest_ledger.sql.tables import Key, Table

Json = dict[str, Any]
MAX_STEM = 180  # file systems stop at 255 bytes


class Inquiry:
    def __init__(self, reading: Reading, prober: Prober, roles: Roles, metrics: Metrics) -> None:
        self.reading = reading
        self.catalog = reading.catalog
        self.prober = prober
        self.roles = roles
        self.metrics = metrics
        self.prover = Prover(self.holds)
        self.expectations = Prover.trusting()
        self.halved: set[tuple[Table, Table]] = set()  # joined on part of a composite key
        self.chasms: set[Source] = set()  # joined to a sibling, with both sides repeating
        self.rows_returned: float = math.inf  # by the statement, where that is known
        self.answers: dict[str, Answer] = {}  # by file stem
        self.keys: dict[Key, tuple[str, Answer]] = {}  # the declared keys that were verified

    def keep(self, stem: str, answer: Answer) -> str:
        """File the probe and its result under `stem`, or a variant of it if that is taken."""
        free = base = quote(stem, safe=" ,+")[:MAX_STEM]
        count = 1
        while self.answers.setdefault(free, answer) is not answer:
            count += 1
            free = f"{base}.{count}"
        return free

    def ask(self, stem: str, probe: exp.Query, kept: list[str]) -> Answer:
        """Run a probe, file it, and add its stem to `kept`."""
        answer = self.prober.ask(probe)
        kept.append(self.keep(stem, answer))
        return answer

    def unanswered(self, stems: Iterable[str]) -> str | None:
        """Why no grade can rest on these probes, if one of them gave no answer."""
        answers = (self.answers[stem] for stem in stems)
        return next((answer.why_not for answer in answers if answer.result is None), None)

    def cardinality(self, columns: Key) -> tuple[str, Answer]:
        """`total, distinct_count, null_count` of stored columns over their whole table."""

        def plan() -> exp.Query:
            keys = trees.numbered("k", (trees.name(column.name) for column in columns))
            return trees.cardinality(trees.select(keys, columns[0].table.node()), list(keys))

        answer = self.prober.ask_about(("cardinality", columns), plan)
        return self.keep(f"cardinality.{spell(columns)}", answer), answer

    def holds(self, key: Key) -> bool:
        """Whether a declared key tells every row of its table apart."""
        if key not in self.keys:
            self.keys[key] = self.cardinality(key)
        counts = self.keys[key][1].counts
        return counts is not None and counts[0] == counts[1]

    def proof(
        self, nodes: Iterable[exp.Expr], probes: Iterable[str] = (), **more: str | None
    ) -> Json:
        """Where a part is written, the probes behind its grade, and its `note` and `fix`."""
        spans = dict.fromkeys(filter(None, (span(node, self.reading.text) for node in nodes)))
        found = {"spans": list(spans), "probes": list(dict.fromkeys(probes)), **more}
        return {key: value for key, value in found.items() if value}


def spell(columns: Key) -> str:
    """`orders.id`, or `stock.part_id,supplier_id`."""
    return f"{columns[0].table.name}.{','.join(column.spelling for column in columns)}"


def is_unique(counts: tuple[int, ...]) -> bool:
    total, distinct, nulls = counts
    return distinct == total - nulls
