"""The response's distribution. A new family is one file here, and one line in `FAMILIES`."""

from __future__ import annotations

from .base import Family
from .binomial import Binomial
from .gamma import Gamma
from .linear import Linear
from .logistic import Logistic
from .multinomial import Multinomial
from .negative_binomial import NegativeBinomial
from .poisson import Poisson

__all__ = [
    "FAMILIES",
    "Binomial",
    "Family",
    "Gamma",
    "Linear",
    "Logistic",
    "Multinomial",
    "NegativeBinomial",
    "Poisson",
]

# By the key that model files store. Users name a family by `Family.name`.
FAMILIES: dict[str, type[Family]] = {
    "linear": Linear,
    "logistic": Logistic,
    "binomial": Binomial,
    "poisson": Poisson,
    "negbin": NegativeBinomial,
    "gamma": Gamma,
    "multinomial": Multinomial,
}
