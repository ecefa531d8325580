"""`mentions.json`: the model's words about what a statement reads."""

from pytest_ledger.gathering.probes.inquiry import Json
from pytest_ledger.sql.mentions import Prose, quoted_values
from pytest_ledger.sql.relations import Reading, source_of
from pytest_ledger.sql.tables import Field, Table


def gather_mentions(reading: Reading, prose: Prose) -> Json:
    subjects: dict[str, Table | Field] = {}
    for block in reading.blocks:
        for node in block.nodes:
            source = source_of(node)
            if source and isinstance(table := source.relation, Table):
                subjects[table.stored.name.lower()] = table
                if column := table.fields.get(node.name) if node is not source.node else None:
                    subjects[f"{table.stored.name}.{column.spelling}".lower()] = column
    mentions: list[Json] = []
    flags: list[Json] = []
    for about, subject in sorted(subjects.items()):
        found = prose.about(subject)
        mentions += ({"about": about, "source": s, "where": w, "text": t} for s, w, t in found)
        named = [(w, v) for s, w, text in found if s != "example" and (v := quoted_values(text))]
        if isinstance(subject, Field) and len({tuple(values) for _, values in named}) > 1:
            sources, values = zip(*named, strict=True)
            flags.append(
                {
                    "about": about,
                    "kind": "values_named_differ",
                    "sources": sources,
                    "values": values,
                }
            )
    return {
        "mentions": mentions,
        "subjects": sorted(subjects),
        "flags": flags,
        "skipped": [],
        "dropped": 0,
        "unreadable": None,
    }
