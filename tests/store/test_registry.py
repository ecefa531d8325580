"""The mirror and the registry, on a real PostgreSQL."""

import json
import os
import sqlite3
from contextlib import closing

import duckdb
import pytest

from pytest_ledger.store.database import TABLES
from tests import servers
from tests.grading import rows
from tests.sources.packages import CSV, contents, read_jsonl, write_package

FILTER = "filter:orders:deleted_at is null"
JOIN = "relationship:items-orders"
FACT = "shop.2025.north.sales"


def export(cli, source, *flags, code=0):
    build_id = cli("build-suite", source, "--out", "build", "--replace", *flags, code=code)[
        "build_id"
    ]
    cli("export-db-tables", "--db", "build/ledger.db", "--out", "mirror", "--replace")
    return build_id


def load(cli, *flags):
    return cli("load-supabase-mirror", "--dir", "mirror", *flags)


def select(registry, sql):
    return registry.execute(sql).fetchall()


def everything(registry):
    tables = (*TABLES, "source_row_values", "current_facts", "build_loads")
    return [
        row
        for table in tables
        for row in sorted(select(registry, f"SELECT t::text FROM {table} t"))
    ]


def test_the_whole_flow(cli, registry, store, tmp_path):
    """A publisher's file and a graded run, through both archives and the registry, and back."""
    (tmp_path / "data.csv").write_bytes(CSV)
    package = write_package(tmp_path / "package")
    (package / "manifest.yaml").unlink()
    (package / "data.csv").unlink()
    names = ["--source-id", "shop", "--package-id", "sales", "--year", 2025]
    cli("fetch-artifact", "--url", "data.csv", "--out-dir", package, *names)
    assert cli("validate-package", package)["valid"]
    for source in (package, rows.write_run(tmp_path / "run", rows.GAP)):
        cli("publish-raw", "--root", source)
        build_id = export(cli, source)
        cli("publish-derived", "--dir", "build", "--build-artifacts-out", "pointers.jsonl")
        assert load(cli, "--build-artifacts", "pointers.jsonl")["status"] == "loaded"
        cli("restore", build_id, "--out", f"{source.name}-back")
        assert contents(tmp_path / f"{source.name}-back/build") == contents(tmp_path / "build")

    [(value, address, uri)] = select(
        registry,
        "SELECT f.value, address, raw_uri FROM aggregate_facts f"
        " JOIN source_artifacts USING (build_id, artifact_sha256)"
        " JOIN fact_source_cells USING (build_id, fact_key)"
        " JOIN source_cells USING (build_id, source_cell_key)",
    )
    assert (value, address) == (10, "B2")
    assert f"{store}/ledger-raw/raw/shop/sales/2025/" in uri
    assert select(registry, "SELECT count(*), count(raw_uri) FROM evidence_files") == [(8, 8)]
    assert len(select(registry, "SELECT uri FROM build_artifacts WHERE name = 'ledger.db'")) == 2
    assert FILTER in cli.text("history")


def test_the_migration_can_be_repeated_and_locks_every_table(cli, registry):
    assert cli("migrate-registry")["applied"] == []
    secured = "SELECT DISTINCT rowsecurity FROM pg_tables WHERE schemaname = 'ledger'"
    assert select(registry, secured) == [(True,)]


def test_the_registry_has_every_column_of_the_build(registry, build):
    with closing(sqlite3.connect(build / "ledger.db")) as database:
        for table in TABLES:
            ours = {column[0] for column in database.execute(f"SELECT * FROM {table}").description}
            theirs = {
                column.name for column in registry.execute(f"SELECT * FROM {table}").description
            }
            assert ours <= theirs


def test_a_schemas_name_stays_a_name(cli, empty_database, package):
    schema = ["--schema", 'My "%s"; --']
    export(cli, package)
    assert "migrate-registry" in cli.refuses("load-supabase-mirror", "--dir", "mirror", *schema)
    cli("migrate-registry", *schema)
    assert load(cli, *schema)["status"] == "loaded"


def test_a_newer_registry_is_refused(cli, registry):
    registry.execute("INSERT INTO registry_migrations VALUES (99)")
    assert "version 99" in cli.refuses("history")


def test_row_values_are_read_by_name_with_no_json(cli, registry, package):
    export(cli, package)
    load(cli, "--batch-size", 1)
    registry.execute("SET enable_seqscan = off")
    for name in ("raw_name = 'Sales'", "normalized_name = 'sales'"):
        sql = f"SELECT row_number, value_number FROM source_row_values WHERE {name}"
        assert sorted(select(registry, sql)) == [(2, 10), (3, 20.5)]
        plan = str(select(registry, f"EXPLAIN {sql}"))
        assert "Seq Scan" not in plan
        assert "source_rows" not in plan


def test_a_load_can_be_repeated_and_builds_coexist(cli, registry, package):
    export(cli, package)
    load(cli)
    first = everything(registry)
    assert load(cli)["status"] == "already_loaded"
    assert everything(registry) == first
    export(cli, write_package(package, CSV.replace(b"10", b"11")))
    load(cli)
    assert len(set(first) - set(everything(registry))) == 1  # the current fact
    assert sorted(select(registry, "SELECT value FROM aggregate_facts")) == [(10,), (11,)]


