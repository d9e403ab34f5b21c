"""Build's moves, in order, and the record of what each gained."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..jobs import checkpoint, quietly
from ..notes import counted, listed
from ..settings import BuildStep
from .association import chance_of_noise, chances
from .folding import drifts
from .interactions import Addition, find_additions
from .narrowing import strongest_terms
from .predictors import Predictor
from .pruning import harmful, importances, needless
from .responses import choose_response
from .screening import those_that_fit
from .tails import with_long_tails
from .trials import Response, Trial, Trials

MOST_PARAMETERS = 1_200  # the time to learn the variances grows as the cube of this
MOST_REWEIGHTED_PARAMETERS = 850  # where each fit makes a dozen passes
MOST_WORK = 4e9  # rows times parameters squared
COLUMNS_OF_A_CURVE = 8
MOST_CURVES = 60
ROUNDS = 3  # of interactions
LEAST_GAIN = 0.002  # of the error, for a round of interactions to stay
LEAST_GAIN_OF_TAILS = 0.02
MOST_LOSS = 0.01  # of the error, for a shorter model to stay
MOST_LOSS_BY_GROUPS = 0.05  # of the error, for the groups' intercept to stay
LEAD_IN_FOLDS = 1.0  # standard errors, for interactions or trends to stay
LUCKY_LEAD = 0.5  # standard errors: a lead over the mean that tuning alone gives
CLEAR_LEAD = 2.0
FEW_ROWS_EACH = 30  # rows for each predictor: below this, a permutation test looks for noise
TOO_FEW_ROWS_EACH = 3  # to find an interaction of predictors that do nothing alone
NOISE_CHANCE = 0.2  # that test's p-value
SURE_CHANCE = 0.02


class FormulaSearch:
    """`best` is the model so far, and each move may replace it."""

    def __init__(
        self, trials: Trials, predictors: Sequence[Predictor], intercept: str | None
    ) -> None:
        """`intercept` is a term for the split's groups, which goes with any other term."""
        self.trials = trials
        self.carried = [intercept] if intercept else []
        self.mean = self._fit(trials.as_typed, [])
        self.best = self.mean
        self.steps: list[BuildStep] = []
        is_gaussian = trials.as_typed.family.is_gaussian
        most = MOST_PARAMETERS if is_gaussian else MOST_REWEIGHTED_PARAMETERS
        parameters = min(most, max(math.sqrt(MOST_WORK / trials.rows), 700))
        self.room = int(parameters / math.prod(trials.as_typed.family.shape))  # for columns
        taken = sum(trials.encode(trials.as_typed, [term])[0].width for term in self.carried)
        if taken > self.room / 2:
            self.carried = []
            taken = 0
        room = int(0.85 * self.room) - taken
        self.predictors = those_that_fit(predictors, self.mean.scores, room)
        self.screened_out = len(predictors) - len(self.predictors)
        self.additions: list[Addition] = []
        # With few rows a predictor, tuning flatters the leave-one-out error too much to go by it.
        self.chance_of_noise = 0.0
        if 0 < trials.rows < FEW_ROWS_EACH * len(predictors):
            self.chance_of_noise = chance_of_noise(predictors, self.mean.scores)

    @property
    def beats_the_mean(self) -> bool:
        """Clearly."""
        is_sure = bool(self.additions) or self.chance_of_noise < SURE_CHANCE
        return is_sure and self.best.lead_over(self.mean) > CLEAR_LEAD

    def run(self, lowest: float, whole: bool) -> None:
        """`lowest` and `whole` describe the response, as for `choose_response`."""
        self._adopt(self.mean, "mean", "No predictors")
        if not self.predictors or not self.mean.error > 0:
            return
        seems_noise = self.chance_of_noise > NOISE_CHANCE
        if seems_noise and self.trials.rows < TOO_FEW_ROWS_EACH * len(self.predictors):
            return
        checkpoint("Building: straight lines", 0.05)
        self._add_columns()
        if self._is_wide:
            checkpoint("Building: how many columns", 0.1)
            self._narrow()
            if not self.predictors:
                return
        self._extend_trends()
        checkpoint("Building: curves", 0.2)
        self._add_curves()
        self._shorten_tails()
        checkpoint("Building: the response's scale", 0.35)
        with quietly():
            self._rescale(choose_response(self.trials, self.best, lowest, whole))
        for done in range(ROUNDS):
            checkpoint("Building: interactions", 0.55 + 0.3 * done / ROUNDS)
            if not self._add_interactions():
                break
        is_lucky = not self.best.lead_over(self.mean) > LUCKY_LEAD
        if is_lucky or (seems_noise and not self.additions):
            self._adopt(self.mean, "mean", "None of that beats the mean by more than luck")
            return
        checkpoint("Building: shortening", 0.85)
        self._shorten()

    def _fit(self, response: Response, terms: Sequence[str], like: Trial | None = None) -> Trial:
        own = [term for term in terms if term not in self.carried]
        with quietly():
            return self.trials.fit(response, own and [*own, *self.carried], like)

    def _adopt(self, trial: Trial, move: str, detail: str) -> None:
        before = self.best.error
        gain = 1 - trial.error / before if 0 < before < math.inf else 0.0
        error = trial.error if math.isfinite(trial.error) else None
        step = BuildStep(move=move, detail=detail, terms=len(trial.terms), error=error, gain=gain)
        self.steps.append(step)
        self.best = trial

    def _add_columns(self) -> None:
        terms = [predictor.straight for predictor in self.predictors]
        detail = f"{counted(len(terms), 'predictor')}, each shrunk"
        if filled := sum("fill(" in term for term in terms):
            detail += f"; {filled:,} filled"
        if self.screened_out:
            detail += f"; {self.screened_out:,} weaker ones screened out"
        trial = self._fit(self.best.response, terms)
        if self.carried:
            with quietly():
                without = self.trials.fit(self.best.response, terms)
            if _intercept_misleads(trial, without):
                self.carried = []
                trial = without
        detail += "".join(f"; {term} for the groups" for term in self.carried)
        self._adopt(trial, "columns", detail)

    @property
    def _is_wide(self) -> bool:
        return self.trials.rows < len(self.predictors)

    def _narrow(self) -> None:
        with quietly():
            strongest = strongest_terms(self.trials, self.best)
        strongest = [term for term in strongest if term not in self.carried]
        if len(strongest) < len(self.predictors):
            self.predictors = [one for one in self.predictors if one.straight in strongest]
            trial = self._fit(self.best.response, [one.straight for one in self.predictors])
            kept = f"The strongest {len(strongest)}" if strongest else "None"
            self._adopt(trial, "fewer", f"{kept} predicted best in a cross-validation")

    def _extend_trends(self) -> None:
        """A number that drifts with time is not held within its range, if that predicts better."""
        folds = self.trials.folds if self.trials.dataset.split.method == "in-order" else []
        drifting = [one for one in self.predictors if one.can_curve and drifts(one.values, folds)]
        if not drifting:
            return
        free = [replace(one, is_trend=True) if one in drifting else one for one in self.predictors]
        trial = self._fit(self.best.response, [one.straight for one in free])
        if trial.lead_over(self.best) > LEAD_IN_FOLDS:
            self.predictors = free
            names = listed((one.label for one in drifting), 3)
            self._adopt(trial, "trends", f"{names} not held in range")

    def _add_curves(self) -> None:
        numbers = [predictor for predictor in self.predictors if predictor.can_curve]
        most = min(MOST_CURVES, int(0.7 * self._room_left) // COLUMNS_OF_A_CURVE)
        if len(numbers) > most:
            numbers = self._likeliest_curves(numbers)[:most]
        terms = [one.curved if one in numbers else one.straight for one in self.predictors]
        trial = self._vetted(self._fit(self.best.response, terms) if numbers else self.best)
        is_no_better = bool(trial.held_out) and not trial.error < self.best.error
        if is_no_better or trial.terms == self.best.terms:
            return
        curved = [one.label for one in numbers if one.curved in trial.terms]
        done = [listed(curved, 3)] if curved else []
        if dropped := len(self.best.terms) - len(trial.terms):
            done.append(f"{counted(dropped, 'predictor')} dropped for misleading the folds")
        self._adopt(trial, "curves" if curved else "fewer", "; ".join(done))

    def _vetted(self, trial: Trial, required: Collection[str] = ()) -> Trial:
        """Without what harms any folds. The penalties cannot see that: they go by single rows."""
        if not trial.held_out:
            return trial
        cut = self._cut(trial, *harmful(trial, {*required, *self.carried}))
        return cut if cut.error < trial.error else trial

    def _cut(self, trial: Trial, dropped: set[str], straightened: set[str]) -> Trial:
        if not dropped and not straightened:
            return trial
        lines = {one.curved: one.straight for one in self.predictors if one.curved in straightened}
        terms = [lines.get(term, term) for term in trial.terms if term not in dropped]
        return self._fit(trial.response, terms, trial)

    def _likeliest_curves(self, numbers: Sequence[Predictor]) -> list[Predictor]:
        """Those that clearly matter, or that a line clearly misfits: the rest would be luck."""
        misfit = chances(numbers, self.best.scores)
        alone = chances(numbers, self.mean.scores)
        bar = 0.5 / len(numbers)
        misfits = [one for one in misfit if misfit[one] < bar]
        matter = [one for one in self._ranked() if alone.get(one, 1) < bar]
        return list(dict.fromkeys(misfits + matter))

    def _shorten_tails(self) -> None:
        # One that the folds dropped stays a predictor, since it may yet matter in an interaction.
        present = [
            one for one in self.predictors if {one.straight, one.curved} & {*self.best.terms}
        ]
        wild = with_long_tails(self.best, present)
        if not wild or self.best.design.family.shape:  # with several classes, a fit is too dear
            return
        tamed = {one: replace(one, is_winsorised=True) for one in wild}
        respelled = {old.straight: new.straight for old, new in tamed.items()}
        respelled |= {old.curved: new.curved for old, new in tamed.items()}
        terms = [respelled.get(term, term) for term in self.best.terms]
        trial = self._fit(self.best.response, terms, self.best)
        if trial.error < self.best.error * (1 - LEAST_GAIN_OF_TAILS):
            self.predictors = [tamed.get(one, one) for one in self.predictors]
            names = listed((one.label for one in wild), 3)
            self._adopt(trial, "tails", f"{names} winsorised")

    def _rescale(self, trial: Trial) -> None:
        if trial.response.family != self.best.response.family:
            self._adopt(trial, "family", f"{trial.response.family.title}, for counts")
        elif trial is not self.best:
            self._adopt(trial, "scale", trial.response.text)

    @property
    def _room_left(self) -> int:
        return max(self.room - self.best.design.width, 0)

    def _ranked(self) -> list[Predictor]:
        sizes = importances(self.best)
        return sorted(
            self.predictors, key=lambda one: -sizes.get(one.curved, sizes.get(one.straight, 0))
        )

    def _add_interactions(self) -> bool:
        with quietly():
            ranked = self._ranked()
            new = find_additions(self.trials, self.best, ranked, self.additions, self._room_left)
        if not (new := [addition for addition in new if addition.term not in self.carried]):
            return False
        terms = [*self.best.terms, *(addition.term for addition in new)]
        trial = self._vetted(self._fit(self.best.response, terms, self.best), self.best.terms)
        if not trial.error < self.best.error * (1 - LEAST_GAIN):
            return False
        if trial.held_out:
            kept = {term.key for term in trial.design.formula.terms}
            new = [addition for addition in new if self.trials.key_of(addition.term) in kept]
            if not new or not trial.lead_over(self.best) > LEAD_IN_FOLDS:
                return False
        self.additions += new
        self._adopt(trial, "interactions", listed(map(self._described, new), 4))
        return True

    def _described(self, addition: Addition) -> str:
        labels = [one.label for one in self.predictors if one in addition.predictors]
        return " by ".join(labels) if len(labels) > 1 else f"each value of {labels[0]}"

    def _shorten(self) -> None:
        crossed = {
            term
            for addition in self.additions
            for one in addition.predictors
            for term in (one.straight, one.curved)
        }
        # Where all of very many were found to help, dropping the weaker ones would fit the luck.
        required = set(self.best.terms) if self._is_wide else crossed
        dropped, straightened = needless(self.best, {*required, *self.carried})
        trial = self._cut(self.best, dropped, straightened)
        if trial is not self.best and trial.error <= self.best.error * (1 + MOST_LOSS):
            done = [f"{counted(len(dropped), 'term')} dropped"] if dropped else []
            done += [f"{counted(len(straightened), 'curve')} straightened"] if straightened else []
            self._adopt(trial, "shorter", ", ".join(done))


def _intercept_misleads(trial: Trial, without: Trial) -> bool:
    """A new group is predicted as a typical one, which through a link is not the average one.

    Where the groups' intercept makes an interval honest, it gets the benefit of the doubt.
    """
    if not trial.design.family.has_prediction_intervals:
        return without.error < trial.error
    is_costly = without.error < trial.error * (1 - MOST_LOSS_BY_GROUPS)
    return is_costly and without.lead_over(trial) > CLEAR_LEAD
