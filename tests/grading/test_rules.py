"""Each case is a row's files, and the grades they must give. None means no such part."""

import pytest

from pytest_ledger.grading.run import grade_row
from tests.grading.rows import (
    CLEAN_PARTS,
    DEFECT,
    FAN,
    FIT,
    GAP,
    JOINS,
    JUDGE,
    NOTED,
    OPEN,
    PREPARE,
    RECEIPT,
    RUN,
    aggregate,
    claims,
    join,
    joins,
    judge,
    prepare,
    receipt,
    undeclared,
    write_row,
)

OK, MISSING, WRONG, UNSURE = "confirmed", "model_gap", "query_defect", "unresolved"
JOIN, KEY, SIDES = "join:items-orders", "join_key:items-orders", "cardinality:items-orders"
FAN_OUT, AGGREGATION = "fan_out:SUM(o.total)", "aggregation:SUM(o.total)"
FILTER, METRIC = "default_filter:orders:o.deleted_at IS NULL", "metric:revenue"
LITERAL, LISTED = "literal:orders.status=paid", "values_declared:orders.status"
UNDETERMINED = prepare(aggregate("undetermined"))
TO_ONE = [{"one_side": ["items"], "matched": True}]
COUNT = aggregate(text="count( * )")


def failed(kind):
    return {RUN: {"status": "failed", "kind": kind}}


def refused(rule):
    return {RUN: {"status": "refused", "rule": rule}}


def unlisted(distinct, **column):
    return judge(column={"declared": "absent", "distinct": distinct, **column})


