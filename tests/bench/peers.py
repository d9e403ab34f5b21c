"""The same jobs in other tools. Each reads the file, trains on 90% and measures on the rest."""

from bench.measure import FIXEST_RSCRIPT, PEER_PYTHON, python, r

_SPLIT = "set.seed(42); train <- sample(nrow(d), 0.9 * nrow(d));"
_ERROR = "print(summary(m)); sqrt(mean((d$y[-train] - predict(m, d[-train], {}))^2));"
LM = "m <- lm(y ~ ., d[train]);" + _ERROR.format('type = "response"')

_POLARS = """
import numpy as np, polars as pl
d = pl.read_csv({path!r})
y = d["y"].to_numpy()
x = d.drop("y").to_dummies(["region", "shop"], drop_first=True).to_numpy()
train = np.random.default_rng(42).random(len(y)) < 0.9
"""


def r_reading(path):
    threads = "min(4, parallel::detectCores())"
    reading = f'd <- fread("{path}", stringsAsFactors = TRUE, nThread = {threads});'
    return f"library(data.table); {reading} {_SPLIT}"


def lm(path):
    return r(r_reading(path) + LM)


def lm_of_parts(folder):
    reading = f'd <- rbindlist(lapply(Sys.glob("{folder}/*.csv"), fread));'
    return r(f"library(data.table); {reading} {_SPLIT} {LM}")


def lm_scores(path):
    scores = 'predict(lm(y ~ ., d[1:5000]), d, interval = "prediction")'
    return r(r_reading(path) + f'fwrite(cbind(d, {scores}), "r-scores.csv")')


def glm(path, family):
    fitting = f"m <- glm(y ~ ., {family}, d[train]);"
    return r(r_reading(path) + fitting + _ERROR.format('type = "response"'))


def cv_glmnet(path):
    fitting = "x <- model.matrix(y ~ ., d)[, -1]; m <- glmnet::cv.glmnet(x[train, ], d$y[train]);"
    error = 'sqrt(mean((d$y[-train] - predict(m, x[-train, ], s = "lambda.min"))^2))'
    return r(r_reading(path) + fitting + error)


def fixest(path, formula):
    fitting = f"m <- fixest::feols({formula}, d[train], cluster = ~firm);"
    return r(r_reading(path) + fitting + _ERROR.format('type = "response"'), FIXEST_RSCRIPT)


def lmer(path, formula):
    fitting = f"m <- lme4::lmer({formula}, d[train]);"
    return r(r_reading(path) + fitting + _ERROR.format("allow.new.levels = TRUE"))


def normal_equations(path):
    """The least that a script can do: it has no tests, no diagnostics and no check of rank."""
    script = """
x = np.column_stack([np.ones(len(x)), x])
known = x[train]
slopes = np.linalg.solve(known.T @ known, known.T @ y[train])
print(slopes, np.mean((y[~train] - x[~train] @ slopes) ** 2) ** 0.5)
"""
    return python(_POLARS.format(path=path) + script, PEER_PYTHON)


def newton_cholesky(path):
    script = """
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
m = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(x[train], y[train])
print(m.coef_, log_loss(y[~train], m.predict_proba(x[~train])))
"""
    return python(_POLARS.format(path=path) + script, PEER_PYTHON)


def glum(path):
    script = f"""
import pandas as pd
from glum import GeneralizedLinearRegressor
d = pd.read_csv({path!r}, dtype={{"region": "category", "shop": "category"}})
train = d.sample(frac=0.9, random_state=42)
held = d.drop(train.index)
m = GeneralizedLinearRegressor(family="poisson", alpha=0, drop_first=True)
m.fit(train.drop(columns="y"), train["y"])
print(m.coef_, ((held["y"] - m.predict(held.drop(columns="y"))) ** 2).mean() ** 0.5)
"""
    return python(script, PEER_PYTHON)


def statsmodels(path, response):
    script = f"""
import pandas as pd, statsmodels.formula.api as smf
d = pd.read_csv({path!r})
train = d.sample(frac=0.9, random_state=42)
held = d.drop(train.index)
model = smf.ols("{response} ~ " + " + ".join(d.columns.drop("{response}")), train).fit()
print(model.summary(), ((held["{response}"] - model.predict(held)) ** 2).mean() ** 0.5)
"""
    return python(script)
