"""Edits that put a join on the right columns. Each method gives every mend that is plausible."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from sqlglot import TokenType, exp

from pytest_ledger.probes.context import Context
from pytest_ledger.probes.references import Route
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.joins import Join, column_for, tables_of
from pytest_ledger.sql.lineage import field_of, inline
from pytest_ledger.sql.relations import (
    Block,
    Source,
    UnreadableError,
    names_of,
    source_of,
    sources_in,
)
from pytest_ledger.sql.roles import ColumnPair
from pytest_ledger.sql.syntax import unwrap
from pytest_ledger.sql.tables import Field, Relationship, Table
from pytest_ledger.text import Edit

Mend = list[Edit]
Equality = tuple[exp.Column, exp.Column]
MAX_MENDS = 3  # with more ways than this, the advice in words must do


class Mender:
    def __init__(self, context: Context, join: Join) -> None:
        self.context, self.join, self.block = context, join, join.block
        self.edit = Editor(context.statement)
        self.references = context.references

    def right_key(self, pair: ColumnPair) -> list[Mend]:
        """The columns that relate the two sources; or a third source; or the tables between."""
        join, tables = self.join, (pair.fields[0].table, pair.fields[1].table)
        if join.right in self.block.subqueries:
            return _plausible(self._in_a_list, self.references.between(*tables), pair)
        ways = self.ways(join.left, join.right)
        earlier = [s for s in self._before(join.right) if s is not join.left]
        for source in [] if ways or join.only_filters else earlier:
            ways += self.ways(source, join.right)
        if ways:
            written = [end for ends in join.equalities for end in ends]
            near = [way for way in ways if any(end in written for ends in way for end in ends)]
            return _plausible(self._instead, near or ways, pair)
        return _plausible(self._through, self.references.routes(*tables), pair)

    def missing_condition(self) -> list[Mend]:
        left, right = sorted((self.join.left, self.join.right), key=self.block.joined.index)
        return _plausible(self._also, self.ways(left, right), right)

    def rest_of_key(self, missing: Sequence[Equality]) -> list[Mend]:
        return _plausible(self._also, [missing], self.join.right)

    def not_natural(self, pairs: Sequence[ColumnPair]) -> list[Mend]:
        def using(pairs: Sequence[ColumnPair]) -> Mend:
            assert self.join.right.join
            start, _ = self.edit.span(self.join.right.join)
            names = ", ".join(self._name(pair.right.written.name) for pair in pairs)
            words = self.context.statement.text[start:]
            if not words.upper().startswith("NATURAL"):
                raise UnreadableError("NATURAL is not where it was expected")
            return [
                Edit(start, start + len(words) - len(words[len("NATURAL") :].lstrip()), ""),
                self.edit.after(self.join.right.join, f" {self.edit.keywords('USING')} ({names})"),
            ]

        return _plausible(using, [pairs])

    def as_a_day(self, stamp: exp.Expr) -> list[Mend]:
        cast = "DATE(_1)" if self.context.catalog.engine == "sqlite" else "CAST(_1 AS DATE)"
        return _plausible(lambda node: [self.edit.rewrite(node, cast, node)], [stamp])

    def swap(self, written: exp.Expr, column: exp.Column) -> Edit:
        return self.edit.replace(written, self._column(column, like=written))

    def ways(self, left: Source, right: Source) -> list[list[Equality]]:
        """Each known relationship between two sources, in the columns that they have."""
        links = (
            link
            for one in tables_of(left)
            for other in tables_of(right)
            for link in self.references.between(one, other)
        )
        return [way for link in dict.fromkeys(links) for way in equalities(link.pairs, left, right)]

    def _before(self, source: Source) -> list[Source]:
        joined = self.block.joined
        return joined[: joined.index(source)] if source in joined else []

    def _instead(self, way: Sequence[Equality], pair: ColumnPair) -> Mend:
        if self.join.merges:
            return [self._on(self._condition(way))]
        written = [(unwrap(a), unwrap(b)) for a, b in self.join.equalities]
        new = [ends for ends in way if ends not in written]
        if not new:
            raise UnreadableError("the statement already has that condition")
        (first, *others), old = new, (pair.left.written, pair.right.written)
        edits = [
            self.swap(was, now) for was, now in zip(old, first, strict=True) if unwrap(was) != now
        ]
        test = pair.left.written.find_ancestor(exp.Predicate)
        if others and test:
            edits.append(self.edit.after(test, self._and(others)))
        return edits

    def _in_a_list(self, link: Relationship, pair: ColumnPair) -> Mend:
        """`x IN (SELECT y ...)`: either column is swapped where it is written."""
        inner = self.join.right.relation
        if not isinstance(inner, Block) or len(link.pairs) > 1:
            raise UnreadableError("it is not a list of one column")
        ends = (
            link.pairs[0] if link.pairs[0][0].table is pair.fields[0].table else link.pairs[0][::-1]
        )
        written = (pair.left.written, inner.outputs[pair.right.written.name])
        edits = []
        for node, was, now in zip(written, pair.fields, ends, strict=True):
            source = source_of(node)
            column = column_for(source, now) if source else None
            if column is None:
                raise UnreadableError("the column is not selected")
            edits += [] if was is now else [self.swap(node, column)]
        return edits

    def _through(self, route: Route, pair: ColumnPair) -> Mend:
        """Join the tables between the two first, and then the second to the last of them."""
        left, right = self.join.left, self.join.right
        test = pair.left.written.find_ancestor(exp.Predicate)
        clause = right.join
        if not (test and clause and test.find_ancestor(exp.Join) is clause and self.join.inner):
            raise UnreadableError("it is not written as JOIN ... ON")
        at, steps = pair.fields[0].table, []
        names: dict[Table, str] = {}

        def text(column: Field) -> str:
            if column.table in names:
                return f"{names[column.table]}.{self._name(column.spelling)}"
            found = column_for(left if column.table is pair.fields[0].table else right, column)
            if found is None:
                raise UnreadableError("the column is not selected")
            return self._column(found)

        for link in route:
            pairs = [ends if ends[0].table is at else ends[::-1] for ends in link.pairs]
            at = pairs[0][1].table
            if link is not route[-1]:
                if any(at in tables_of(source) for source in self.block.joined):
                    raise UnreadableError("the table between them is already joined")
                names[at] = ".".join(self._name(part.name) for part in at.node().parts)
            on = self.edit.keywords(" AND ").join(f"{text(a)} = {text(b)}" for a, b in pairs)
            steps.append((names.get(at), on))
        join, on = self.edit.keywords("JOIN"), self.edit.keywords("ON")
        start, _ = self.edit.span(clause)
        indent = self.context.statement.text[:start].rpartition("\n")[2]
        gap = " " if indent.strip() else f"\n{indent}"
        bridges = "".join(f"{join} {name} {on} {tie}{gap}" for name, tie in steps[:-1])
        return [Edit(start, start, bridges), self.edit.replace(test, steps[-1][1])]

    def _also(self, way: Sequence[Equality], source: Source) -> Mend:
        """Add equalities where the source's conditions are written, or would be."""
        edit, clause = self.edit, source.join
        if self.join.merges and self.join.conditions:
            if self.join.natural or any(a.name != b.name for a, b in way):
                raise UnreadableError("USING cannot say it")
            assert clause
            end = edit.span(clause)[1] - 1
            return [Edit(end, end, "".join(f", {self._name(a.name)}" for a, _ in way))]
        if self.join.conditions and source in self.block.sources.values():
            return [edit.after(self.join.conditions[-1], self._and(way))]
        written = edit.written(clause) if clause else None
        if (
            written
            and (on := written.args.get("on"))
            and edit.text(written).endswith(edit.text(on))
        ):
            return self._joined_to(on, way)
        if clause and not edit.text(clause).startswith(","):
            start, end = edit.span(clause)
            kind = edit.text(clause)
            plain = kind[len("CROSS") :].lstrip() if kind.upper().startswith("CROSS") else kind
            on = f" {edit.keywords('ON')} {self._condition(way)}"
            return [Edit(start, start + len(kind) - len(plain), ""), Edit(end, end, on)]
        query = edit.written(self.block.query)
        if where := query.args.get("where"):
            return self._joined_to(where.this, way)
        where = f" {edit.keywords('WHERE')} {self._condition(way)}"
        return [edit.after(query.args["joins"][-1], where)]

    def _joined_to(self, condition: exp.Expr, way: Sequence[Equality]) -> Mend:
        brackets = isinstance(condition, exp.Or)
        after = self.edit.after(condition, ")" * brackets + self._and(way))
        return [self.edit.before(condition, "("), after] if brackets else [after]

    def _on(self, condition: str) -> Edit:
        """In place of NATURAL or USING."""
        assert self.join.right.join
        start, end = self.edit.span(self.join.right.join)
        tokens = (t for t in self.context.statement.positions.tokens if start <= t.start < end)
        using = [token.start for token in tokens if token.token_type is TokenType.USING]
        if not using:
            raise UnreadableError("a NATURAL join has no condition to change")
        return Edit(using[-1], end, f"{self.edit.keywords('ON')} {condition}")

    def _and(self, way: Sequence[Equality]) -> str:
        return self.edit.keywords(" AND ") + self._condition(way)

    def _condition(self, way: Sequence[Equality]) -> str:
        """Each equality the same way round as the author's first, or else the joined side first."""
        first = next((c for c in self.join.conditions if isinstance(c, exp.EQ)), None)
        left_first = first is not None and sources_in(first.left, self.block) == [self.join.left]
        tests = (map(self._column, ends if left_first else ends[::-1]) for ends in way)
        return self.edit.keywords(" AND ").join(" = ".join(test) for test in tests)

    def _column(self, column: exp.Column, like: exp.Expr | None = None) -> str:
        """With its source's name, unless it replaces a bare name and needs none."""
        source = source_of(column)
        assert source
        stored = field_of(inline(column)[0])
        name = self._name(stored.spelling if stored and stored.name == column.name else column.name)
        if like is not None and not self.edit.written(like).args.get("table"):
            others = source.owner.sources.values() if isinstance(source.owner, Block) else ()
            if not any(column.name in names_of(s.relation) for s in others if s is not source):
                return name
        node = self.edit.written(source.node)
        alias = node.args.get("alias")
        return f"{self._identifier(alias.this if alias else node.this)}.{name}"

    def _name(self, name: str) -> str:
        dialect = self.context.catalog.dialect
        plain = name.isidentifier() and name.upper() not in dialect.tokenizer_class.KEYWORDS
        keeps = self.context.catalog.engine != "postgres" or name == name.lower()
        return self._identifier(exp.to_identifier(name, quoted=not (plain and keeps)))

    def _identifier(self, node: exp.Expr) -> str:
        return self.context.catalog.dialect.generate(node, comments=False)


def equalities(
    pairs: Sequence[tuple[Field, Field]], left: Source, right: Source
) -> Iterator[list[Equality]]:
    """The pairs as columns of the two sources, each way round that the sources have them."""
    for way in (pairs, [ends[::-1] for ends in pairs]):
        found = [(column_for(left, one), column_for(right, other)) for one, other in way]
        whole = [(one, other) for one, other in found if one and other]
        if len(whole) == len(found):
            yield whole


def _plausible(write: Callable[..., Mend], ways: Iterable[object], *more: object) -> list[Mend]:
    """If one of several ways cannot be written, the others would seem surer than they are."""
    try:
        mends = [write(way, *more) for way in ways]
    except UnreadableError:
        return []
    distinct = [mend for place, mend in enumerate(mends) if mend and mend not in mends[:place]]
    return distinct if len(distinct) <= MAX_MENDS else []