def test_a_return_to_an_earlier_build_is_pointed_out(cli, registry, tmp_path):
    for files in (rows.GAP, {}, rows.GAP):
        export(cli, rows.write_run(tmp_path / "run", files))
        status = load(cli)["status"]
    assert status == "superseded"
    assert "--as-of now" in cli.stderr
    assert cli.text("history").count("appeared") == 1
    load(cli, "--as-of", "now")
    assert cli.text("history").count("appeared") == 2


def test_users_text_stays_text(cli, registry, tmp_path):
    question = "\\.\n\t'); DROP TABLE run_rows; -- \\u0000 \0 \x1b[2J é" + os.urandom(4000).hex()
    line = {"line": {"question": question, "status": "mismatch"}}
    export(cli, rows.write_run(tmp_path / "run", line))
    load(cli)
    assert select(registry, "SELECT question FROM run_rows") == [
        (question.replace("\0", "\ufffd"),)
    ]
    assert "\\x1b[2j" in cli.text("history")


def test_a_dry_run_needs_no_registry_and_writes_nothing(cli, registry, package, monkeypatch):
    export(cli, package)
    assert load(cli, "--dry-run")["row_counts"]["aggregate_facts"] == 1
    assert everything(registry) == []
    monkeypatch.delenv("LEDGER_REGISTRY_URL")
    assert load(cli, "--dry-run")["status"] == "dry_run"
    assert "LEDGER_REGISTRY_URL" in cli.refuses("load-supabase-mirror", "--dir", "mirror")


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_what_a_load_refuses(cli, registry, package, tmp_path, flags):
    command = ["load-supabase-mirror", "--dir", "mirror", *flags]
    assert "is not a mirror" in cli.refuses(*command)
    export(cli, package)
    cli("publish-derived", "--dir", "build", "--build-artifacts-out", "pointers.jsonl")
    facts = tmp_path / "mirror/aggregate_facts.jsonl"
    facts.write_text(facts.read_text().replace('"value":10', '"value":11'))
    assert "does not match its hash" in cli.refuses(*command)
    export(cli, write_package(package, CSV + b"West,1,1\n"))
    assert "another build" in cli.refuses(*command, "--build-artifacts", "pointers.jsonl")
    export(cli, write_package(package, row={"filters": {"region": "north"}}), code=1)
    assert "failed its QA (constraints)" in cli.refuses(*command)
    assert everything(registry) == []


def test_an_edited_or_foreign_database_is_not_exported(cli, build, package):
    with closing(sqlite3.connect(build / "ledger.db", isolation_level=None)) as database:
        database.execute("UPDATE aggregate_facts SET value = 11")
        database.execute("PRAGMA user_version = 2")
    command = ["export-db-tables", "--out", "mirror", "--db"]
    assert "has changed" in cli.refuses(*command, build / "ledger.db")
    assert "has format 2" in cli.refuses(*command, (build / "ledger.db").rename("moved.db"))
    assert "not the ledger.db of a build" in cli.refuses(*command, package / "manifest.yaml")


def test_a_connection_lost_in_the_last_table_loads_nothing(cli, registry, package):
    export(cli, package)
    registry.execute(
        "CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';"
        "CREATE TRIGGER hang_up BEFORE INSERT ON source_column_values EXECUTE FUNCTION hang_up()"
    )
    assert "terminating connection" in cli.refuses("load-supabase-mirror", "--dir", "mirror")
    assert everything(registry) == []
    registry.execute("DROP FUNCTION hang_up CASCADE")
    assert load(cli)["status"] == "loaded"


def test_a_role_with_no_policy_sees_nothing_and_is_told_so(cli, registry, package):
    export(cli, package)
    load(cli)
    role = f"reader_{registry.info.dbname}"
    registry.execute(
        f"CREATE ROLE {role} LOGIN PASSWORD '{servers.PASSWORD}';"
        f"GRANT USAGE ON SCHEMA ledger TO {role};"
        f"GRANT ALL ON ALL TABLES IN SCHEMA ledger TO {role}"
    )
    url = os.environ["LEDGER_REGISTRY_URL"].replace("//postgres:", f"//{role}:")
    assert "row-level security" in cli.refuses("history", "--database-url", url)
    registry.execute(f"SET ROLE {role}")
    assert everything(registry) == []


@pytest.mark.parametrize("password", ["planted", "plan@ted", "plan/ted", "plan%ted", "plan ted%ff"])
def test_a_password_reaches_no_message(cli, postgres_url, password):
    message = cli.refuses(
        "history", "--database-url", postgres_url.replace(servers.PASSWORD, password)
    )
    assert "registry" in message
    assert "plan" not in message
    assert "ted" not in message