CASES = {
    "syntax error": (failed("syntax"), {"runs": WRONG, "scope": None}),
    "missing column": (failed("column_not_found"), {"runs": WRONG}),
    "missing table": (failed("table_not_found"), {"runs": WRONG}),
    "timeout, other files still graded": (failed("timeout"), {"runs": UNSURE, JOIN: OK}),
    "select star": (refused("select_star"), {"runs": WRONG}),
    "out of scope": (refused("table_scope"), {"runs": UNSURE, "scope": MISSING}),
    "another refusal": (refused("read_only"), {"runs": UNSURE, "scope": None}),
    "stale kind": ({RUN: {"status": "not_run", "kind": "syntax"}}, {"runs": UNSURE}),
    "no record opens nothing else": ({RUN: None, JOINS: None}, {"runs": UNSURE, "join:*": None}),
    "doubtful fit": ({FIT: {"fit": "doubtful"}}, {"question_fit": UNSURE}),
    "no question": ({FIT: {"fit": "no_question"}}, {"question_fit": None}),
    "unknown fit": ({FIT: {"fit": "maybe"}}, {"question_fit": UNSURE}),
    "wrong key": (joins(join("wrong_key")), {JOIN: WRONG, KEY: None, FAN_OUT: UNSURE}),
    "wrong key though keys overlap": (
        {**joins(join("wrong_key")), "join-1.overlap.0.csv": "matched\n5\n"},
        {JOIN: WRONG, KEY: OK},
    ),
    "undeclarable": (joins(join("undeclarable")), {JOIN: UNSURE}),
    "unknown join status": (joins(join("novel")), {JOIN: UNSURE}),
    "undeclared, not probed": (joins(join("undeclared")), {JOIN: UNSURE, KEY: None, SIDES: None}),
    "keys overlap": (undeclared("0", "3"), {JOIN: MISSING, KEY: OK, SIDES: OK}),
    "keys never meet": (undeclared("0", "0.0"), {JOIN: WRONG, KEY: WRONG}),
    "none beside a failed probe": (undeclared("0", ""), {JOIN: UNSURE, KEY: UNSURE}),
    "none beside an absent probe": (undeclared("0", None), {JOIN: UNSURE, KEY: UNSURE}),
    "some beside a failed probe": (undeclared("3", ""), {JOIN: UNSURE, KEY: UNSURE}),
    "header-only overlap": (undeclared(" "), {JOIN: UNSURE, KEY: UNSURE}),
    "both sides repeat": (undeclared("3", orders="4,3,0"), {SIDES: WRONG}),
    "unique but for nulls": (undeclared("3", orders="5,3,2"), {SIDES: OK}),
    "one side unique, one missing": (undeclared("3", items=None), {SIDES: UNSURE}),
    "impossible counts": (undeclared("3", orders="3,4,0"), {SIDES: UNSURE}),
    "a declared key needs no probe": (
        undeclared("3", orders=None, unique_by_model={"orders.ID": True}),
        {SIDES: OK},
    ),
    "a second join is its own part": (
        joins(join(), join("wrong_key", id="join-2", dropped_rows_probe={})),
        {JOIN: OK, f"{JOIN}#2": WRONG, "dropped_rows:items-orders#2": "noted"},
    ),
    "endpoints name a join with no pair": (
        joins(join(left="Zed", pairs=[])),
        {"join:items-zed": OK},
    ),
    "fan trap": (DEFECT, {FAN_OUT: WRONG, AGGREGATION: OK}),
    "chasm": (
        prepare(aggregate("multiplied", "chasm_trap", joins=["items -> Orders"])),
        {FAN_OUT: WRONG},
    ),
    "invariant": (
        prepare(aggregate("multiplied", "fan_out_invariant", joins=[FAN])),
        {FAN_OUT: OK},
    ),
    "multiplied, no risk named": (prepare(aggregate("multiplied")), {FAN_OUT: WRONG}),
    "multiplied over an open join": ({**DEFECT, **undeclared("3")}, {FAN_OUT: UNSURE}),
    "multiplied beside an open join": (
        {**DEFECT, **joins(join(), join("undetermined", right="gate-scans"))},
        {FAN_OUT: WRONG},
    ),
    "multiplied, joins unread": ({**DEFECT, JOINS: ""}, {FAN_OUT: UNSURE, "join:*": UNSURE}),
    "undetermined, no join": ({**UNDETERMINED, **joins()}, {FAN_OUT: OK}),
    "undetermined, joins uncounted": ({**UNDETERMINED, JOINS: {"joins": []}}, {FAN_OUT: UNSURE}),
    "undetermined, many rows": (UNDETERMINED, {FAN_OUT: UNSURE}),
    "undetermined, to one": (
        {**UNDETERMINED, **joins(join(declared_cardinality=TO_ONE))},
        {FAN_OUT: OK},
    ),
    "undetermined, to a key": (
        {**UNDETERMINED, **joins(join(), unique_by_model={"items.order_id": True})},
        {FAN_OUT: OK},
    ),
    "undetermined, from a key": (
        {**UNDETERMINED, **joins(join(), unique_by_model={"orders.id": True})},
        {FAN_OUT: UNSURE},
    ),
    "undetermined, a join unlisted": (
        {**UNDETERMINED, **joins(join(declared_cardinality=TO_ONE), joins_written=2)},
        {FAN_OUT: UNSURE},
    ),
    "undetermined, self-join": (
        {**UNDETERMINED, **joins(join(left="Items", declared_cardinality=TO_ONE))},
        {FAN_OUT: UNSURE},
    ),
    "unchecked": (prepare(unchecked="no parse"), {"fan_out:*": UNSURE}),
    "semi-additive": (
        prepare(aggregate("not_multiplied", "semi_additive")),
        {FAN_OUT: OK, AGGREGATION: WRONG},
    ),
    "a repeated aggregate": (
        prepare(aggregate(), aggregate("not_multiplied", "bad_aggregation")),
        {AGGREGATION: OK, f"{AGGREGATION}#2": WRONG},
    ),
    "filter omitted": (GAP, {FILTER: MISSING}),
    "filter undetermined": (receipt(applied="undetermined"), {FILTER: UNSURE}),
    "no metric": (receipt(status="unmatched"), {METRIC: MISSING}),
    "a plain column": (receipt(status="unmatched", aggregate=False), {METRIC: None}),
    "a reference": (receipt(kind="reference"), {METRIC: None}),
    "a bare count": ({**receipt(status="unmatched"), **prepare(COUNT)}, {METRIC: OK}),
    "a count and more": (
        {**receipt(status="unmatched"), **prepare(COUNT, aggregate())},
        {METRIC: MISSING},
    ),
    "perhaps a count": ({**receipt(status="unmatched"), PREPARE: None}, {METRIC: UNSURE}),
    "metric undetermined": (receipt(status="undetermined", aggregate=False), {METRIC: UNSURE}),
    "metric by shape": (receipt(source_tables=["refunds"]), {METRIC: UNSURE}),
    "metric on its table": (receipt(source_tables=["shop.Orders"]), {METRIC: OK}),
    "receipt of an unparsed statement": (
        {RECEIPT: {"tables": {"items": [], "undetermined": "no"}, "columns": {"items": []}}},
        {"receipt:*": UNSURE},
    ),
    "absent value": (judge(WRONG), {LITERAL: WRONG}),
    "stale list": (judge(MISSING), {LITERAL: MISSING}),
    "noted value": (judge("noted"), {LITERAL: "noted"}),
    "unknown value grade": (judge("fine"), {LITERAL: UNSURE}),
    "value of no table": (judge(WRONG, table=None), {"literal:status=paid": UNSURE}),
    "short column, no list": (unlisted("listed"), {LISTED: MISSING}),
    "wide column": (NOTED, {LISTED: "noted"}),
    "empty column": (unlisted("empty"), {LISTED: "noted"}),
    "sensitive column": (unlisted("not_run", sensitive=True), {LISTED: "noted"}),
    "values probe failed": (unlisted("failed"), {LISTED: UNSURE}),
    "judge unreadable": ({JUDGE: {"literals": [], "unreadable": "no"}}, {"literal:*": UNSURE}),
    "no claims": ({}, {"predicates": None, "date_window": None}),
    "claims agree, no dates": (claims(), {"predicates": OK, "date_window": OK}),
    "claims differ": (claims("differs", "differs"), {"predicates": UNSURE, "date_window": UNSURE}),
    "a date in another shape": (claims(temporal=1), {"date_window": UNSURE}),
    "the other side unread": (claims(unreadable="no"), {"date_window": UNSURE}),
    "claims unusable": ({"claims.json": ""}, {"predicates": UNSURE, "date_window": UNSURE}),
}


