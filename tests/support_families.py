"""One table with a response for every family."""

import numpy as np
from scipy import stats
from scipy.special import expit

from support_core import mixed

# A response and the options that give each registered family.
RESPONSES = {
    "linear": ("y", {}),
    "logistic": ("c", {}),
    "binomial": ("cbind(hits, trials - hits)", {}),
    "poisson": ("visits", {"family": "poisson"}),
    "negbin": ("claims", {"family": "negbin"}),
    "gamma": ("cost", {"family": "gamma"}),
    "multinomial": ("kind", {}),
}


def responses(seed=0, rows=150):
    """Drawn by inverting uniform numbers, whose stream does not change between releases."""
    table = mixed(seed, rows)
    chance = np.random.default_rng([seed, 1]).uniform(size=(6, rows))
    signal = 0.25 * (table.x - 5) + 0.4 * table.z + 0.5 * (table.g == "b")
    table["years"] = 0.5 + 3 * chance[0]
    table["trials"] = 3 + table.w * 4
    table["hits"] = stats.binom.ppf(chance[1], table.trials, expit(signal))
    table["visits"] = stats.poisson.ppf(chance[2], table.years * np.exp(signal))
    table["claims"] = stats.nbinom.ppf(chance[3], 2, 2 / (2 + 3 * np.exp(signal)))
    table["cost"] = stats.gamma.ppf(chance[4], 4) * 50 * np.exp(signal)
    table["kind"] = np.array(["low", "mid", "top"])[
        (chance[5] < expit(2 * signal + 1)).astype(int) + (chance[5] < expit(2 * signal - 1))
    ]
    return table