def test_history_shows_findings_come_and_go(cli, registry, tmp_path):
    def load_run(date, *files, name="nightly"):
        export(cli, rows.write_run(tmp_path / date, *files), "--package-id", name)
        load(cli, "--as-of", date)

    load_run("2025-01-01", rows.GAP)
    load_run("2025-10-01", rows.GAP)  # the same build as January's
    load_run("2025-07-01", rows.undeclared("3"))
    load_run("2025-04-01", rows.GAP, rows.undeclared("3"))
    load_run("2025-05-01", {}, name="another")
    assert {
        each["finding"]: [(event["event"], event["as_of"][:7]) for event in each["events"]]
        for each in cli("history", "--json")["findings"]
    } == {
        FILTER: [("appeared", "2025-01"), ("went", "2025-07"), ("appeared", "2025-10")],
        JOIN: [("appeared", "2025-04"), ("went", "2025-10")],
    }
    assert FILTER not in cli.text("history", "--finding", JOIN)
    assert "no findings" in cli.text("history", "--package-id", "another")
    assert "no build in the registry has x" in cli.refuses("history", "--finding", "x")


def test_history_shows_how_a_fact_was_revised(cli, registry, package):
    def load_package(data):
        build_id = export(cli, write_package(package, data))
        load(cli)
        return build_id

    first = load_package(CSV)
    load_package(CSV + b"West,1,1\n")
    assert cli("history", "--json")["facts"] == []
    assert "10 usd  data.csv" in cli.text("history", "--fact", f"fact:{FACT}")
    revised = load_package(CSV.replace(b"10", b"10.25"))
    [fact] = cli("history", "--json")["facts"]
    assert [(each["value"], each["cell"], each["build_id"]) for each in fact["versions"]] == [
        (10, "B2", first),
        (10.25, "B2", revised),
    ]


@pytest.mark.parametrize(
    "query", ["pgbouncer=true", "sslmode=disable&supa=base-pooler.x", "supa=x&connection_limit=1"]
)
def test_a_pooled_url_is_read(cli, registry, query):
    url = f"{os.environ['LEDGER_REGISTRY_URL']}?{query}"
    assert "no findings" in cli.text("history", "--database-url", url)
    assert "a parameter after" in cli.refuses("history", "--database-url", f"{url}&sslmod=require")


def test_row_values_are_those_of_the_build(cli, registry, tmp_path):
    data = CSV + "Wést,,-0.5\nShort\n\n".encode() + b"".join(b"r%d,1,x\n" % n for n in range(2100))
    export(cli, write_package(tmp_path / "package", data))
    load(cli)
    sql = (
        "SELECT source_row_key, source_column_key, row_number, column_number, raw_name, value_text,"
        " value_number, {} FROM source_row_values ORDER BY 3, 4"
    )
    with closing(sqlite3.connect("build/ledger.db")) as database:
        assert select(registry, sql.format("value_json")) == select(database, sql.format("value"))


def test_history_shows_defects_come_and_go(cli, registry, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/orders.csv").write_text("id,status\n1,paid\n2,open\n")
    sound, wrong = (f"SELECT id FROM orders WHERE status = '{each}';" for each in ("paid", "Paid"))
    other = "SELECT COUNT(*) FROM orders;"
    for month, statements in enumerate(
        ([sound, other], [wrong, other], [other, wrong], [other, sound], [wrong, other]), 1
    ):
        (tmp_path / "report.sql").write_text("\n".join(statements))
        cli.text("check", "report.sql", "--db", "data", code=int(wrong in statements))
        export(cli, ".ledger/run")
        load(cli, "--as-of", f"2025-0{month}-01")
    [defect] = cli("history", "--json")["defects"]
    assert (defect["name"], defect["part"].partition(":")[0]) == ("report-1", "literal")
    events = [(event["event"], event["as_of"][:7]) for event in defect["events"]]
    assert events == [("appeared", "2025-02"), ("went", "2025-04"), ("appeared", "2025-05")]
    assert cli.text("history", "--defect", "report-1").startswith("defect in report-1: literal:")
    assert "has report-2" in cli.refuses("history", "--defect", "report-2")


def test_parquet_holds_what_jsonl_does(cli, package, tmp_path):
    export(cli, package)
    out = tmp_path / "a=1 [it's*]"
    command = ["export-db-tables", "--db", "build", "--format", "parquet", "--out"]
    cli(*command, out)
    cli(*command, "build/mirror")
    assert contents(out) == contents(tmp_path / "build/mirror")
    for table in TABLES:
        found = duckdb.read_parquet(f"build/mirror/{table}.parquet")
        values = [
            {
                name: json.loads(value or "null") if name.endswith("_json") else value
                for name, value in zip(found.columns, row, strict=True)
            }
            for row in found.fetchall()
        ]
        assert values == read_jsonl(tmp_path / f"mirror/{table}.jsonl")
    assert cli("publish-derived", "--dir", "build")["files"] == len(contents(tmp_path / "build"))
    assert "is Parquet" in cli.refuses("load-supabase-mirror", "--dir", out)
    cli("export-db-tables", "--db", "build", "--out", out, "--replace")
    assert contents(out) == contents(tmp_path / "mirror")
