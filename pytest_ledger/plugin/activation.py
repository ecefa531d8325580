"""Turning a pytest session into a ledger run."""

import pytest

from pytest_ledger.baseline import baseline_from
from pytest_ledger.errors import LedgerError
from pytest_ledger.ledger import Grade
from pytest_ledger.options import DEFAULT_RUN_DIR
from pytest_ledger.plugin.arguments import absolute, pasted_id
from pytest_ledger.plugin.collection import Collection
from pytest_ledger.plugin.given import given_options
from pytest_ledger.plugin.outcomes import Outcomes
from pytest_ledger.plugin.reporting import Reporting
from pytest_ledger.plugin.run_writer import RunWriter
from pytest_ledger.plugin.runs import Runs


def activate(config: pytest.Config) -> None:
    given = given_options(config)
    updates = given["update-baseline"] and not config.option.collectonly
    baseline = baseline_from(given["baseline"], updates and not hasattr(config, "workerinput"))
    fail_on = Grade(given["fail-on"] or Grade.QUERY_DEFECT)
    config.option.ledger_with_claims = bool(given["with-claims"])
    if config.option.ledger and not config.option.ledger_sql:
        if not given["paths"]:
            raise LedgerError("--ledger needs `paths` under [tool.ledger] in pyproject.toml.")
        config.option.ledger_sql = given["paths"]
    for name in ("run-dir", "sql"):
        if "" in config.getoption(f"--ledger-{name}"):  # as from a variable that is not set
            raise LedgerError(f"--ledger-{name} is empty.")
    runs = Runs(config)
    usual = [given["run-dir"] or DEFAULT_RUN_DIR] if config.option.ledger_sql else []
    directories = config.option.ledger_run_dir or usual
    named = [runs.add(absolute(config, directory)) for directory in directories]
    if config.option.ledger_sql and len(set(named)) > 1:
        raise LedgerError("--ledger-sql writes one run: name only one run directory.")
    tests = []
    for argument in config.args if config.args_source is config.ArgsSource.ARGS else ():
        if pasted := pasted_id(config, argument):
            directory, row, part = pasted
            runs.add(directory).pasted.append((row, part))
        elif config.option.ledger_sql and argument.lower().endswith(".sql"):
            config.option.ledger_sql.append(argument)  # the rest of `--ledger-sql queries/*.sql`
        else:
            tests.append(argument)
    config.args, config.args_source = tests, config.ArgsSource.ARGS
    if updates and len(list(runs)) > 1:
        raise LedgerError("--ledger-update-baseline reads one run: name only one.")
    for run in runs:
        run.baseline = baseline

    for grade in Grade:
        config.addinivalue_line("markers", f"{grade}: a part of a statement, graded {grade}")
    plugins: list[object] = [runs, Collection(runs), Outcomes(fail_on)]
    if not runs.in_worker:
        writer = RunWriter(runs, fail_on)
        plugins += [writer, Reporting(runs, writer, annotate=given["format"] == "github")]
        if config.option.ledger_sql:
            from pytest_ledger.plugin.checking import Checking

            plugins.append(checking := Checking(config, named[0]))
            runs.before_grading = checking.gather
        if config.option.ledger_html:
            from pytest_ledger.plugin.page import Page

            plugins.append(Page(config, runs, writer))
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"ledger-{type(plugin).__name__.lower()}")