@pytest.fixture
def grade(tmp_path):
    return lambda files: grade_row(write_row(tmp_path, files), with_claims=True).ledger


def by_id(ledger):
    return {part.id: part for part in ledger.parts}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_grades(grade, files, expected):
    grades = {part.id: part.grade for part in grade(files).parts}
    assert {part_id: grades.get(part_id) for part_id in expected} == expected


@pytest.mark.parametrize(
    ("files", "verdict"),
    [(NOTED, OK), (GAP, MISSING), ({**GAP, **OPEN}, UNSURE), ({**GAP, **OPEN, **DEFECT}, WRONG)],
)
def test_the_verdict_is_the_weakest_part(grade, files, verdict):
    ledger = grade(files)
    assert ledger.verdict == verdict
    assert len(ledger.counts) == 5
    assert sum(ledger.counts.values()) == CLEAN_PARTS


def test_claims_are_graded_only_when_asked_for(tmp_path):
    assert grade_row(write_row(tmp_path, claims("differs"))).ledger.verdict == OK


def test_a_fan_out_names_the_joins_it_depends_on(grade):
    files = {**DEFECT, **joins(join(), join(right="refunds"))}
    assert by_id(grade(files))[FAN_OUT].depends_on == (JOIN,)


def test_dropped_rows_are_counted_or_not_claimed(grade):
    planned = joins(join(dropped_rows_probe={"left": "orders", "right": "items"}))
    part = "dropped_rows:items-orders"
    assert "were not counted: join-1.dropped_rows.csv is absent" in by_id(grade(planned))[part].note
    answered = {**planned, "join-1.dropped_rows.csv": "total,dropped\n60,20\n"}
    assert by_id(grade(answered))[part].note.startswith("20 of 60 orders rows have no items")


def test_a_number_never_collides_with_a_value_that_looks_like_one(grade):
    literals = [judge(literal=text)[JUDGE]["literals"][0] for text in ("a#2", "a", "a")]
    ids = [part.id for part in grade({JUDGE: {"literals": literals}}).parts[-3:]]
    assert ids == [f"literal:orders.status={tail}" for tail in ("a#2", "a", "a#3")]


def test_engine_text_and_sensitive_values_stay_out(grade):
    files = {
        RUN: {"status": "failed", "kind": "syntax", "detail": "MARKER"},
        **judge(WRONG, observed=["MARKER"], near_miss="MARKER", column={"sensitive": True}),
    }
    assert "MARKER" not in str(grade(files).as_json())
    errors = {RUN: {"status": "ok"}, JOINS: {"error": "MARKER", "detail": "MARKER"}}
    assert "MARKER" not in str(grade(errors).as_json())


def test_a_grade_the_warehouse_decided_says_so(grade):
    part = by_id(grade(judge(tier="exists", declared="absent")))[LITERAL]
    assert "the warehouse decided" in part.note
    assert part.evidence["declared"] == "absent"


def test_prose_rides_only_on_parts_that_fell_short(grade):
    subjects = [*["orders"] * 25, "orders.status", "orders.total", "status"]
    mentions = {
        "mentions": [{"about": about, "text": "..."} for about in subjects],
        "flags": [{"about": "orders.status", "kind": "values_named_differ"}],
    }
    parts = by_id(grade({**judge(WRONG), "mentions.json": mentions}))
    prose = [mention["about"] for mention in parts[LITERAL].evidence["prose"]]
    assert prose == ["orders.status", *["orders"] * 19]
    assert len(parts[LITERAL].evidence["prose_flags"]) == 1
    assert "Two descriptions disagree" in parts[LITERAL].note
    assert "prose" not in parts[LISTED].evidence
