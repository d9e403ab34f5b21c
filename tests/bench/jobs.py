"""The batch commands beside their peers."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.measure import TOYOTA, fitbench, in_turn, python, r, report, run
from bench.tables import parts, table

FIT = ["-f", "y ~ .", "--split", "90/10"]
R_FITTING = "m <- lm(y ~ ., d[train]); print(summary(m)); sqrt(mean((d$y[-train] - predict(m, d[-train]))^2));"


def r_reading(path):
    return (
        f'library(data.table); d <- fread("{path}", stringsAsFactors = TRUE,'
        "nThread = min(4, parallel::detectCores()));"
        "set.seed(42); train <- sample(nrow(d), 0.9 * nrow(d));"
    )


def statsmodels_script(path, response="y"):
    return f"""
import pandas as pd, statsmodels.formula.api as smf
d = pd.read_csv({path!r})
train = d.sample(frac=0.9, random_state=42)
held = d.drop(train.index)
model = smf.ols("{response} ~ " + " + ".join(d.columns.drop("{response}")), train).fit()
print(model.summary(), ((held["{response}"] - model.predict(held)) ** 2).mean() ** 0.5)
"""


def gretl(path):
    terms = " ".join(f"x{number}" for number in range(1, 21))
    Path("fit.inp").write_text(
        f'open "{path}" --quiet\ndiscrete region shop\nlist X = {terms} dummify(region) dummify(shop)\n'
        "smpl 1 900000\nols y const X\nsmpl 900001 1000000\nfcast guess --quiet\neval sqrt(mean((y - guess)^2))\n"
    )
    return run(["gretlcli", "-b", "fit.inp"], 1)


def large():
    path = table("mixed", 1_000_000)
    ours, theirs = in_turn(
        lambda: fitbench("fit", path, *FIT, times=1),
        lambda: r(r_reading(path) + R_FITTING, 1),
        times=11,
    )
    report(
        "Read, split, fit, validate",
        ours,
        R=theirs,
        gretl=gretl(path),
        statsmodels=python(statsmodels_script(path), 1),
    )
    folds = (
        "t <- d[train]; fold <- sample(rep_len(1:10, nrow(t)));"
        "errors <- function(k) t$y[fold == k] - predict(lm(y ~ ., t[fold != k]), t[fold == k]);"
        "sqrt(mean(unlist(lapply(1:10, errors))^2))"
    )
    report(
        "With 10 folds",
        fitbench("fit", path, *FIT, "--cv", "10"),
        R=r(r_reading(path) + R_FITTING + folds, 1),
    )

    fitbench("fit", path, *FIT, "--save", "model.json", times=1)
    r(r_reading(path) + 'saveRDS(lm(y ~ ., d[train[1:5000]]), "model.rds")', 1)
    scoring = 'fwrite(cbind(d, predict(readRDS("model.rds"), d, interval = "prediction")), "r-scores.csv")'
    report(
        "Score to CSV",
        fitbench("score", "model.json", path, "-o", "scores.csv"),
        R=r(r_reading(path) + scoring),
    )


def load():
    """From Python, without the imports."""

    def timed(function, path):
        script = (
            f"import time, fitbench.core.api as api, pandas; t = time.time(); {function}({path!r})"
        )
        found = python(script + "; print(time.time() - t)", 1)
        return replace(found, seconds=float(found.output))

    for kind in ("mixed", "quoted", "windows", "gappy", "precise", "counts", "orders"):
        jobs = (
            partial(timed, function, table(kind, 1_000_000))
            for function in ("api.load", "pandas.read_csv")
        )
        ours, theirs = in_turn(*jobs, times=21)
        report(f"Load {kind}", ours, pandas=theirs)


def many_files():
    paths = parts(table("mixed", 1_000_000), 2_000)
    reading = f'rbindlist(lapply(Sys.glob("{Path(paths[0]).parent}/*.csv"), fread))'
    script = (
        f"library(data.table); d <- {reading}; train <- sample(nrow(d), 0.9 * nrow(d));" + R_FITTING
    )
    report("The large table in 500 files", fitbench("fit", *paths, *FIT), R=r(script))


def small():
    script = f'd <- read.csv("{TOYOTA}"); t <- sample(nrow(d), 1292); m <- lm(Price ~ ., d[t, ]); print(summary(m));'
    peers = {
        "statsmodels": python(statsmodels_script(TOYOTA, "Price"), 7),
        "R": r(script + "predict(m, d[-t, ])", 7),
    }
    report(
        "Toyota", fitbench("fit", TOYOTA, "-f", "Price ~ .", "--split", "90/10", times=7), **peers
    )


def logistic():
    path = table("classes", 1_000_000)
    script = "m <- glm(y ~ ., binomial, d[train]); print(summary(m)); table(d$y[-train], predict(m, d[-train]) > 0)"
    report("Logistic, 1,000,000 x 30", fitbench("fit", path, *FIT), R=r(r_reading(path) + script))


def baskets():
    arguments = [table("purchases", 1_000_000), "--user", "user", "--item", "item"]
    describe = fitbench("describe", arguments[0])
    report("Rules at 0.5%", fitbench("rules", *arguments, "--support", "0.005"), describe=describe)
    report("A recommendation", fitbench("recommend", *arguments, "--for", "u7"), describe=describe)


def stream():
    path, memory = table("mixed", 10_000_000), ["--memory", "400MB"]
    report("Fit 10,000,000 rows, held", fitbench("fit", path, *FIT, times=1))
    report("Streamed", fitbench("fit", path, *FIT, *memory, "--save", "model.json", times=1))
    report("Streamed, with 10 folds", fitbench("fit", path, *FIT, *memory, "--cv", "10", times=1))
    report(
        "Streamed select",
        fitbench("select", path, *FIT, *memory, "--method", "exhaustive", times=1),
    )
    report("Streamed describe", fitbench("describe", path, *memory, times=1))
    report("Score", fitbench("score", "model.json", path, "-o", "/dev/null", times=1))
