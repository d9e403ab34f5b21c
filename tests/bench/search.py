"""Exhaustive search beside leaps."""

from bench.measure import fitbench, r, race
from bench.tables import table

LEAPS = """library(leaps); d <- read.csv("{path}");
summary(regsubsets(y ~ ., d, nvmax = 40, really.big = TRUE))$bic"""


def search():
    for seed in range(3):
        path = table("correlated", 1_000, 40, seed)
        ours = fitbench("select", path, "-f", "y ~ .", "--method", "exhaustive", "--split", "100")
        race(f"All subsets of 40 columns, seed {seed}", ours, 1, leaps=r(LEAPS.format(path=path)))
