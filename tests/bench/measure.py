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


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run(command, times=3):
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


def in_turn(*jobs, times):
    """Each job's median run. They take turns, so that a slow spell of the machine falls on all of them."""
    return [
        _median(runs) for runs in zip(*([job() for job in jobs] for _ in range(times)), strict=True)
    ]


def fitbench(*arguments, times=3):
    return run([*COMMAND, *arguments], times)


def r(script, times=3):
    return run(["Rscript", "-e", f"suppressMessages({{{script}}})"], times)


def python(script, times=3):
    return run([sys.executable, "-c", script], times)


def report(job, ours, **peers):
    print(f"{job}: {ours or 'FAILED'}", flush=True)
    for name, peer in peers.items():
        ratios = (
            peer
            and ours
            and f" (ours is {ours.seconds / peer.seconds:.2f}x, {ours.megabytes / peer.megabytes:.2f}x)"
        )
        print(f"    {name}: {peer or 'not installed'}{ratios or ''}", flush=True)


def milliseconds(samples):
    return f"{1000 * statistics.median(samples):,.0f} ms (worst {1000 * max(samples):,.0f})"
