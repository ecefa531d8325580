"""The many side of a join: some of a SELECT's sources, and the edits that move them elsewhere."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from pytest_ledger.sql.clause_edits import and_also
from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.joins import Groups
from pytest_ledger.sql.keys import Prover, is_using_column
from pytest_ledger.sql.relations import Block, Source, UnreadableError, source_of
from pytest_ledger.sql.syntax import is_among, is_typed, unwrap
from pytest_ledger.text import Edit


@dataclass(eq=False)
class Term:
    """One of the conditions that AND joins in ON or WHERE."""

    node: exp.Expr
    join: exp.Join | None  # None in WHERE
    reads: list[Source]

    def is_on(self, joins: Iterable[exp.Join | None]) -> bool:
        return is_among(self.join, joins)


def terms_of(block: Block) -> list[Term]:
    clauses = [(s.join.args.get("on"), s.join) for s in block.sources.values() if s.join]
    where = block.query.args.get("where")
    return [
        Term(node, join, list(dict.fromkeys(s for _, s in columns_in(node, block))))
        for clause, join in (*clauses, (where and where.this, None))
        for node in _split(clause, merged=bool(join and join.meta_get("merges")))
    ]


def _split(node: exp.Expr | None, merged: bool) -> list[exp.Expr]:
    node = unwrap(node) if node and merged else node
    if isinstance(node, exp.And):
        return [*_split(node.left, merged), *_split(node.right, merged)]
    return [node] if node else []


def columns_in(node: exp.Expr, block: Block) -> Iterator[tuple[exp.Column, Source]]:
    """The block's columns in the node. The column that USING merges is its first source's."""
    for column in node.find_all(exp.Column, bfs=False):
        source = source_of(column)
        merged = column.arg_key != "this" and column.parent and is_using_column(column.parent)
        if source and source.owner is block and not (merged and not is_typed(column)):
            yield column, source


def branches_from(
    anchor: Source, groups: Sequence[exp.Expr], prover: Prover, edit: Editor
) -> list[Branch]:
    """The sets of linked sources that can have several rows for one row of `anchor` in a group."""
    block = anchor.owner
    if not isinstance(block, Block):
        return []
    single = prover.fix(block, anchor, groups).rows
    many = [source for source in block.joined if source not in single]
    linked, terms = Groups(), terms_of(block)
    for reads in (*(term.reads for term in terms), *([s, *s.needs] for s in many)):
        if own := [source for source in reads if source in many]:
            linked.link(*own)
    roots = dict.fromkeys(map(linked.root, many))
    return [Branch(block, [s for s in many if linked.root(s) is r], terms, edit) for r in roots]


@dataclass(eq=False)
class Branch:
    """Its methods raise UnreadableError for a shape that they cannot rewrite."""

    block: Block
    sources: list[Source]
    terms: list[Term]  # all the block's
    edit: Editor

    @property
    def optional(self) -> bool:
        return self.sources[0].optional

    @cached_property
    def touching(self) -> list[Term]:
        """The conditions that read it, or stand on its joins."""
        joins, sources = [source.join for source in self.sources], set(self.sources)
        return [term for term in self.terms if term.is_on(joins) or sources & set(term.reads)]

    @cached_property
    def own(self) -> list[Term]:
        """The conditions that pick its rows whatever they are joined to."""
        joins = [source.join for source in self.sources]
        return [
            term
            for term in self.touching
            if term.reads
            and set(term.reads) <= set(self.sources)
            and (term.is_on(joins) or not (self.optional or (term.join and term.join.side)))
        ]

    @property
    def ties(self) -> list[Term]:
        return [term for term in self.touching if term not in self.own]

    @cached_property
    def uses(self) -> list[exp.Column]:
        """Where the block reads it, other than in its conditions."""
        inside = [*(term.node for term in self.touching), *(each.node for each in self.sources)]
        skipped = {id(node) for each in inside for node in each.dfs()}
        found = columns_in(self.block.query, self.block)
        return [c for c, source in found if source in self.sources and id(c) not in skipped]

    def columns(self, nodes: Sequence[exp.Expr]) -> list[exp.Column]:
        return [
            c for n in nodes for c, source in columns_in(n, self.block) if source in self.sources
        ]

    def exists(self) -> str:
        select = self.edit.keywords("EXISTS (SELECT 1 FROM ") + self.edit.text(self.sources[0].node)
        return f"{select}{self._after_first(self.touching)})"

    def _after_first(self, terms: Sequence[Term]) -> str:
        """What follows the first source in a SELECT of its own. Its joins stay as they are."""
        self._refuse_odd_joins()
        others = self.sources[1:]
        joins = [source.join for source in others if source.join]
        if any(term.is_on(join for join in joins if join.side) for term in self.ties):
            raise UnreadableError("an outer join in it reads the other side")
        keyword, sql = self.edit.keywords, ""
        for source, join in zip(others, joins, strict=True):
            on = [term for term in terms if term.join is join]
            word = "LEFT JOIN" if join.side else "JOIN" if on else "CROSS JOIN"
            sql += f" {keyword(word)} {self.edit.text(source.node)}{self._clause('ON', on)}"
        where = [term for term in terms if not term.is_on(joins)]
        return sql + self._clause("WHERE", where)

    def wrapped(self, outputs: str, head: Source, ending: str = "") -> list[Edit]:
        """Put a SELECT around it and its own conditions, and call that what `head` is called."""
        first, *others = self.sources
        joins = [source.join for source in others]
        if any(term.is_on(joins) for term in self.ties):
            raise UnreadableError("it is joined to the other side in two places")
        lateral = self.edit.keywords("LATERAL ") if first.needs else ""
        alias = self.edit.keywords("AS ") * self._says_as() + self.edit.alias(head)
        select, from_ = self.edit.keywords("SELECT"), self.edit.keywords("FROM")
        edits = [
            self.edit.before(first.node, f"{lateral}({select} {outputs} {from_} "),
            self.edit.after(first.node, f"{self._after_first(self.own)}{ending}) {alias}"),
        ]
        edits += (self.edit.cut(*self.edit.span(join)) for join in joins if join)
        return edits + self._without([term for term in self.own if not term.is_on(joins)])

    def removed(self, condition: str | None) -> list[Edit]:
        """It leaves FROM with all its conditions, and WHERE gains this one."""
        self._refuse_odd_joins()
        kept = [source for source in self.block.sources.values() if source not in self.sources]
        gone = [source.join for source in self.sources if source.join]
        edits, leaving = [], list(self.touching)
        if any(t.join and t.join.side and not t.is_on(gone) for t in leaving):
            raise UnreadableError("an outer join reads it")
        if self.sources[0].join is None:  # the first source that stays moves up behind FROM
            if not (join := kept[0].join) or join.side:
                raise UnreadableError("an outer join reads it")
            staying = [term for term in self.terms if term.join is join and term not in leaving]
            texts = [*map(self._text, staying), *filter(None, [condition])]
            condition = self.edit.keywords(" AND ").join(texts) or None
            edits.append(self.edit.replace(self.sources[0].node, self.edit.text(kept[0].node)))
            gone.append(join)
        edits += (self.edit.cut(*self.edit.span(join)) for join in gone)
        leaving = [term for term in leaving if not term.is_on(gone)]
        return edits + self._without(leaving, condition)

    def _without(self, leaving: Sequence[Term], added: str | None = None) -> list[Edit]:
        """Take conditions out of their clauses, and put one into WHERE."""
        edit, edits = self.edit, []
        in_where = [term for term in self.terms if term.join is None]
        if added and (taken := next((term for term in in_where if term in leaving), None)):
            edits.append(edit.replace(taken.node, added))
            leaving = [term for term in leaving if term is not taken]
        elif added and in_where:
            edits += and_also(edit, in_where[-1].node, [added])
        elif added:
            *_, source = self.block.sources.values()
            end = source.join or source.node
            edits.append(edit.after(end, f"{edit.gap_before(end)}{edit.keywords('WHERE')} {added}"))
        for join in {id(term.join): term.join for term in leaving}.values():
            clause = [term for term in self.terms if term.join is join]
            if join and (join.meta_get("merges") or all(term in leaving for term in clause)):
                raise UnreadableError("a join would be left with no condition")
            gone = [term.node for term in clause if term in leaving]
            edits += edit.without([term.node for term in clause], gone)
        return edits

    def _clause(self, word: str, terms: Sequence[Term]) -> str:
        texts = self.edit.keywords(" AND ").join(map(self._text, terms))
        return f" {self.edit.keywords(word)} {texts}" if terms else ""

    def _text(self, term: Term) -> str:
        if term.join and term.join.meta_get("merges"):
            ends = columns_in(term.node, self.block)
            return " = ".join(self.edit.column(s, s.inner_name(c.name)) for c, s in ends)
        text = self.edit.text(term.node)
        return f"({text})" if isinstance(term.node, exp.Or) else text

    def _says_as(self) -> bool:
        texts = (self.edit.text(source.node) for source in self.block.sources.values())
        return any("as" in text.lower().split()[-2:] for text in texts)

    def _refuse_odd_joins(self) -> None:
        query = self.block.query
        for source in self.block.sources.values():
            nested = source.node.parent is not None and source.node.parent.parent is not query
            if nested or (source.join and source.join.side in ("RIGHT", "FULL")):
                raise UnreadableError("its joins cannot be taken apart")
        if any(s.brings_one_row or (self.optional and not s.optional) for s in self.sources):
            raise UnreadableError("its joins cannot be taken apart")
