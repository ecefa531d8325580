"""`ledger migrate-registry`: create or upgrade the registry's tables."""

import argparse

from pytest_ledger.cli.output import show
from pytest_ledger.cli.store_options import add_registry, registry_url


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger migrate-registry --database-url postgresql://me@localhost/data"
    add_registry(parser)


def run(args: argparse.Namespace) -> int:
    from pytest_ledger.store.registry import migrate

    show(migrate(registry_url(args), args.schema))
    return 0
