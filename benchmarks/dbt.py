"""How the check of a dbt project grows: 500 models, and ten times as many.

    python benchmarks/dbt.py [MODELS ...]

Each ten models are one subject: staging views, a join to a finer grain, and marts that add it up.
One mart of every hundred models adds up a repeated total, and the check must find just those.
"""

import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb
from timing import Command, measure, python

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.dbt.generated import model, write_project

SOURCES = """
CREATE TABLE customers_{n} AS SELECT i AS id, ['gold', 'basic'][1 + i % 2] AS tier
    FROM range(100) t(i);
CREATE TABLE orders_{n} AS SELECT i AS id, i % 100 AS customer_id, 5 + i % 37 AS total,
    ['paid', 'open'][1 + i % 2] AS status, DATE '2025-01-01' + (i % 90)::INT AS day
    FROM range(1000) t(i);
CREATE TABLE items_{n} AS SELECT i AS id, i // 3 AS order_id, 1 + i % 4 AS units
    FROM range(3000) t(i);
"""


def subject(n: int) -> dict[str, object]:
    summed = "total" if n % 10 == 0 else "units"
    models = {
        "stg_customers": model(
            "select id as customer_id, tier from @customers#", "view", unique="customer_id"
        ),
        "stg_orders": model(
            "select id as order_id, customer_id, status, total, day from @orders#",
            "view",
            unique="order_id",
            values={"status": ["paid", "open"]},
        ),
        "stg_items": model(
            "select id as item_id, order_id, units from @items#", "view", unique="item_id"
        ),
        "lines": model(
            "select i.*, o.customer_id, o.status, o.total, o.day "
            "from @stg_items# i join @stg_orders# o on o.order_id = i.order_id",
            unique="item_id",
        ),
        "paid_lines": model("select * from @lines# where status = 'paid'", "view"),
        "daily": model(
            f"select day, sum({summed}) as sold from @paid_lines# group by 1", unique="day"
        ),
        "order_units": model("select order_id, sum(units) as units from @stg_items# group by 1"),
        "fct_orders": model(
            "select o.*, u.units from @stg_orders# o "
            "left join @order_units# u on u.order_id = o.order_id",
            unique="order_id",
        ),
        "dim_customers": model(
            "select c.customer_id, c.tier, sum(o.total) as spent, count(o.order_id) as orders "
            "from @stg_customers# c left join @fct_orders# o on o.customer_id = c.customer_id "
            "group by 1, 2",
            unique="customer_id",
        ),
        "tiers": model(
            "select tier, sum(spent) / sum(orders) as mean from @dim_customers# group by 1"
        ),
    }
    return {
        f"{name}_{n}": (sql.replace("#", f"_{n}"), *rest) for name, (sql, *rest) in models.items()
    }


def build(folder: Path, subjects: range) -> None:
    with duckdb.connect(folder / "shop.duckdb") as connection:
        connection.execute("".join(SOURCES.format(n=n) for n in subjects))
    sources = [f"{table}_{n}" for n in subjects for table in ("customers", "orders", "items")]
    write_project(folder, sources, {k: v for n in subjects for k, v in subject(n).items()})


def cost_of(size: int) -> None:
    subjects = range(size // 10)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
            apart.submit(build, folder, subjects).result()
        for title, path in (("one model", "models/daily_0.sql"), ("all models", ".")):
            cost = measure(Command(python("-m", "pytest_ledger", "check", path), folder, (1,)))
            print(
                f"{title} of {size:,}: {cost.cpu:.1f} s of CPU, peak {cost.peak_mb:.0f} MB",
                flush=True,
            )
        found = len(json.loads((folder / ".ledger/run/query_defects.json").read_text()))
        if found != len(subjects[::10]):
            raise SystemExit(f"{found} defects were found, and {len(subjects[::10])} planted")


if __name__ == "__main__":
    for each in sys.argv[1:] or (500, 5000):
        cost_of(int(each))
