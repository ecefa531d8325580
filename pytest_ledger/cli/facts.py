"""`ledger facts`: list the facts of a build or of the registry."""

import argparse
import sys
from dataclasses import asdict

from pytest_ledger.cli.output import show, show_table
from pytest_ledger.cli.store_options import add_schema
from pytest_ledger.store.facts import read_facts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger facts builds/revenue --search 'q4 revenue'"
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a build's folder, a registry's URL, or `registry` for $LEDGER_REGISTRY_URL",
    )
    parser.add_argument(
        "--search", default="", metavar="TEXT", help="only facts that mention each of these words"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_schema(parser)


def run(args: argparse.Namespace) -> int:
    words = args.search.casefold().removeprefix("fact:").split()
    facts = []
    for _, fact in read_facts(args.source, args.schema):
        text = " ".join(str(value) for name, value in vars(fact).items() if name != "sha256")
        if all(word in text.casefold() for word in words):
            facts.append(fact)
    if args.json:
        show({"facts": [asdict(fact) for fact in facts]})
    elif facts:
        rows = [
            (each.source_record_id, each.value, each.unit, each.period, f"{each.sheet}!{each.cell}")
            for each in facts
        ]
        show_table([("id", "value", "unit", "period", "cell"), *rows])
    else:
        print("No fact matches." if words else "There are no facts.", file=sys.stderr)
    return 0
