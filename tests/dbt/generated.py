"""Small projects, with the manifest and the tables that dbt would make. Each would cost dbt seconds."""

import json
import re

import duckdb


def model(sql, materialized="table", *, unique=None, values=None, pii=None, **config):
    """In `sql`, `@name` reads a source or an earlier model."""
    tests = [("unique", unique, {})] if unique else []
    tests += [("accepted_values", c, {"values": v}) for c, v in (values or {}).items()]
    columns = {pii: {"name": pii, "tags": ["pii"]}} if pii else {}
    return sql, {"materialized": materialized, **config}, tests, columns


def write_project(folder, sources, models):
    """The `sources` are tables that `shop.duckdb` already has."""
    (folder / "models").mkdir()
    (folder / "target").mkdir()
    (folder / "dbt_project.yml").write_text("name: shop\nprofile: shop")
    (folder / "profiles.yml").write_text(
        "shop: {outputs: {default: {type: duckdb, path: shop.duckdb}}}"
    )
    nodes = {f"seed.shop.{name}": _node("seed", name) for name in sources}
    with duckdb.connect(folder / "shop.duckdb") as connection:
        for name, (sql, config, tests, columns) in models.items():
            source = re.sub(r"@(\w+)", r"{{ ref('\1') }}", sql)
            compiled = re.sub(r"@(\w+)", r'"shop"."main"."\1"', sql)
            parents = [
                f"{'seed' if n in sources else 'model'}.shop.{n}"
                for n in re.findall(r"@(\w+)", sql)
            ]
            (folder / "models" / f"{name}.sql").write_text(source)
            kind = "VIEW" if config["materialized"] == "view" else "TABLE"
            connection.execute(f"CREATE {kind} {name} AS {compiled}")
            nodes[f"model.shop.{name}"] = _node("model", name) | {
                "original_file_path": f"models/{name}.sql",
                "raw_code": source,
                "compiled_code": compiled,
                "config": config,
                "columns": columns,
                "depends_on": {"nodes": parents},
            }
            for test, column, arguments in tests:
                nodes[f"test.shop.{test}_{name}_{column}"] = {
                    "resource_type": "test",
                    "attached_node": f"model.shop.{name}",
                    "column_name": column,
                    "test_metadata": {"name": test, "kwargs": arguments},
                }
    (folder / "target" / "manifest.json").write_text(json.dumps({"nodes": nodes}))


def _node(kind, name):
    place = {"database": "shop", "schema": "main", "relation_name": f'"shop"."main"."{name}"'}
    return {"resource_type": kind, "name": name, "package_name": "shop", **place}
