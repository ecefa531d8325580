from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from sqlalchemy import make_url

from pytest_ledger.cli import main
from pytest_ledger.errors import LedgerError
from pytest_ledger.semantic.dbt.profiles import connection_of
from pytest_ledger.semantic.dbt.project import Project
from tests.semantic.test_dbt import LIBRARY

SECRET = "s3c:r/e@t #?%41"
SIGN_IN = {"user": "ann", "password": "{{ env_var('DBT_ENV_SECRET_WORD') }}"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DBT_ENV_SECRET_WORD", SECRET)
    Path("dbt_project.yml").write_text("name: library\nprofile: shop")


def profile(folder=".", **outputs):
    Path(folder).mkdir(parents=True, exist_ok=True)
    content = {"shop": {"target": "{{ env_var('STAGE', 'dev') }}", "outputs": outputs}}
    Path(folder, "profiles.yml").write_text(yaml.safe_dump(content))


def connection(target=None, profiles_dir=None):
    return connection_of(Project(Path()), target, profiles_dir)


@pytest.mark.parametrize(
    ("output", "url"),
    [
        (
            "{type: postgres, host: h, port: \"{{ '5433' | as_number }}\", dbname: d, role: r}",
            "postgresql://ann:***@h:5433/d?options=-c+role%3Dr",
        ),
        ("{type: redshift, host: h, dbname: d}", "redshift+redshift_connector://ann:***@h/d"),
        ("{type: mariadb, server: h, schema: d}", "mysql://ann:***@h/d"),
        (
            "{type: snowflake, account: a-b, database: d, schema: s, warehouse: w}",
            "snowflake://ann:***@a-b/d/s?warehouse=w",
        ),
        ("{type: trino, method: ldap, host: h, database: d, schema: s}", "trino://ann:***@h/d/s"),
        (
            "{type: clickhouse, host: h, schema: s, secure: true}",
            "clickhousedb://ann:***@h/s?secure=true",
        ),
        (
            "{type: sqlserver, server: h, database: d, driver: x, encrypt: false}",
            "mssql+pyodbc://ann:***@h/d?Encrypt=no&driver=x",
        ),
    ],
)
def test_a_target_becomes_a_url(output, url):
    profile(dev=yaml.safe_load(output) | SIGN_IN)
    found = make_url(connection().db)
    assert (str(found), found.password) == (url, SECRET)


@pytest.mark.parametrize(
    ("output", "db"),
    [
        ("{type: duckdb, path: a.duckdb}", "a.duckdb"),
        ("{type: sqlite, schemas_and_paths: {main: a.db}}", "a.db"),
        (
            "{type: bigquery, method: service-account, project: p, dataset: d, keyfile: k.json}",
            "bigquery://p/d?credentials_path=k.json",
        ),
        (
            "{type: databricks, host: h, http_path: /p, token: t}",
            "databricks://token:t@h?http_path=%2Fp",
        ),
        (
            "{type: spark, method: session, server_side_parameters: {spark.remote: 'sc://h'}}",
            "sc://h",
        ),
        (
            "{type: athena, region_name: r, schema: s}",
            "awsathena+rest://athena.r.amazonaws.com:443/s",
        ),
    ],
)
def test_a_target_with_no_password(output, db):
    profile(dev=yaml.safe_load(output))
    assert connection().db == db


def test_the_target_and_the_file_are_chosen_as_dbt_chooses(monkeypatch):
    def outputs(place):
        return {n: {"type": "duckdb", "path": f"{place}-{n}"} for n in ("dev", "ci", "prod")}

    profile("home/.dbt", **outputs("home"))
    assert connection().db == "home-dev"
    profile(**outputs("here"))
    monkeypatch.setenv("STAGE", "ci")
    assert connection().db == "here-ci"
    profile("other", **outputs("other"))
    assert connection("prod", "other").db == "other-prod"
    monkeypatch.setenv("DBT_PROFILES_DIR", "other")
    monkeypatch.setenv("DBT_TARGET", "dev")
    assert connection().db == "other-dev"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shop: {outputs: {default: {password: [s3c", "profiles.yml:2: this is not YAML"),
        ("shops: {outputs: {}}", "did you mean 'shops'"),
        ("shop: {outputs: {ci: {}}}", "no target 'default'; it has ci"),
        ("shop: {outputs: {default: {type: oracle}}}", "the type oracle, which has no engine"),
        ("shop: {outputs: {default: {type: postgres}}}", "no `host`"),
        ("shop: {outputs: {default: {type: duckdb, path: 'md:a?token=s3c'}}}", "no file on this"),
        ("shop: {outputs: {default: {type: \"{{ env_var('KIND') }}\"}}}", "variable KIND"),
        ("shop: {outputs: {default: {type: '{{ s3c }}'}}}", "the Jinja in `type`"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_quoted(text, message):
    Path("profiles.yml").write_text(text + "\n")
    with pytest.raises(LedgerError, match=message) as error:
        connection()
    assert "s3c" not in str(error.value)
    assert error.value.__context__ is None or error.value.__suppress_context__


def test_a_real_server_is_reached_and_its_password_goes_nowhere(postgres_url, capsys):
    url = urlsplit(postgres_url)
    place = {"type": "postgres", "host": url.hostname, "port": url.port, "dbname": url.path[1:]}
    right = place | {"user": url.username, "password": url.password}
    profile(dev=right, wrong=place | SIGN_IN)
    Path("one.sql").write_text("SELECT 1 AS one")
    arguments = ["check", "one.sql", "--model", str(LIBRARY)]

    assert main(arguments) == 0
    assert main([*arguments, "--target", "wrong"]) == 2

    written = [file.read_text() for file in Path(".ledger").rglob("*") if file.is_file()]
    everything = "".join([*capsys.readouterr(), *written])
    assert "Cannot open postgresql://127.0.0.1" in everything
    assert "s3c" not in everything


def test_an_installed_package_belongs_to_the_project_around_it():
    Path("dbt_packages/tax/models").mkdir(parents=True)
    Path("dbt_packages/tax/dbt_project.yml").write_text("name: tax")
    project = Project.around(Path("dbt_packages/tax/models"))
    assert project.folder == Path()
    assert project.holds_jinja(Path("dbt_packages/tax/models"))
