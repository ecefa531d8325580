"""The grade of one value, from the model's list and the rows that hold it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from sqlglot import exp

from pytest_ledger.checks.values import near_miss
from pytest_ledger.checks.values.comparisons import Comparison, Lookup, text_of
from pytest_ledger.checks.values.search import LIST_CEILING, ValueSearch, value_key
from pytest_ledger.plural import how_many
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import Context
from pytest_ledger.sql.tables import ColumnType

LONG_LIST = 10  # a longer list of a wide column's values does not claim that each exists
_LISTED = "one of the values the model lists"


@dataclass
class Verdict:
    verdict: str
    tier: str
    note: str
    rows: int | None = None
    near: str | None = None


def judge_label(context: Context, comparison: Comparison, text: str) -> Verdict:
    """For a subject that is one of some constants in the statement itself, as a CASE gives."""
    labels, made = comparison.labels, "one of the labels that the statement makes"
    if text in labels:
        return Verdict("confirmed", "choice_field", made)
    among = exp.In(this=exp.Literal.string(text), expressions=list(map(exp.Literal.string, labels)))
    answer = context.scheduler.ask(trees.select({"n": trees.when(among, trees.integer(1))}))
    if answer.counts is None:
        return Verdict("unresolved", "none", answer.why_not)
    if answer.counts[0]:
        return Verdict("confirmed", "choice_field", f"{made}, as the engine compares text")
    slip = near_miss.misspelling(text, labels)
    wrong = slip or (len(set(labels)) > 1 and not comparison.negated)
    near = slip or near_miss.closest(text, labels)
    return Verdict("query_defect" if wrong else "noted", "choice_field", f"not {made}", near=near)


class ValueJudge:
    """Judges one comparison's values against one stored column."""

    def __init__(self, context: Context, comparison: Comparison, lookup: Lookup) -> None:
        self.context, self.comparison, self.lookup = context, comparison, lookup
        self.field = lookup.field
        self.search = None if self.field.sensitive else ValueSearch(context, comparison, lookup)
        declared = self.field.declared.values if self.field.declared else None
        self.listed = [str(value) for value in declared or []]
        self._written = {text_of(literal) for literal in comparison.literals}

    def judge(self, literal: exp.Expr, stem: str, probes: list[str]) -> Verdict:
        text, search = text_of(literal), self.search
        answer = search.rows_with(literal, stem, probes) if search else None
        if search is None or answer is None or answer.counts is None:
            if self._is_listed(text):
                return Verdict("confirmed", "choice_field", _LISTED)
            why = answer.why_not if answer else "the column is sensitive, so it is never probed"
            return Verdict("unresolved", "none", why)
        tier = "choice_field" if self.listed else "distinct" if search.observed else "exists"
        (rows,) = answer.counts
        if not rows:
            probes.append(search.distinct[0])
            held = search.observed if search.observed is not None else search.folded(stem, probes)
            verdict, note, near = self._absent(literal, [str(value) for value in held], search)
            if verdict == "noted" and (failure := self.context.unanswered(probes)):
                verdict, note = "unresolved", f"in no row, and as to a near miss, {failure}"
            return Verdict(verdict, tier, note, 0, near)
        note = f"in {how_many(rows, 'row')}"
        if self._is_missing_from_list(text, search):
            return Verdict("model_gap", tier, f"{note}, but not {_LISTED}", rows)
        return Verdict("confirmed", tier, note, rows)

    def _is_missing_from_list(self, text: str, search: ValueSearch) -> bool:
        if not (self.listed and self.lookup.plain) or self.comparison.is_pattern:
            return False
        # An engine that ignores case finds rows for a listed value in any case.
        collated = not search.holds_exactly(text) and near_miss.same_but_for_case(text, self.listed)
        return not (collated or self._is_listed(text))

    def _absent(
        self, literal: exp.Expr, held: list[str], search: ValueSearch
    ) -> tuple[str, str, str | None]:
        text, pattern = text_of(literal), self.comparison.is_pattern
        twin = next(iter(held), None) if pattern else near_miss.same_but_for_case(text, held)
        known = [*held, *self.listed] if literal.is_string else []
        slip = twin or near_miss.misspelling(text, known)
        if twin and twin not in self._written:
            return "query_defect", "in no row as it is spelt", twin
        if self._is_listed(text):
            return "confirmed", f"{_LISTED}, though no row holds it today", None
        if search.observed == [] and not self.listed:
            return "unresolved", "the column holds no values at all", None
        if pattern:
            certain = self._must_match(search) and not any(_is_like(v, text) for v in self.listed)
            return "query_defect" if certain else "noted", "no row matches the pattern", None
        if slip in self._written:
            return "noted", f"in no row, and the statement also names '{slip}'", None
        if not slip and self._may_be_absent(literal, search):
            return "noted", "in no row, which may be what the statement expects", None
        note = f"in no row, and not {_LISTED}" if self.listed else "in no row"
        return "query_defect", note, slip or near_miss.closest(text, known)

    def _must_match(self, search: ValueSearch) -> bool:
        """A pattern that picks rows out of a few codes is as wrong as a code that is not there."""
        if self.comparison.negated or not self.comparison.decides_rows:
            return False
        result = search.distinct[1].result
        codes = result.rows if result else []
        return 0 < len(codes) <= LIST_CEILING and not any(" " in str(code) for code, _ in codes)

    def _may_be_absent(self, literal: exp.Expr, search: ValueSearch) -> bool:
        """An exclusion, a test for blanks or one of a run of numbers is right without a row."""
        if not text_of(literal).strip():
            return True
        if self.listed:
            return False
        long_list = search.observed is None and len(self._written) > LONG_LIST
        if self.comparison.negated or self.field.temporal or long_list:
            return True
        if literal.is_string and self.field.kind is not ColumnType.INTEGER:
            return False
        is_code = self.field.aggregation == "dimension" or self.context.roles.identifies(self.field)
        return not (is_code and self.comparison.decides_rows)

    def _is_listed(self, text: str) -> bool:
        return not self.comparison.is_pattern and value_key(self.lookup, text) in self._listed_keys

    @cached_property
    def _listed_keys(self) -> set[object]:
        """The listed values as the comparison sees them, through LOWER, UPPER or TRIM."""
        values = self.listed
        for function in reversed(list(self.lookup.expression.find_all(exp.Func))):
            change = _TEXT_FUNCTIONS.get(function.key)
            values = [change(value) for value in values] if change else values
        return {value_key(self.lookup, value) for value in values}


def _is_like(value: str, pattern: str) -> bool:
    return fnmatchcase(value.lower(), pattern.lower().replace("%", "*").replace("_", "?"))


_TEXT_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
}
