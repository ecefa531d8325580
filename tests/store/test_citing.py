"""Listing facts, and citing them from several builds and from the registry."""

import os
from pathlib import Path

import pytest

from pytest_ledger.settings import Settings
from tests import servers
from tests.sources.packages import CSV, SAMPLE, contents, read_jsonl, write_package
from tests.store.test_registry import FACT, export, load, select

TOTAL = "fernway.2025.total.revenue"
CHECK = ["check", "cited.sql", "--db", "data"]


@pytest.fixture
def cited(cli):
    """Writes statements that cite facts, and gives the values that the last check expected."""
    Path("data").mkdir()
    Path("data/sales.csv").write_text("amount\n10\n")

    def write(**answers):
        Path("cited.sql").write_text(
            "".join(
                f"-- expected: fact:{fact}\nSELECT {answer} AS n FROM sales;\n"
                for fact, answer in answers.items()
            )
        )

    return write


def expected():
    return [line["expected"] for line in read_jsonl(Path(".ledger/run/rows.jsonl"))]


def test_facts_are_listed_and_searched(cli):
    cli("build-suite", SAMPLE, "--out", "build")
    assert len(cli("facts", "build", "--json")["facts"]) == 5
    assert [
        line.split() for line in cli.text("facts", "build", "--search", "TOTAL usd").splitlines()
    ] == [
        ["id", "value", "unit", "period", "cell"],
        [TOTAL, "280000", "usd", "2025", "Revenue!B9"],
    ]
    assert cli.text("facts", "build", "--search", "q5") == ""
    assert "No fact matches" in cli.stderr
    assert "ledger build-suite" in cli.refuses("facts", SAMPLE)


def test_every_build_is_read_and_two_values_are_refused(cli, cited, build, tmp_path):
    cli("build-suite", SAMPLE, "--out", "sample")
    for name, data in (("same", CSV + b"West,1,1\n"), ("revised", CSV.replace(b"10", b"11"))):
        cli("build-suite", write_package(tmp_path / "other", data), "--out", name)
    cited(**{FACT: 10, TOTAL: 280000})
    cli.text(*CHECK, "--facts", "build", "--facts", "sample", "--facts", "same")
    assert expected() == [10, 280000]
    assert "10 usd in build and 11 usd in revised" in cli.refuses(
        *CHECK, "--facts", "build", "--facts", "sample", "--facts", "revised"
    )
    cited(**{FACT + "s": 10})
    message = cli.refuses(*CHECK, "--facts", "build", "--facts", "sample")
    assert f"not in build or sample; did you mean '{FACT}'" in message


def test_the_registry_gives_each_facts_current_value(cli, cited, registry, package):
    for date, value in (("2025-02-01", b"11"), ("2025-03-01", b"12.5"), ("2025-01-01", b"10")):
        export(cli, write_package(package, CSV.replace(b"10", value)))
        load(cli, "--as-of", date)
        if value == b"12.5":
            current = cli("facts", "build", "--json")
    assert select(registry, "SELECT source_record_id, value FROM current_facts") == [(FACT, 12.5)]
    assert cli("facts", "registry", "--json") == current
    cited(**{FACT: 12.5})
    cli.text(*CHECK, "--facts", "registry")
    assert expected() == [12.5]
    assert "12.5 usd in the registry's shop/sales and 10 usd in build" in cli.refuses(
        *CHECK, "--facts", "registry", "--facts", "build"
    )


def test_the_registrys_password_reaches_no_output(
    cli, cited, registry, package, tmp_path, pytester
):
    os.chdir(tmp_path)
    export(cli, package)
    load(cli)
    url = os.environ["LEDGER_REGISTRY_URL"]
    cited(**{FACT: 10})
    arguments = ["--ledger-sql=cited.sql", "--ledger-db=data", "--ledger-facts", url]
    result = pytester.runpytest(*arguments, "--ledger-facts=build", "--ledger-html=page.html")
    assert result.ret == 0
    printed = [
        result.stdout.str(),
        cli.text(*CHECK, "--facts", url),
        repr(Settings("db", facts=url)),
    ]
    cited(unknown=10)
    for wrong in (url, f"{url}x", url.replace("//", "/"), url.replace("postgresql", "mysql")):
        printed += [cli.refuses(*CHECK, "--facts", wrong)]
    printed += [cli.refuses("facts", f"host=localhost password={servers.PASSWORD}")]
    assert servers.PASSWORD not in str(printed) + str(contents(tmp_path))


def test_pyproject_names_builds_and_the_registry(cli, cited, registry, package, monkeypatch):
    export(cli, package)
    load(cli)
    cli("build-suite", SAMPLE, "--out", "sample")
    cited(**{FACT: 10, TOTAL: 280000})
    Path("pyproject.toml").write_text(
        '[tool.ledger]\npaths = "cited.sql"\ndb = "data"\nfacts = ["registry", "sample"]\n'
    )
    monkeypatch.chdir("data")
    cli.text("check")
    assert expected() == [10, 280000]


@pytest.mark.parametrize("source", ["build", "registry"])
def test_a_figure_published_in_thousands_is_good_to_half_a_thousand(
    source, cli, cited, registry, package
):
    export(cli, write_package(package, measure={"value_scale": 1000}))
    load(cli)
    cited(**{FACT: 10_499})
    cli.text(*CHECK, "--facts", source)
    cited(**{FACT: 10_501})
    printed = cli.text(*CHECK, "--facts", source, code=1)
    assert "returns 10,501, but 10,000 ± 500 was expected" in printed
