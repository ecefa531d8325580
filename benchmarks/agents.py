"""A warm `check_sql` over MCP beside a cold `ledger check`, and the server's memory over time.

    python benchmarks/agents.py [calls]

It needs LEDGER_CORPUS, and Linux to read the server's memory. Times are by the clock.
"""

import json
import os
import re
import statistics
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import anyio
import mcp
from checking import build, check, fastest, write_rows

# The server says who it is, since the client keeps its process to itself.
SERVE = (
    "import os, pathlib, sys; pathlib.Path(sys.argv.pop(1)).write_text(str(os.getpid()));"
    "from pytest_ledger.cli import console; console()"
)


async def serve(db: Path, model: Path, statements: list[str]) -> tuple[list[float], list[int]]:
    """The seconds that each call took, and the megabytes held after it."""
    pid = db.with_suffix(".pid")
    arguments = ["-c", SERVE, pid, "mcp", "--db", db, "--model", model]
    server = mcp.StdioServerParameters(
        command=sys.executable, args=list(map(str, arguments)), env=dict(os.environ)
    )
    seconds, megabytes = [], []
    async with mcp.Client(server) as client:
        for sql in statements:
            start = time.perf_counter()
            reply = await client.call_tool("check_sql", {"sql": sql})
            seconds.append(time.perf_counter() - start)
            assert not reply.is_error, reply
            status = Path("/proc", pid.read_text(), "status").read_text()
            megabytes.append(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) // 1024)
    return seconds, megabytes


def main(folder: Path, calls: int) -> None:
    warm, cold = [], []
    for suite in sorted(Path(os.environ["LEDGER_CORPUS"], "truth").glob("*/")):
        db, model = build(suite, folder / f"{suite.name}.duckdb"), suite / "model.yaml"
        lines = (suite / "rows.jsonl").read_text().splitlines()
        statements = [json.loads(line)["statement"] for line in lines]
        warm += anyio.run(serve, db, model, statements)[0][1:]
        for sql in statements[:: len(statements) // 3]:
            one = write_rows(folder / "one.jsonl", [sql])
            cold.append(fastest(check(folder, one, db, model), rounds=2)[0].wall)
    call, process = statistics.median(warm), statistics.median(cold)
    print(
        f"median warm call {call * 1000:.0f} ms, cold check {process * 1000:.0f} ms: "
        f"{call / process:.3f}x (target 0.1x)"
    )
    # A comment makes each call's text new, so that nothing that is keyed by it can hide.
    many = [f"-- {n}\n{sql}" for n, sql in enumerate(islice(cycle(statements), calls))]
    took, held = anyio.run(serve, db, model, many)
    step = calls // 5
    fifths = [held[start : start + step] for start in range(0, calls, step)]
    print(
        f"MB held in each {step:,} of {calls:,} calls: median", *map(statistics.median_low, fifths)
    )
    print("and at most", *map(max, fifths))
    print(f"{calls // 10:,} calls take {sum(took[: calls // 10]):.1f} s, and all {sum(took):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1000)
