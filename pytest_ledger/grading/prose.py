"""The semantic model's own words, put beside the parts that fell short. Never a grade."""

from pytest_ledger.evidence.mentions import DIFFER, Mentions
from pytest_ledger.ledger import SHORTFALLS, Part

MAX_MENTIONS = 20


def wanting_prose(parts: list[Part]) -> list[Part]:
    return [part for part in parts if part.grade in SHORTFALLS and part.about]


def attach_prose(part: Part, mentions: Mentions) -> None:
    subjects = {name.lower() for name in part.about}
    found = [mention for mention in mentions.mentions if mention.about.lower() in subjects]
    found.sort(key=lambda mention: "." not in mention.about)  # the cap cuts the table's first
    if found:
        part.evidence["prose"] = [mention.as_json() for mention in found[:MAX_MENTIONS]]
    flags = [
        flag for flag in mentions.flags if flag.kind == DIFFER and flag.about.lower() in subjects
    ]
    if flags:
        part.evidence["prose_flags"] = [flag.as_json() for flag in flags]
        part.note += f" Two descriptions disagree about the values of {flags[0].about}."
