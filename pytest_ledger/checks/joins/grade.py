"""Tables are joined on the right columns, and the join neither multiplies nor loses rows.

A join is read wherever it is written: in ON, WHERE, USING, NATURAL, IN or a correlated subquery,
and through CTEs and views. Its parts are named for the two tables, in lower case and sorted, as in
`join:customers-orders`.

    wrong: SELECT c.segment, o.total FROM orders o JOIN customers c ON c.id = o.id
    right: SELECT c.segment, o.total FROM orders o JOIN customers c ON c.id = o.customer_id

# join

The join is confirmed when a model or a foreign key declares it, when both columns refer to the same
key, or when it is on a range or a date. With no model, and in a dbt project, it is also confirmed
when the data bears it out. A model file is expected to list every relationship, so there such a
join is a `model_gap`, and `ledger model suggest` adds it. A declared relationship whose columns
share no value is a `model_gap` too, or a note if there is no model file.

It is a defect when:

- the columns hold the keys of different things, or two different keys of one table;
- under 90% of its values find a partner, and other columns relate the two tables;
- the columns share no value;
- it is on part of a composite key, and rows repeat because of that;
- a timestamp is joined to days, or NATURAL also compares a column that loses rows;
- it has no condition. That is allowed if one side has one row or is a series of dates or values,
  or if a later outer join fills in the grid. `FROM supplier, nation WHERE n_name = 'PERU'` is
  still a defect: it has one nation, and returns every supplier. A `CROSS JOIN` of tables that no
  declared key relates is only noted, and so are pairs that the select list goes on to test.

It is noted when keys of the same name share no value today, as in sparse tables; when a table is
empty; when only `<>` ties two tables; when a key is joined to arithmetic on another; when small
integers may match by accident, as two unrelated `id` columns do; and when part of a key repeats no
row but the whole key would give another answer. `NOT IN` between columns that share no value is
sound, and so is a LEFT JOIN on a column that is NULL in every row.

It is unresolved when too few values find a partner to tell (under half, or 90% for integers), when
an inner join that nothing declares has no rows to test, when NATURAL loses rows and only the data
suggests which of its columns is the key, or when a probe gave no answer.

# With nothing declared

A name only says what to measure. `invoices.account_id` suggests `accounts`, and is taken to refer
to it if that table's key is unique and holds 90% of the column's values. A join on other columns
is then judged against that better one, which becomes the fix. A column with a `_type` or `_kind`
beside it that the statement filters on may refer to several tables.

Small integers match one another by accident. If no name in either table marks a key, such a join
is confirmed only when the numbers fit no other column or key. Otherwise it is unresolved, and
declaring the relationship settles it.

    setup: |
      CREATE TABLE accounts (account_id INTEGER, plan TEXT);
      INSERT INTO accounts VALUES (1, 'pro'), (2, 'basic'), (3, 'free');
      CREATE TABLE invoices (invoice_id INTEGER, account_id INTEGER, due INTEGER);
      INSERT INTO invoices VALUES (1, 2, 10), (2, 2, 20), (3, 1, 35);
    wrong: SELECT a.plan, i.due FROM accounts a JOIN invoices i ON a.account_id = i.invoice_id
    right: SELECT a.plan, i.due FROM accounts a JOIN invoices i ON a.account_id = i.account_id

# join_key

For a join that nothing declares: confirmed when values of one side exist on the other, and a defect
when none does. Reports show it together with its `join`.

# cardinality

Confirmed when one side has at most one row for each value of the whole key, NULLs aside, after the
statement's own filters. When both sides repeat, the join multiplies rows, which is a defect if
those rows reach the result. It is only noted if they are grouped first (`fan_out` then checks each
aggregate), if the model declares `many_to_many`, or if the statement pairs a table's rows with one
another or compares two ranges. A declared join on a key that holds has no such part, and neither
has a join to a side with no keys.

# dropped_rows

Always a note. It says how many rows of the referring table an inner join finds no partner for, over
the whole table. It is left out when either table has over a million rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_ledger.checks.names import Numbering, bare
from pytest_ledger.checks.proof import with_proof
from pytest_ledger.evidence.base import Unusable
from pytest_ledger.evidence.joins import ColumnPair, Join, JoinProbes, cardinality_file
from pytest_ledger.evidence.probes import Counts
from pytest_ledger.evidence.row import RowEvidence
from pytest_ledger.ledger import Grade, Kind, Part

_CARDINALITIES = {
    "proved": Grade.CONFIRMED,
    "one_side": Grade.CONFIRMED,
    "harmless": Grade.NOTED,
    "multiplies": Grade.QUERY_DEFECT,
}


@dataclass(slots=True)
class GradedJoin:
    join: Join
    tables: list[str]  # the two of its label
    part: Part
    siblings: list[Part]
    brings_one_row: bool


def grade_joins(row: RowEvidence) -> list[GradedJoin]:
    plan = row.joins
    if isinstance(plan, Unusable) or not plan.joins:
        return []
    keys = _declared_keys(plan)
    labels = Numbering()
    graded = []
    for join in plan.joins:
        names = [table for table, _ in join.pairs[0]] if len(join.pairs) == 1 else join.endpoints
        tables = sorted(name.lower() for name in names)
        subject = "-".join(tables)
        label = labels.unique(subject)
        overlap = _join_key(join, label, row.probes)
        part = with_proof(_join(join, label, subject, overlap), join.proof)
        candidates = (
            overlap and with_proof(overlap, join.proof),
            _measured_cardinality(join, label) or _cardinality(join, label, keys, row.probes),
            _dropped_rows(join, label, row.probes),
        )
        siblings = [sibling for sibling in candidates if sibling]
        columns = [f"{bare(table)}.{column}" for pair in join.pairs for table, column in pair]
        about = (*map(bare, tables), *columns)
        for each in (part, *siblings):
            each.about = about
        graded.append(GradedJoin(join, tables, part, siblings, _brings_one_row(join, keys)))
    return graded


def _join(join: Join, label: str, subject: str, overlap: Part | None) -> Part:
    part_id = f"join:{label}"
    written = _spell(join.pairs, " AND ") or join.predicate or "no readable condition"
    evidence: dict[str, Any] = {
        "status": join.status,
        "predicate": join.predicate,
        "pairs": _as_lists(join.pairs),
    }
    measured = join.proof.note if join.proof else None
    if join.noted and measured:
        return Part(part_id, Grade.NOTED, measured, evidence)
    if join.status == "declared" and join.never_meets:
        evidence["never_meets"] = True
        note = f"The model declares {written}, but those columns share no value."
        return Part(part_id, Grade.MODEL_GAP, note, evidence, Kind.RELATIONSHIP, subject)
    if join.status == "declared":
        note = measured or f"The model declares {written}."
        return Part(part_id, Grade.CONFIRMED, note, evidence)
    if join.status == "wrong_key":
        evidence["declared_pairs"] = _as_lists(join.declared_pairs)
        declared = _spell(join.declared_pairs, ", ") or "another key"
        note = measured or f"The statement joins on {written}, but the model declares {declared}."
        return Part(part_id, Grade.QUERY_DEFECT, note, evidence)
    if join.status != "undeclared" or overlap is None:
        reason = join.not_probed_because or f"its status is {join.status} and it was not probed"
        note = f"The join could not be checked: {reason.rstrip('.')}."
        return Part(part_id, Grade.UNRESOLVED, note, evidence)
    evidence.update(overlap.evidence)
    note = measured or f"The model does not declare {written}. {overlap.note}"
    if overlap.grade is Grade.CONFIRMED and join.relationship:
        evidence["relationship"] = join.relationship.as_json()
    if overlap.grade is Grade.CONFIRMED and not join.inferred:
        return Part(part_id, Grade.MODEL_GAP, note, evidence, Kind.RELATIONSHIP, subject)
    return Part(part_id, overlap.grade, note, evidence)


def _join_key(join: Join, label: str, probes: Mapping[str, Counts]) -> Part | None:
    results: list[Counts] = []
    while (result := probes.get(join.overlap_file(len(results)))) is not None:
        results.append(result)
    if not results:
        return None
    part_id = f"join_key:{label}"
    matched = [None if isinstance(result, Unusable) else result[0] for result in results]
    evidence = {"matched": matched}
    for result in results:
        if isinstance(result, Unusable):
            note = f"An overlap probe gave no answer: {result}."
            return Part(part_id, Grade.UNRESOLVED, note, evidence)
    if any(matched):
        note = "Keys from one side exist on the other."
        return Part(part_id, Grade.CONFIRMED, note, evidence)
    note = "No key probed from one side exists on the other, so the keys never meet."
    return Part(part_id, Grade.QUERY_DEFECT, note, evidence)


def _measured_cardinality(join: Join, label: str) -> Part | None:
    measured = join.measured_cardinality
    if measured is None:
        return None
    grade = _CARDINALITIES.get(measured.status, Grade.UNRESOLVED)
    note = measured.note or f"Its status is {measured.status}."
    part = Part(f"cardinality:{label}", grade, note, {"status": measured.status})
    return with_proof(part, measured)


def _cardinality(
    join: Join, label: str, keys: set[str], probes: Mapping[str, Counts]
) -> Part | None:
    columns = join.probes.cardinality
    if not columns:
        return None
    sides: dict[str, dict[str, Any]] = {}
    missing = "only one side was planned" if len(columns) < 2 else None
    for column in columns:
        counts = probes[cardinality_file(column)]
        if column.lower() in keys:
            sides[column] = {"unique": True, "declared_key": True}
        elif isinstance(counts, Unusable):
            missing = str(counts)
        elif counts[1] + counts[2] > counts[0]:
            missing = f"the counts in {cardinality_file(column)} do not add up"
        else:
            total, distinct, nulls = counts
            sides[column] = {
                "unique": distinct == total - nulls,
                "total": total,
                "distinct_count": distinct,
                "null_count": nulls,
            }
    part_id, evidence = f"cardinality:{label}", {"sides": sides}
    if missing:
        note = f"A side of the join was not measured: {missing}."
        return Part(part_id, Grade.UNRESOLVED, note, evidence)
    for column, side in sides.items():
        if side["unique"]:
            note = f"{column} is unique, so it is the one side of the join."
            return Part(part_id, Grade.CONFIRMED, note, evidence)
    note = f"Values repeat in both {' and '.join(columns)}, so the join multiplies rows."
    return Part(part_id, Grade.QUERY_DEFECT, note, evidence)


def _dropped_rows(join: Join, label: str, probes: Mapping[str, Counts]) -> Part | None:
    probe = join.dropped_rows_probe
    if probe is None:
        return None
    left, right = probe.left or join.endpoints[0], probe.right or join.endpoints[1]
    evidence: dict[str, Any] = {"left": left, "right": right}
    counts = probes[join.dropped_rows_file()]
    if isinstance(counts, Unusable):
        note = f"Rows that the join drops were not counted: {counts}."
    else:
        evidence["total"], evidence["dropped"] = total, dropped = counts
        note = (
            f"{dropped} of {total} {left} rows have no {right} partner, over the whole table "
            f"before the statement's filters; {right} rows with no partner were not counted."
        )
    return Part(f"dropped_rows:{label}", Grade.NOTED, note, evidence)


def _brings_one_row(join: Join, keys: set[str]) -> bool:
    """Whether each row on the left meets at most one on the right."""
    left, right = map(bare, join.endpoints)
    if left == right:  # names cannot tell the two sides of a self-join apart
        return False
    return any(
        declared.matched and right in map(bare, declared.one_side)
        for declared in join.declared_cardinality
    ) or any(
        bare(table) == right and f"{table}.{column}".lower() in keys
        for pair in join.pairs
        for table, column in pair
    )


def _declared_keys(plan: JoinProbes) -> set[str]:
    return {column.lower() for column, unique in plan.unique_by_model.items() if unique}


def _spell(pairs: Sequence[ColumnPair], separator: str) -> str:
    return separator.join([f"{a}.{x} = {b}.{y}" for (a, x), (b, y) in pairs])


def _as_lists(pairs: Sequence[ColumnPair]) -> list[list[list[str]]]:
    return [[list(one), list(other)] for one, other in pairs]
