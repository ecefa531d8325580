"""Timing whole processes side by side.

Commands take turns, so a busy machine slows them alike. Each figure is the best of its rounds, in
CPU seconds (user and system), which other programs disturb less than they do the clock.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    cwd: Path | None = None
    exit_codes: Sequence[int] = (0,)  # any other stops the benchmark: a crash is not a fast run
    before: Callable[[], object] | None = None  # untimed, ahead of every round


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak_mb: float


def python(*arguments: str | Path) -> list[str | Path]:
    return [sys.executable, *arguments]


def measure(command: Command) -> Cost:
    """Run a command once."""
    if command.before:
        command.before()
    # Installed packages have their bytecode cached, so ours must too.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command.argv, cwd=command.cwd, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in command.exit_codes:
            output.seek(0)
            tail = output.read()[-2000:].decode(errors="replace")
            raise SystemExit(f"{command.argv} exited {process.returncode}:\n{tail}")
    per_megabyte = 1024 * 1024 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / per_megabyte)


def side_by_side(
    *commands: Command, rounds: int = 3, key: Callable[[Cost], float] = lambda cost: cost.cpu
) -> list[Cost]:
    """The best cost of each command."""
    turns = [[measure(command) for command in commands] for _ in range(rounds)]
    return [min(costs, key=key) for costs in zip(*turns, strict=True)]


def report(title: str, ours: Cost, baseline: Cost, *, at_most: float) -> bool:
    """Print one ratio against its target, and return whether it was met."""
    ratio = ours.cpu / baseline.cpu
    met = ratio <= at_most
    print(
        f"{title}: {ours.cpu:.2f} s beside {baseline.cpu:.2f} s of CPU, {ratio:.2f}x "
        f"(target {at_most:g}x, {'met' if met else 'MISSED'}); "
        f"{ours.wall / baseline.wall:.2f}x by the clock; peak {ours.peak_mb:.0f} MB",
        flush=True,
    )
    return met
