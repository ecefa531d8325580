"""`ledger model`: create, import or mend a semantic model.

Each action is a function that declares its arguments, and one that runs it.
"""

import argparse
import os
from contextlib import nullcontext
from pathlib import Path

from pytest_ledger.cli.check_options import add_options, add_run_dir, fill_in
from pytest_ledger.cli.output import tell, write_out
from pytest_ledger.errors import LedgerError
from pytest_ledger.files import locked, replace_file
from pytest_ledger.models.observing import observe
from pytest_ledger.models.reading import first_model, protect_personal, read_model
from pytest_ledger.semantic.dbt.project import PROJECT_FILE
from pytest_ledger.semantic.writing import model_yaml
from pytest_ledger.warehouse import open_warehouse

_DB = "a DuckDB or SQLite file, a folder of CSV or Parquet files, or a SQLAlchemy URL"
_HEADING = (
    '# What is marked "observed" held in the data when this was written. Keep what must hold.\n'
)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for name, summary, declare in (
        ("init", "write a first model from a warehouse", _declare_init),
        ("import", "print a dbt or agami model in our format", _declare_import),
        ("suggest", "print the changes that a run's findings call for", _declare_suggest),
    ):
        declare(actions.add_parser(name, help=summary, description=summary))


def run(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _declare_init(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger model init --db shop.duckdb --out model.yaml"
    parser.add_argument("--db", required=True, help=_DB)
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="a new file to write (default: standard output)"
    )
    parser.set_defaults(action=_init)


def _init(args: argparse.Namespace) -> None:
    if args.out:
        _require_new(args.out)  # before the scans, which people pay for
    with open_warehouse(args.db) as warehouse:
        model, notices = first_model(warehouse)
        seen = observe(model, warehouse)
        sent = warehouse.sent
    text = model_yaml(model, dict.fromkeys(seen.places, "observed"))
    text = _HEADING + text if seen.places else text
    tell(*notices, *seen.notices)
    if not args.out:
        write_out(text.encode())
        return
    with locked(args.out.parent):
        _require_new(args.out)
        replace_file(args.out, text.encode())
    tell(f"wrote {args.out} (tables: {len(model.tables)}, queries sent: {sent})")


def _require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise LedgerError(f"{path} already exists; move it away, or give --out another name")
    if not path.parent.is_dir():
        raise LedgerError(f"there is no folder {path.parent}")


def _declare_import(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger model import target/ > model.yaml"
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="a dbt target/ or manifest.json, or an agami tree"
    )
    parser.add_argument("--db", help=f"where to find dbt's columns when it has no catalog: {_DB}")
    parser.set_defaults(action=_import)


def _import(args: argparse.Namespace) -> None:
    with open_warehouse(args.db) if args.db else nullcontext() as warehouse:
        model, notices = read_model(args.path, warehouse)
    tell(*notices, *protect_personal(model))
    write_out(model_yaml(model).encode())


def _declare_suggest(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example: ledger model suggest --run-dir .ledger/run --model model.yaml --write"
    add_run_dir(parser, "the run whose findings to use")
    parser.add_argument(
        "--model",
        type=Path,
        metavar="PATH",
        help="the model file to mend, or a dbt project (default: the one here)",
    )
    add_options(parser, ["db", "target", "profiles-dir"])  # for the columns of a dbt project
    parser.add_argument("--write", action="store_true", help="also apply the printed changes")
    parser.set_defaults(action=_suggest)


def _suggest(args: argparse.Namespace) -> None:
    from pytest_ledger.cli.model_suggest import suggest_changes

    fill_in(args)
    if not args.model and not os.path.isfile(PROJECT_FILE):
        raise LedgerError("Name the model file to mend with --model.")
    args.model = Path(args.model or ".")
    suggest_changes(args)
