"""`filter-values.plan.json` and `.judge.json`: whether the values a statement names are real."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cached_property

from sqlglot import exp

from pytest_ledger.analysis.lineage import fingerprint
from pytest_ledger.analysis.tables import Field, Kind
from pytest_ledger.analysis.values import Comparison, Lookup, comparisons, text_of
from pytest_ledger.gathering.probes import near_miss, trees
from pytest_ledger.gathering.probes.inquiry import Inquiry, Json
from pytest_ledger.gathering.probes.prober import Answer
from pytest_ledger.warehouse import Result

LIST_CEILING = 25
MAX_SINGLE_PROBES = 200  # for each comparison; values that one shared scan finds do not count
_BEST_FIRST = ("confirmed", "model_gap", "unresolved", "noted", "query_defect")


def gather_values(inquiry: Inquiry) -> tuple[Json, Json]:
    """The plan and the judgement."""
    judged: dict[tuple[str, ...], Json] = {}
    columns: dict[str, Json] = {}
    # A value that is both sought and excluded is judged as sought.
    for comparison in sorted(
        comparisons(inquiry.reading), key=lambda c: (c.negated, not c.decides_rows)
    ):
        subject = comparison.key
        searches = [_Search(inquiry, comparison, lookup) for lookup in comparison.lookups]
        for literal in comparison.literals:
            key = (*subject, text_of(literal))
            if key not in judged:
                judged[key] = _judge(
                    inquiry, comparison, searches, literal, f"lit-{len(judged) + 1}"
                )
        for search in searches:
            if (
                search.lookup.plain
                and not comparison.is_pattern
                and not inquiry.roles.identifies(search.field)
            ):
                columns.setdefault(str(search.field), search.column_entry())
    literals = list(judged.values())
    common = {"unreadable": None, "dialect": inquiry.prober.warehouse.dialect}
    planned = [_planned(inquiry, literal) for literal in literals]
    lists = {key: _planned_column(inquiry, column) for key, column in columns.items()}
    plan = {"literals": planned, "columns": lists, "skipped": [], "dropped": 0, **common}
    return plan, {"literals": literals, "columns": columns, **common}


def _planned(inquiry: Inquiry, judged: Json) -> Json:
    answers = {
        kind: inquiry.answers.get(f"{judged['id']}.{kind}") for kind in ("exists", "exists_folded")
    }
    kept = {key: judged[key] for key in ("id", "table", "column", "literal", "op")}
    probes = {kind: answer and answer.sql for kind, answer in answers.items()}
    return {**kept, "choice_field": judged["declared"], "probes": probes}


def _planned_column(inquiry: Inquiry, column: Json) -> Json:
    stems = column["proof"].get("probes", [])
    kept = {key: column[key] for key in ("table", "column", "sensitive")}
    distinct = inquiry.answers[stems[0]].sql if stems else None
    return {
        **kept,
        "choice_field": column["declared"],
        "distinct": distinct,
        "distinct_limit": LIST_CEILING + 1,
    }


@dataclass
class _Verdict:
    verdict: str
    tier: str
    note: str
    rows: int | None = None
    near: str | None = None


def _judge(
    inquiry: Inquiry, comparison: Comparison, searches: list[_Search], literal: exp.Expr, stem: str
) -> Json:
    text = text_of(literal)
    entry: Json = {"id": stem, "literal": text, "op": comparison.op}
    probes: list[str] = []
    if searches:  # under a UNION, one arm that holds the value is enough
        verdicts = [(search.judge(literal, stem, probes), search) for search in searches]
        found, search = min(verdicts, key=lambda pair: _BEST_FIRST.index(pair[0].verdict))
        entry |= {
            "table": search.field.table.name,
            "column": search.field.spelling,
            "declared": _declared(search.field),
        }
        entry["observed"] = search.observed if found.verdict != "confirmed" else None
    else:
        found = _judge_label(inquiry, comparison, text)
        subject = comparison.subject
        column = subject.name if isinstance(subject, exp.Column) else "case"
        entry |= {
            "table": subject.text("table") or "statement",
            "column": column,
            "declared": "populated",
        }
    note = (
        f"{found.note}. Did you mean '{found.near}'?"
        if found.near and found.verdict == "query_defect"
        else found.note
    )
    fix = f"Write '{found.near}'." if found.near and found.verdict == "query_defect" else None
    entry |= {
        "verdict": found.verdict,
        "tier": found.tier,
        "near_miss": found.near,
        "rows_with_value": found.rows,
        "note": note,
    }
    return entry | {"proof": inquiry.proof([literal], probes, fix=fix)}


def _judge_label(inquiry: Inquiry, comparison: Comparison, text: str) -> _Verdict:
    """The subject is one of some constants in the statement itself, as a CASE gives."""
    labels = comparison.labels
    if text in labels:
        return _Verdict("confirmed", "choice_field", "one of the labels that the statement makes")
    equal = [
        trees.compare(exp.EQ, exp.Literal.string(text), exp.Literal.string(each)) for each in labels
    ]
    counts = inquiry.prober.ask(
        trees.select({"n": trees.when(exp.or_(*equal), trees.integer(1))})
    ).counts
    if counts != (0,):
        verdict = "confirmed" if counts else "unresolved"
        return _Verdict(
            verdict,
            "choice_field",
            "compared with the statement's labels as the engine compares text",
        )
    slip = near_miss.misspelling(text, labels)
    verdict = (
        "query_defect" if slip or (len(set(labels)) > 1 and not comparison.negated) else "noted"
    )
    near = slip or near_miss.closest(text, labels)
    return _Verdict(
        verdict, "choice_field", "not one of the labels that the statement makes", near=near
    )


def _trim(value: str) -> str:
    return value.strip()


def _declared(column: Field) -> str:
    values = column.declared.values if column.declared else None
    return "absent" if values is None else "populated" if values else "empty"


class _Search:
    """Looks for one comparison's values in one stored column."""

    def __init__(self, inquiry: Inquiry, comparison: Comparison, lookup: Lookup) -> None:
        self.inquiry, self.comparison, self.lookup = inquiry, comparison, lookup
        self.field = lookup.field
        declared = self.field.declared.values if self.field.declared else None
        self.listed = [str(value) for value in declared or []]
        self.listed_keys = set(map(self._key, self.listed))
        self.written = {text_of(literal) for literal in comparison.literals}
        self.single_probes = 0

    def column_entry(self) -> Json:
        column = self.field
        entry: Json = {
            "table": column.table.name,
            "column": column.spelling,
            "declared": _declared(column),
            "sensitive": column.sensitive,
        }
        if column.sensitive:
            return entry | {"distinct": "not_run", "proof": {}}
        stem, answer = self._distinct
        held = len(answer.result.rows) if answer.result else None
        status = (
            "failed"
            if held is None
            else "overflow"
            if held > LIST_CEILING
            else "listed"
            if held
            else "empty"
        )
        entry |= {"distinct": status, "observed_count": held, "observed": self.observed}
        return entry | {"proof": self.inquiry.proof([self.comparison.subject], [stem])}

    @cached_property
    def observed(self) -> list[str | int] | None:
        """Every value that the column holds, if they are few."""
        if self.field.sensitive or self.comparison.is_pattern:
            return None
        result = self._distinct[1].result
        if result is None or len(result.rows) > LIST_CEILING:
            return None
        return [value if isinstance(value, int) else str(value) for value, _ in result.rows]

    def judge(self, literal: exp.Expr, stem: str, probes: list[str]) -> _Verdict:
        text = text_of(literal)
        listed = self._is_listed(text)
        if self.field.sensitive:
            if listed:
                return _Verdict("confirmed", "choice_field", "one of the values the model lists")
            return _Verdict(
                "unresolved", "none", "the column is sensitive, so it is never probed for a value"
            )
        tier = "choice_field" if self.listed else "distinct" if self.observed else "exists"
        answer = self._exists(literal, stem, probes)
        if answer.counts is None:
            if listed:
                return _Verdict("confirmed", tier, "one of the values the model lists")
            return _Verdict("unresolved", "none", answer.why_not)
        (rows,) = answer.counts
        if not rows:
            return self._absent(literal, tier, stem, probes)
        if (
            self.listed
            and self.lookup.plain
            and not (listed or self.comparison.is_pattern or self._collates(text))
        ):
            return _Verdict(
                "model_gap",
                tier,
                f"in {rows:,} rows, but not among the values the model lists",
                rows,
            )
        return _Verdict("confirmed", tier, f"in {rows:,} {'row' if rows == 1 else 'rows'}", rows)

    def _absent(self, literal: exp.Expr, tier: str, stem: str, probes: list[str]) -> _Verdict:
        text, comparison = text_of(literal), self.comparison
        held = [str(value) for value in self.observed or []]
        if self.observed is None and literal.is_string:
            held = self._folded(literal, stem, probes)
        twin = (
            next(iter(held), None)
            if comparison.is_pattern
            else near_miss.same_but_for_case(text, held)
        )
        slip = twin or near_miss.misspelling(text, [*held, *self.listed])
        if slip in self.written:
            return _Verdict("noted", tier, f"in no row, and the statement also names '{slip}'", 0)
        if twin:
            return _Verdict("query_defect", tier, "in no row as it is spelt", 0, twin)
        if self._is_listed(text):
            return _Verdict(
                "confirmed",
                tier,
                "one of the values the model lists, though no row holds it today",
                0,
            )
        if self.observed == [] and not self.listed:
            return _Verdict("unresolved", tier, "the column holds no values at all", 0)
        if comparison.is_pattern:
            return _Verdict("noted", tier, "no row matches the pattern", 0)
        near = slip or near_miss.closest(text, [*held, *self.listed]) if literal.is_string else None
        if self.listed and text.strip():
            return _Verdict(
                "query_defect", tier, "in no row, and not among the values the model lists", 0, near
            )
        if not slip and self._may_be_absent(literal):
            return _Verdict("noted", tier, "in no row, which may be what the statement expects", 0)
        return _Verdict("query_defect", tier, "in no row", 0, near)

    def _may_be_absent(self, literal: exp.Expr) -> bool:
        """An exclusion, a test for blanks or one of a run of numbers is right without a row."""
        if self.comparison.negated or not text_of(literal).strip() or self.field.temporal:
            return True
        if literal.is_string and self.field.kind is not Kind.INTEGER:
            return False
        is_code = self.field.aggregation == "dimension" or self.inquiry.roles.identifies(self.field)
        return not (is_code and self.comparison.decides_rows)

    def _is_listed(self, text: str) -> bool:
        if self.comparison.is_pattern:
            return False
        if self.lookup.plain:
            return self._key(text) in self.listed_keys
        function = self.lookup.expression.key
        return text in map(
            {"lower": str.lower, "upper": str.upper}.get(function, _trim), self.listed
        )

    def _collates(self, text: str) -> bool:
        """Whether the rows were found only because the engine takes it for a listed value."""
        return (
            text not in self._found and near_miss.same_but_for_case(text, self.listed) is not None
        )

    def _key(self, value: object) -> object:
        """Numbers are equal by value, as the engine has it, and anything else by its text."""
        if self.lookup.plain and self.field.kind in (Kind.INTEGER, Kind.NUMBER):
            try:
                return Decimal(str(value)).normalize()
            except InvalidOperation:
                pass
        return str(value)

    def _values(self, where: Iterable[exp.Expr], value: exp.Expr, limit: int | None) -> exp.Select:
        rows = trees.select({"v": value}, self.field.table.node(), where=list(where))
        counts = {"v": trees.name("v"), "n": trees.count()}
        return trees.select(counts, rows, group=["v"], limit=limit).order_by(
            trees.name("v"), copy=False
        )

    def _subject(self) -> exp.Expr:
        return trees.over_table(self.lookup.expression)

    @cached_property
    def _distinct(self) -> tuple[str, Answer]:
        def plan() -> exp.Query:
            return self._values(
                [trees.not_null(self._subject())], self._subject(), LIST_CEILING + 1
            )

        answer = self.inquiry.prober.ask_about(
            ("distinct", fingerprint(self.lookup.expression)), plan
        )
        return self.inquiry.keep(f"{self.field}.distinct", answer), answer

    @cached_property
    def _scan(self) -> Answer | None:
        """One probe that counts all of the comparison's values, where one can."""
        if self.comparison.is_pattern:
            return None
        if self.observed is not None:
            return self._distinct[1]
        if len(self.comparison.literals) == 1:
            return None
        wanted = [literal.copy() for literal in self.comparison.literals]
        among = exp.In(this=trees.operand(self._subject()), expressions=wanted)
        return self.inquiry.prober.ask(self._values([among], self._subject(), None))

    @cached_property
    def _found(self) -> dict[object, int]:
        result = self._scan and self._scan.result
        return {self._key(value): int(rows) for value, rows in result.rows} if result else {}

    def _exists(self, literal: exp.Expr, stem: str, probes: list[str]) -> Answer:
        """The rows that hold the value, compared as the engine compares."""
        rows = self._found.get(self._key(text_of(literal)))
        if rows and self._scan:
            probes.append(
                self._distinct[0]
                if self._scan is self._distinct[1]
                else self.inquiry.keep(f"{self.field}.among", self._scan)
            )
            answer = Answer("", Result(["n"], [(rows,)]))
            if len(self.written) <= MAX_SINGLE_PROBES:
                self.inquiry.keep(f"{stem}.exists", answer)
            return answer
        self.single_probes += 1
        if self.single_probes > MAX_SINGLE_PROBES:
            return Answer(
                "", None, f"over {MAX_SINGLE_PROBES} values of one list needed a probe each"
            )
        test = self._test(self._subject(), literal.copy())
        probe = trees.select({"n": trees.count()}, self.field.table.node(), where=[test])
        return self.inquiry.ask(f"{stem}.exists", probe, probes)

    def _folded(self, literal: exp.Expr, stem: str, probes: list[str]) -> list[str]:
        """Values that would match but for case and outer spaces."""
        if self.field.kind is not Kind.TEXT and self.lookup.plain:
            return []
        folded = exp.Lower(this=exp.Trim(this=self._subject()))
        test = self._test(
            folded,
            exp.Literal.string(
                literal.name.lower() if self.comparison.is_pattern else near_miss.fold(literal.name)
            ),
        )
        answer = self.inquiry.ask(
            f"{stem}.exists_folded", self._values([test], self._subject(), 3), probes
        )
        return [str(value) for value, _ in answer.result.rows] if answer.result else []

    def _test(self, subject: exp.Expr, value: exp.Expr) -> exp.Expr:
        node = self.comparison.node
        if not isinstance(node, exp.Like | exp.ILike):
            return trees.compare(exp.EQ, subject, value)
        like = trees.compare(type(node), subject, value)
        escape = node.parent if isinstance(node.parent, exp.Escape) else None
        return exp.Escape(this=like, expression=escape.expression.copy()) if escape else like
