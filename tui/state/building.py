"""The work behind B, and behind y where the plain model will not do. It runs off the UI thread."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...core.building.build import build_spec, raw_spec
from ...core.design.resolve import resolve
from ...core.design.sample import estimation_sample
from ...core.errors import FitbenchError
from ...core.models.fit import Fit
from ...core.notes import figure, percent
from ...core.rows.dataset import Dataset
from ...core.rows.split import PARTITIONS
from ...core.settings import Spec
from .engine import Engine

MOST_LOST = 0.2  # of the rows that have a response


@dataclass(frozen=True)
class Outcome:
    specs: tuple[Spec, ...]  # to be listed; the last is to be the present model
    said: str = ""


def build_beside_plain(engine: Engine, dataset: Dataset, spec: Spec) -> Outcome:
    """A model built from this one's columns, and this one too if it can be fitted."""
    asked = _without_estimator(raw_spec(spec))
    formula, _ = resolve(dataset, asked)
    if not formula.terms:
        asked = replace(asked, formula=formula.spelled(["."]))
    plain = _attempt(engine, dataset, asked if spec.as_built else spec)
    built = engine.fit(dataset, build_spec(dataset, asked))
    if isinstance(plain, FitbenchError):
        return Outcome((built.spec,), f"Built{_error(built)}. B lists the steps.")
    return Outcome((plain.spec, built.spec), f"Built{_error(built, plain)}. B lists the steps.")


def plain_or_built(engine: Engine, dataset: Dataset, spec: Spec) -> Outcome:
    """The model as it is, unless that is refused or loses too many rows."""
    plain = _attempt(engine, dataset, spec)
    if isinstance(plain, FitbenchError):
        why = f"Built, as {spec.formula} is refused. {plain.message}"
        listed: tuple[Spec, ...] = ()
    elif (lost := _lost_share(plain)) >= MOST_LOST:
        why = f"Built, as {spec.formula} loses {percent(lost)} of the rows. B lists the steps."
        listed = (spec,)
    else:
        return Outcome((spec,))
    built = build_spec(dataset, _without_estimator(spec))
    return Outcome((*listed, built), why)


def _without_estimator(spec: Spec) -> Spec:
    return replace(spec, penalty=None, predicts="median", robust=False, cluster=None)


def _attempt(engine: Engine, dataset: Dataset, spec: Spec) -> Fit | FitbenchError:
    try:
        return engine.fit(dataset, spec)
    except FitbenchError as error:
        return error


def _lost_share(fit: Fit) -> float:
    if not fit.rows["dropped"]:
        return 0.0
    mean_alone = replace(fit.spec, formula=fit.design.formula.spelled([]))
    with_response = int(estimation_sample(fit.dataset, mean_alone).usable.sum())
    return 1 - sum(fit.rows[name] for name in PARTITIONS) / with_response


def _error(built: Fit, plain: Fit | None = None) -> str:
    """The plain model's too, if it is of the same rows."""
    if (tally := built.tallies.get("validation")) is None:
        return ""
    words = f": validation {built.family.error_name} {figure(tally.error)}"
    before = plain.tallies.get("validation") if plain else None
    if before is not None and before.rows == tally.rows:
        words += f", against {figure(before.error)}"
    return words
