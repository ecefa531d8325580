"""`ledger history`: show when findings and defects came and went, and how facts were revised."""

import argparse
from collections.abc import Iterator
from typing import Any

from pytest_ledger.cli.output import show
from pytest_ledger.cli.store_options import add_ids, add_registry, registry_url
from pytest_ledger.errors import LedgerError
from pytest_ledger.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger history --finding relationship:customers-orders"
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--finding", metavar="KEY", help="only this finding")
    one.add_argument("--defect", metavar="NAME", help="only the defects of this statement or part")
    one.add_argument("--fact", metavar="ID", help="only this source_record_id, revised or not")
    add_ids(parser, "only builds filed under this name")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_registry(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_ledger.store.history import defect_history, fact_history, finding_history
    from pytest_ledger.store.registry import check_readable, registry

    fact = args.fact and args.fact.removeprefix("fact:")
    wanted = fact or args.finding or args.defect
    with registry(registry_url(args), args.schema) as connection:
        check_readable(connection, "run_findings")
        filed = {"source_id": args.source_id, "package_id": args.package_id}
        history = {
            kind: read(connection, filed, one) if one or not wanted else []
            for kind, read, one in (
                ("findings", finding_history, args.finding),
                ("defects", defect_history, args.defect),
                ("facts", fact_history, fact),
            )
        }
    if wanted and not any(history.values()):
        raise LedgerError(f"no build in the registry has {wanted}")
    if args.json:
        show(history)
    else:
        lines = "\n".join(map(printable, _lines(history)))
        print(lines or "The registry has no findings, no defects and no revised facts.")
    return 0


def _lines(history: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    for kind, title in (("findings", "{finding}"), ("defects", "defect in {name}: {part}")):
        for each in history[kind]:
            yield (title + "  ({source_id}/{package_id})").format_map(each)
            for event in each["events"]:
                yield "  {as_of}  {event:8}  {build_id}".format_map(event)
    for fact in history["facts"]:
        yield fact["fact"]
        for version in fact["versions"]:
            line = "  {as_of}  {value} {unit}  {file} ({sha256:.12}) {sheet}!{cell}  {build_id}"
            yield line.format_map(version)
