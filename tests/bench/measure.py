"""Whole processes, timed from start to exit."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

COMMAND = [str(Path(sys.executable).with_name("fitbench"))]
TOYOTA = str(Path(__file__).resolve().parents[2] / "data" / "Toyota.csv")
# The peers have an environment of their own, since pandas would load their pyarrow for us too.
PEER_PYTHON = os.environ.get("FITBENCH_BENCH_PYTHON", sys.executable)
FIXEST_RSCRIPT = os.environ.get("FITBENCH_BENCH_FIXEST", "Rscript")
TURNS = int(os.environ.get("FITBENCH_BENCH_TURNS", "3"))


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run(command, times=1):
    """The median run; None if the program is missing or fails."""
    if not shutil.which(command[0]):
        return None
    runs = []
    for _ in range(times):
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            return None
        runs.append(Run(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output))
    return _median(runs)


def _median(runs):
    return None if None in runs else sorted(runs, key=lambda found: found.seconds)[len(runs) // 2]


def race(job, ours, turns=TURNS, **peers):
    """Each command's median run. They take turns, so that a slow spell falls on all of them."""
    rounds = [[run(command) for command in (ours, *peers.values())] for _ in range(turns)]
    mine, *theirs = map(_median, zip(*rounds, strict=True))
    report(job, mine, **dict(zip(peers, theirs, strict=True)))


def fitbench(*arguments):
    return [*COMMAND, *arguments]


def r(script, program="Rscript"):
    return [program, "-e", f"suppressMessages({{{script}}})"]


def python(script, program=sys.executable):
    return [program, "-c", script]


def report(job, ours, **peers):
    print(f"{job}: {ours or 'FAILED'}", flush=True)
    for name, peer in peers.items():
        line = f"    {name}: {peer or 'not installed'}"
        if peer and ours:
            time_share = ours.seconds / peer.seconds
            line += f" (ours is {time_share:.2f}x, {ours.megabytes / peer.megabytes:.2f}x)"
        print(line, flush=True)


def milliseconds(samples):
    return f"{1000 * statistics.median(samples):,.0f} ms (worst {1000 * max(samples):,.0f})"
