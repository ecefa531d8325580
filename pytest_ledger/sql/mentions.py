"""What the model's prose says about a table or a column."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from pytest_ledger.semantic.model import Model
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
        """The model's free-standing prose, under each word of it and of the SQL it is about."""
        model = self.model
        passages = [
            *(
                (("metric.description", n, m.description or ""), m.sql)
                for n, m in model.metrics.items()
            ),
            *(
                (("glossary", term, f"{term}: {text}"), text)
                for term, text in model.glossary.items()
            ),
            *((("example", e.question, f"{e.question} | {e.sql}"), e.sql) for e in model.examples),
        ]
        index = defaultdict(list)
        for mention, searched in passages:
            for word in set(re.findall(r"\w+", searched.lower())):
                index[word].append(mention)
        return dict(index)


def quoted_values(text: str) -> list[str]:
    return sorted(set(re.findall(r"(?<!\w)'([^']+)'(?!\w)", text)))
