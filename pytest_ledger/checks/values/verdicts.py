"""The grade of one value, from the model's list, the rows that hold it and what hangs on it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from pytest_ledger.checks.scope import Scope
from pytest_ledger.checks.values import near_miss
from pytest_ledger.checks.values.comparisons import Comparison, Lookup, is_number
from pytest_ledger.checks.values.search import ValueSearch, value_key
from pytest_ledger.checks.values.written import TEXT_FUNCTIONS, Value
from pytest_ledger.memo import remembered
from pytest_ledger.probes import trees
from pytest_ledger.probes.context import Context, or_unresolved
from pytest_ledger.probes.privacy import may_write
from pytest_ledger.sql.exposure import can_make
from pytest_ledger.sql.tables import ColumnType, Field
from pytest_ledger.text import how_many

LONG_LIST = 10  # a longer list of a wide column's values does not claim that each exists
DEFECT, NOTED = "query_defect", "noted"
_ABSENT, _LIST = "matches no row", "the model's list of values"


@dataclass
class Verdict:
    verdict: str
    note: str  # follows the value in a sentence
    rows: int | None = None
    near: Sequence[str | int] = ()  # what to write in its place; two are a choice
    is_slip: bool = False  # it is wrong whatever it is used for
    advice: str | None = None
    holder: Field | None = None  # the column beside this one that does hold it


@dataclass
class Use:
    """What the statement does with a value that matches no row."""

    picks_the_rows: bool
    alone: bool  # in a one-off query, in which no other value of the column matches
    also_named: Collection[str] = field(default_factory=set)  # of the same column


def judge_label(context: Context, comparison: Comparison, value: Value, use: Use) -> Verdict:
    """For a subject that is one of some constants in the statement itself, as a CASE gives."""
    labels, made = comparison.labels, "one of the labels that the statement makes"
    if value.text in labels:
        return Verdict("confirmed", f"is {made}")
    among = exp.In(this=value.sent.copy(), expressions=list(map(exp.Literal.string, labels)))
    answer = context.scheduler.ask(trees.select({"n": trees.when(among, trees.integer(1))}))
    if answer.counts is None:
        return Verdict("unresolved", f"was not checked: {answer.why_not}")
    if answer.counts[0]:
        return Verdict("confirmed", f"is {made}, as the engine compares text")
    slip = near_miss.misspelling(value.text, set(labels).difference(use.also_named))
    if slip:
        return Verdict(DEFECT, f"is not {made}; it makes '{slip}'", near=[slip], is_slip=True)
    wrong = len(set(labels)) > 1 and not (comparison.negated or context.definition)
    return Verdict(DEFECT if wrong else NOTED, f"is not {made}")


class ValueJudge:
    """Judges one comparison's values against one stored column."""

    def __init__(self, context: Context, comparison: Comparison, lookup: Lookup) -> None:
        self.context, self.comparison, self.lookup = context, comparison, lookup
        self.field = lookup.field
        off_limits = self.field.sensitive and not self.field.guessed
        self.search = None if off_limits else ValueSearch(context, comparison, lookup)
        declared = self.field.declared.values if self.field.declared else None
        self.listed = [str(value) for value in declared or []]

    @property
    def tier(self) -> str:
        if self.listed or self.search is None:
            return "choice_field" if self.listed else "none"
        return "distinct" if self.observed else "exists"

    @property
    @remembered
    def observed(self) -> list[str | int] | None:
        """Every value that the column holds, if they are few and all may be written down."""
        listable = not (self.comparison.is_pattern or self.context.is_dear(self.field.table))
        values = self.search.observed if self.search and listable else None
        return values if all(map(self._may_write, values or ())) else None

    def count(self, value: Value, stem: str, probes: list[str]) -> Verdict | None:
        """None if no row holds the value, which is then for `absent` to judge."""
        search = self.search
        if search and (rows := self._rows_in_play(value, stem, probes)):
            note = f"matches {rows:,} of the rows that the statement reads"
            return self._held(value.text, rows, note, exactly=False)
        answer = search.rows_with(value, stem, probes) if search else None
        if search is None or answer is None or answer.counts is None:
            if self._is_listed(value.text):
                return Verdict("confirmed", "is one of the values that the model lists")
            why = answer.why_not if answer else "the column is sensitive, so it is never probed"
            return Verdict("unresolved", f"was not checked: {why}")
        (rows,) = answer.counts
        note = f"matches {how_many(rows, 'row')}"
        return self._held(value.text, rows, note, exactly=True) if rows else None

    def _held(self, text: str, rows: int, note: str, *, exactly: bool) -> Verdict:
        """With `exactly`, the table was searched, so the stored spelling is known."""
        assert self.search
        if self.listed and self.lookup.plain and not self.comparison.is_pattern:
            # An engine that ignores case finds rows for a listed value in any case.
            as_stored = exactly and self.search.holds_exactly(text)
            if not self._is_listed(text) and (as_stored or not near_miss.twins(text, self.listed)):
                return Verdict("model_gap", f"{note}, but {_LIST} lacks it", rows)
        return Verdict("confirmed", note, rows)

    def _rows_in_play(self, value: Value, stem: str, probes: list[str]) -> int:
        """A large table is searched only for a value that the statement's own rows lack."""
        assert self.search
        comparison = self.comparison
        if not self.context.is_dear(self.field.table) or len(comparison.values) > LONG_LIST:
            return 0
        scope = Scope(self.context, comparison.block)

        def count(each: Value) -> int:
            assert self.search
            test = self.search.test(comparison.subject.copy(), [each.sent])
            lifted = comparison.node if comparison.negated else None
            return or_unresolved(lambda: scope.count(test, without=lifted), lambda why: 0)

        if value is comparison.values[0]:  # the others are then answered by the same query
            self.context.each(count, comparison.values)
        if rows := count(value):
            probes.append(self.context.keep(f"{stem}.exists", scope.probes[-1]()))
        return rows

    def absent(self, value: Value, use: Use, stem: str, probes: list[str]) -> Verdict:
        assert self.search
        if self.search.is_empty(probes):
            found = self._in_empty_column(value, use)
        elif self.comparison.is_pattern:
            found = self._unmatched_pattern(value, use, self.search, stem, probes)
        else:
            found = self._unmatched(value, use, self.search, stem, probes)
        if found.verdict == NOTED and (failure := self.context.unanswered(probes)):
            found = Verdict("unresolved", f"{_ABSENT}, and as to a near miss, {failure}")
        found.rows = 0
        return found

    def _in_empty_column(self, value: Value, use: Use) -> Verdict:
        if self._is_listed(value.text):
            return Verdict("confirmed", "is one of the values that the model lists")
        if use.picks_the_rows or not self.context.scheduler.has_rows(self.field.table.node()):
            return Verdict("unresolved", "cannot be checked, because the column holds no values")
        return Verdict(NOTED, f"{_ABSENT}, because the column holds no values")

    def _unmatched(
        self, value: Value, use: Use, search: ValueSearch, stem: str, probes: list[str]
    ) -> Verdict:
        text, few = value.text, search.observed
        held = search.folded(stem, probes) if few is None else list(map(str, few))
        if wrong_type := few and self._of_wrong_type(value, few):
            return wrong_type
        slips = near_miss.twins(text, held)
        if not slips and self._is_listed(text):
            return Verdict("confirmed", "is a value that the model lists, though no row holds it")
        if not slips and can_make(self.field, text, self.context.catalog):
            return Verdict(NOTED, f"{_ABSENT} today, but {self.field.table.name} can make it")
        if not slips and value.literal.is_string:
            known = [*(search.alike(value, stem, probes) if few is None else held), *self._list]
            slips = near_miss.twins(text, known) or near_miss.typos(text, dict.fromkeys(known))
            slips = slips or near_miss.other_width(text, held if few else ())
            slips = slips or near_miss.inflections(text, held if few and use.alone else ())
        if unused := [each for each in slips if each not in use.also_named]:
            return self._mistaken(value, unused, held, is_slip=True)
        beside = slips and any(each.text in slips for each in self.comparison.values)
        if beside or not self._must_exist(value, use, search):
            also = f", and the statement also names '{slips[0]}'" if slips else ""
            return Verdict(NOTED, f"{_ABSENT}{also or ', which may be what you expect'}")
        unnamed = [each for each in self._list or held if each not in use.also_named]
        forms = near_miss.other_forms(text, unnamed) if few and value.literal.is_string else []
        if meant := slips or (forms if len(forms) == 1 else []):
            return self._mistaken(value, meant, held, is_slip=False)
        if self.listed:
            return Verdict(DEFECT, f"{_ABSENT}, and {_LIST} does not have it")
        alone = len(self.comparison.values) == 1 and self.lookup.plain and not is_number(text)
        holders = search.columns_with(value, stem, probes) if alone else []
        if len(holders) != 1:
            return Verdict(DEFECT, _ABSENT)
        note, advice = f"{_ABSENT}, but {holders[0]} holds it", f"Compare {holders[0].spelling}."
        return Verdict(DEFECT, note, advice=advice, holder=holders[0])

    def _of_wrong_type(self, value: Value, few: list[str | int]) -> Verdict | None:
        by_text = {str(each): each for each in few}
        flag = near_miss.other_flag(value.text, by_text)
        if flag is not None and not self._is_listed(value.text):
            # A flag's spelling tells nothing of anyone.
            spelt = " and ".join(map(shown, few))
            near = [by_text[each] for each in flag]
            return Verdict(DEFECT, f"{_ABSENT}; this flag holds {spelt}", near=near, is_slip=True)
        numbers = set(map(is_number, by_text))
        if not value.literal.is_string and numbers == {False}:
            return Verdict(DEFECT, f"{_ABSENT}; the column holds only text", is_slip=True)
        return None

    def _unmatched_pattern(
        self, value: Value, use: Use, search: ValueSearch, stem: str, probes: list[str]
    ) -> Verdict:
        text, held = value.text, search.folded(stem, probes)
        spellings = {near_miss.respelt_pattern(text, each) for each in held}
        if held and spellings.isdisjoint(use.also_named):
            near = sorted(each for each in spellings if each and each != text)
            note = f"{_ABSENT}; it would but for the case of its letters or a space"
            return Verdict(DEFECT, note, near=near[:2], is_slip=True)
        if held or not use.picks_the_rows:
            return Verdict(NOTED, f"{_ABSENT}, which may be what you expect")
        if "%" not in text and text.strip() and (n := search.rows_containing(value, stem, probes)):
            note = f"has no % and {_ABSENT}; it is part of the text in {how_many(n, 'row')}"
            return Verdict(DEFECT, note, near=[f"%{value.written}%"])
        # A pattern that picks rows out of a few codes is as wrong as a code that is not there.
        codes = search.observed and not any(" " in str(code) for code in search.observed)
        listed = any(near_miss.respelt_pattern(text, each) for each in self.listed)
        return Verdict(DEFECT if codes and not listed else NOTED, _ABSENT)

    def _mistaken(
        self, value: Value, meant: list[str], held: list[str], *, is_slip: bool
    ) -> Verdict:
        if not all(self._may_write(each, value.text) for each in meant[:2]):
            note = f"{_ABSENT}; the data has a close value, which is not shown as it may be private"
            advice = "Run this part's probes to see the stored spelling, and write that."
            return Verdict(DEFECT, note, is_slip=is_slip, advice=advice)
        where = "the data has" if meant[0] in held or not self.listed else "the model lists"
        note = f"{_ABSENT}; {where} {' and '.join(map(shown, meant[:2]))}"
        return Verdict(DEFECT, note, near=meant[:2], is_slip=is_slip)

    def _must_exist(self, value: Value, use: Use, search: ValueSearch) -> bool:
        """A test for blanks, a date or one of a run of numbers is right without a row."""
        if not value.text.strip():
            return False
        if self.listed:
            return True
        long_list = search.observed is None and len(self.comparison.values) > LONG_LIST
        if not use.picks_the_rows or self.field.temporal or long_list:
            return False
        is_text = self.field.kind not in (ColumnType.INTEGER, ColumnType.NUMBER)
        if value.literal.is_string and (is_text or not is_number(value.text)):
            return True
        is_code = self.field.aggregation == "dimension" or self.context.roles.identifies(self.field)
        return bool(is_code) and len(self.comparison.values) == 1

    def _may_write(self, value: object, own: str | None = None) -> bool:
        listed = self.listed and value in self._list
        return bool(listed) or may_write(self.context, self.lookup.expression, value, own)

    def _is_listed(self, text: str) -> bool:
        return not self.comparison.is_pattern and value_key(self.lookup, text) in self._listed_keys

    @property
    @remembered
    def _listed_keys(self) -> set[object]:
        return {value_key(self.lookup, value) for value in self._list}

    @property
    @remembered
    def _list(self) -> list[str]:
        """The listed values as the comparison sees them, through LOWER, UPPER or TRIM."""
        values = self.listed
        for function in reversed(list(self.lookup.expression.find_all(exp.Func))):
            values = list(map(TEXT_FUNCTIONS.get(function.key, str), values))
        return values


def shown(value: str | int) -> str:
    return f"'{value}'" if isinstance(value, str) else str(value)
