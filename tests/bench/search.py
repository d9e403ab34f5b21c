"""Exhaustive search beside leaps: the search alone, and the whole command."""

from bench.measure import fitbench, python, r, report
from bench.tables import table

ALONE = """
import os, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np, scipy.linalg
from fitbench.core.selection.exhaustive import best_subsets
y, *x = np.loadtxt({path!r}, delimiter=",", skiprows=1).T
table = np.column_stack([*x, y])
start = time.perf_counter()
triangle = np.linalg.qr(table - table.mean(axis=0), mode="r")
assert best_subsets(triangle, [[n] for n in range(len(x))], [()] * len(x)).proven
print(time.perf_counter() - start)
"""
LEAPS = """library(leaps); d <- read.csv("{path}");
cat(system.time(summary(regsubsets(y ~ ., d, nvmax = 40, really.big = TRUE)))[[3]])"""


def search():
    for seed in range(3):
        forty, sixty = (table("correlated", 1_000, columns, seed) for columns in (40, 60))
        leaps = r(LEAPS.format(path=forty), 1)
        whole = fitbench(
            "select", forty, "-f", "y ~ .", "--method", "exhaustive", "--split", "100/0/0"
        )
        report(f"Seed {seed}, 40 columns, whole command", whole, leaps=leaps)
        ours = [float(python(ALONE.format(path=path)).output) for path in (forty, sixty)]
        ratio = (
            f"; leaps {float(leaps.output):.1f} s, {float(leaps.output) / ours[0]:.0f}x ours"
            if leaps
            else ""
        )
        print(
            f"    search alone: 40 columns {ours[0] * 1000:.0f} ms{ratio}; 60 columns {ours[1] * 1000:.0f} ms"
        )
