"""What the benchmarks share: their common options, timing whole processes, and tables. Needs Unix."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CURATE = (sys.executable, "-m", "toxcurate")
# For the peers: toxcurate switches its own dependencies' telemetry off.
NO_TELEMETRY = {"CI": "true", "NNCF_CI": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@dataclass
class Run:
    output: str
    errors: str
    seconds: float
    cpu_seconds: float
    megabytes: float  # peak memory


def new_parser(description, data=True):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    if data:
        default = Path(__file__).resolve().parents[2] / "shared" / "data"
        parser.add_argument("--data", type=Path, default=default, help="the reference data's folder")
    return parser


def run(*command, cwd=None):
    """Runs a command to its end, and stops the benchmark if it fails."""
    arguments, began = [str(word) for word in command], time.perf_counter()
    with tempfile.TemporaryFile() as log:
        variables = os.environ | NO_TELEMETRY
        with subprocess.Popen(
            arguments, stdout=subprocess.PIPE, stderr=log, cwd=cwd, env=variables
        ) as process:
            output = process.stdout.read().decode()
            _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        log.seek(0)
        errors = log.read().decode(errors="replace")
    if process.returncode:
        sys.exit(f"{' '.join(arguments)[:200]} failed:\n{output}{errors}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Run(output, errors, seconds, usage.ru_utime + usage.ru_stime, megabytes)


def curate_json(*arguments):
    """The lines that a command prints under `--json`. Its progress shows."""
    command = [*CURATE, *map(str, arguments), "--json"]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def timed(work, *arguments):
    """What it returns, its wall seconds, and the CPU seconds of the processes that it ran."""
    wall, before = time.perf_counter(), os.times()
    result = work(*arguments)
    return result, time.perf_counter() - wall, sum(os.times()[2:4]) - sum(before[2:4])


def print_table(rows):
    """As Markdown, headed by the first row's keys."""
    print("|", " | ".join(rows[0]), "|\n" + "|---" * len(rows[0]) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row.values())), "|")
    print(flush=True)
