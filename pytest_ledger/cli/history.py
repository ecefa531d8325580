"""`ledger history`: show when findings came and went, and how facts were revised."""

import argparse
from collections.abc import Iterator
from typing import Any

from pytest_ledger.cli.store_options import add_ids, add_registry, registry_url, show
from pytest_ledger.errors import LedgerError
from pytest_ledger.report.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger history --finding relationship:customers-orders"
    one = parser.add_mutually_exclusive_group()
    one.add_argument("--finding", metavar="KEY", help="only this finding")
    one.add_argument("--fact", metavar="ID", help="only this source_record_id, revised or not")
    add_ids(parser, "only builds filed under this name")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_registry(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_ledger.store.history import check_readable, fact_history, finding_history
    from pytest_ledger.store.registry import registry

    fact = args.fact and args.fact.removeprefix("fact:")
    with registry(registry_url(args), args.schema) as connection:
        check_readable(connection)
        among = connection, args.source_id, args.package_id
        findings = [] if fact else finding_history(*among, args.finding)
        facts = [] if args.finding else fact_history(*among, fact)
    if (wanted := fact or args.finding) and not (findings or facts):
        raise LedgerError(f"no build in the registry has {wanted}")
    if args.json:
        show({"findings": findings, "facts": facts})
    else:
        lines = [printable(line) for line in _lines(findings, facts)]
        print("\n".join(lines) or "The registry has no findings and no revised facts.")
    return 0


def _lines(findings: list[dict[str, Any]], facts: list[dict[str, Any]]) -> Iterator[str]:
    for finding in findings:
        yield "{finding}  ({source_id}/{package_id})".format_map(finding)
        for event in finding["events"]:
            yield "  {as_of}  {event:8}  {build_id}".format_map(event)
    for fact in facts:
        yield fact["fact"]
        for version in fact["versions"]:
            line = "  {as_of}  {value} {unit}  {file} ({sha256:.12}) {sheet}!{cell}  {build_id}"
            yield line.format_map(version)
