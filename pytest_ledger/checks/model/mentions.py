"""`mentions.json`: what the model's prose says about the tables and columns a statement reads."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from pytest_ledger.evidence import mentions as saved
from pytest_ledger.semantic.model import Model
from pytest_ledger.sql.relations import BoundQuery, source_of
from pytest_ledger.sql.tables import Field, Table

MAX_PER_SUBJECT = 20
MAX_CHARACTERS = 300

Mention = tuple[str, str, str]  # source, where, text


class Prose:
    def __init__(self, model: Model) -> None:
        self.model = model

    def about(self, subject: Table | Field) -> list[Mention]:
        found = self._of_table(subject) if isinstance(subject, Table) else self._of_field(subject)
        kept = [(source, where, text[:MAX_CHARACTERS]) for source, where, text in found if text]
        return kept[:MAX_PER_SUBJECT]

    def _of_table(self, table: Table) -> Iterator[Mention]:
        yield "table.description", table.name, table.declared.description or ""
        yield from (m for m in self._naming(table.stored.name) if m[0] == "glossary")

    def _of_field(self, field: Field) -> Iterator[Mention]:
        if field.declared:
            yield "column.description", str(field), field.declared.description or ""
            yield from (("column.caveat", str(field), text) for text in field.declared.caveats)
        of_table = set(self._naming(field.table.stored.name))
        yield from (mention for mention in self._naming(field.name) if mention in of_table)

    def _naming(self, name: str) -> list[Mention]:
        return self._by_word.get(name.lower(), [])

    @cached_property
    def _by_word(self) -> dict[str, list[Mention]]:
        """The model's free-basis prose, under each word of it and of the SQL it is about."""
        model = self.model
        passages: list[tuple[Mention, str]] = []
        for name, metric in model.metrics.items():
            passages.append((("metric.description", name, metric.description or ""), metric.sql))
        for term, text in model.glossary.items():
            passages.append((("glossary", term, f"{term}: {text}"), text))
        for each in model.examples:
            passages.append((("example", each.question, f"{each.question} | {each.sql}"), each.sql))
        index = defaultdict(list)
        for mention, searched in passages:
            for word in set(re.findall(r"\w+", searched.lower())):
                index[word].append(mention)
        return dict(index)


def _quoted_values(text: str) -> list[str]:
    return sorted(set(re.findall(r"(?<!\w)'([^']+)'(?!\w)", text)))


def find_mentions(statement: BoundQuery, prose: Prose) -> saved.Mentions:
    subjects: dict[str, Table | Field] = {}
    for block in statement.blocks:
        for node in block.nodes:
            source = source_of(node)
            if source and isinstance(table := source.relation, Table):
                subjects[table.stored.name.lower()] = table
                if column := table.fields.get(node.name) if node is not source.node else None:
                    subjects[f"{table.stored.name}.{column.spelling}".lower()] = column
    mentions, flags = [], []
    for about, subject in sorted(subjects.items()):
        found = prose.about(subject)
        mentions += [saved.Mention(about=about, source=s, where=w, text=t) for s, w, t in found]
        named = [(w, v) for s, w, text in found if s != "example" and (v := _quoted_values(text))]
        if isinstance(subject, Field) and len({tuple(values) for _, values in named}) > 1:
            sources, values = [where for where, _ in named], [values for _, values in named]
            flags.append(saved.Flag(about=about, kind=saved.DIFFER, sources=sources, values=values))
    return saved.Mentions(mentions=mentions, flags=flags, subjects=sorted(subjects))
