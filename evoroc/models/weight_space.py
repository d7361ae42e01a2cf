"""Searching for one weight for each column of a basis."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evoroc.errors import InputError
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.models.base import Basis, Fitted
from evoroc.models.floor_in_folds import FloorInFolds, floor_for_weights
from evoroc.models.space import Choice, Space
from evoroc.models.training_set import FoldFits, InnerFolds, TrainingSet, tuned_logistic
from evoroc.runtime.threads import thread_count
from evoroc.search.expected import exact_fitness
from evoroc.search.floor import Floor
from evoroc.search.floor_fit import fit_to_floor
from evoroc.search.guard import SHARES, part_way, share_to_keep, unseen_merits
from evoroc.search.methods import run_method
from evoroc.search.monitor import Monitor
from evoroc.search.trial import PhaseRates, Trial
from evoroc.search.weight_trial import WeightTrial
from evoroc.settings import EVALUATIONS, SEEDS, Settings
from evoroc.tables.table import Table
from evoroc.weights.matrix import Matrix
from evoroc.wording import counted, listed, option, quoted

FOLD_POPULATIONS = 16


class Check(NamedTuple):
    candidates: np.ndarray  # one for each of the guard's shares
    merits: np.ndarray
    along: PhaseRates | None = None  # the search's rates on the unseen fold


class WeightSpace(Space):
    def __init__(
        self,
        basis: Basis,
        matrix: Matrix | np.ndarray,
        training: TrainingSet,
        start: Fitted | None,
        *,
        out_of_fold: bool = False,
        apart: FoldFits | None = None,
    ) -> None:
        """With `out_of_fold`, only the matrix scores the training rows fairly.

        With `apart`, the inner folds have matrices of their own.
        """
        self.basis, self._out_of_fold = basis, out_of_fold
        self.rows = Rows.of(matrix, training.sample, basis.signs(training.columns))
        self.folds = training.inner_folds()
        if apart:
            self.logistic, self._fold_fits = (
                fit_logistic(self.rows, apart.fits[0].ridge),
                apart.fits,
            )
        else:
            self.logistic, self._fold_fits = tuned_logistic(self.rows, self.folds, training.threads)
        self._apart = apart.rows if apart else []
        self._sampled = None  # the folds' own copy of their rows, where that is the lesser part
        if self.folds and not apart and (self.folds.fold_of < 0).mean() > 0.5:
            rows = np.flatnonzero(self.folds.fold_of >= 0)
            self._sampled = InnerFolds(self.folds.fold_of[rows]), self.rows.take(rows)
        self.unsearched = self.logistic.weights
        self._start = start.weights if start else None
        self._origin = start.weights if start else self.unsearched  # of the move that is guarded
        self._columns = training.columns

    def start_at(self, weights: np.ndarray, settings: Settings) -> bool:
        self._check_start(weights)
        trial = WeightTrial(self.rows, self.logistic, settings, None, Monitor())
        self._start = trial.fittest_first(weights)
        # The folds cannot judge a start, but one that loses even on these rows is no refuge.
        is_fit = trial.gap(self._start[0]) <= trial.gap(self.unsearched)
        self._origin = self._start[0] if is_fit else self.unsearched
        return is_fit

    def _check_start(self, weights: np.ndarray) -> None:
        names = list(map(quoted, self.basis.feature_names(self._columns)))
        if weights.shape[1] != self.rows.features:
            raise InputError(
                f"{option('start')} has {counted(weights.shape[1], 'weight')} a vector, but this "
                f"model has {counted(self.rows.features, 'feature')}: {listed(names)}. Give one "
                "weight for each and no bias, in the order of model.feature_names from a fit "
                "with the same rows and options."
            )
        signs = self.rows.signs
        if signs is not None and (wrong := (weights * signs < 0).any(axis=0)).any():
            raise InputError(
                f"{option('start')} goes against {option('increasing')} or {option('decreasing')} "
                f"in its weights for {listed([names[p] for p in np.flatnonzero(wrong)])}. Set "
                "those to 0, or change their sign."
            )

    def search(self, settings: Settings, monitor: Monitor) -> Trial:
        alone = settings.restarts == 1 and bool(self._apart or self._sampled)
        trial = WeightTrial(self.rows, self.logistic, settings, self._start, monitor, alone=alone)
        run_method(trial)
        return trial

    def check(self, fold: int, settings: Settings, monitor: Monitor) -> Check:
        # Not from the start's weights, which may have seen this fold.
        seen, start = self._fold_rows(fold, unseen=False), self._fold_fits[fold]
        trial = WeightTrial(seen, start, _in_fold(settings), None, monitor, alone=not self._apart)
        run_method(trial)
        candidates = np.array([part_way(seen, start.weights, trial.best, s) for s in SHARES])
        unseen = self._fold_rows(fold, unseen=True)
        along = trial.rates_by(exact_fitness(unseen, start, settings.target).describe)
        return Check(candidates, unseen_merits(unseen, start, candidates, settings), along)

    def unseen_rates(self, check: Any) -> PhaseRates:
        return check.along or {}

    def choose(self, best: np.ndarray, checks: list[Check]) -> Choice:
        fits = tuple(fit.weights for fit in self._fold_fits)
        if not checks:
            unmoved = np.array_equal(best, self.unsearched)
            return Choice(best, None, list(fits) if unmoved else [], unsearched_in_folds=fits)
        origin = self._origin
        before, after = map(self.rows.unit_spread, (origin, best))
        moved = not np.allclose(before, after, atol=1e-5)
        kept = share_to_keep([check.merits for check in checks]) if moved else 0.0
        # The folds know nothing of the start's weights.
        in_folds = [c.candidates[SHARES.index(kept)] for c in checks if self._start is None]
        return Choice(
            part_way(self.rows, origin, best, kept), kept, in_folds, unsearched_in_folds=fits
        )

    def in_folds(self, checks: list[Check]) -> list[np.ndarray]:
        kept = share_to_keep([check.merits for check in checks])
        return [check.candidates[SHARES.index(kept)] for check in checks]

    def floor(self, settings: Settings, training: TrainingSet) -> Floor | None:
        return floor_for_weights(
            settings, training.sample, lambda: self.rows.scores(self.unsearched)
        )

    def to_floor(self, choice: Choice, floor: Floor, threads: int) -> Choice:
        """The penalised fit, to a floor that is raised by what the inner folds lose of it."""
        ratio, in_folds = floor.ratio, choice.in_folds
        if self.folds:
            ratio, moved = self._floor_in_folds(choice, floor, threads).with_allowance()
            in_folds = moved if in_folds else []
        genome = fit_to_floor(self.rows, choice.genome, self.logistic.ridge, floor.at(ratio))
        return choice._replace(genome=genome, in_folds=in_folds)

    def in_folds_under(
        self,
        ratio: float | None,
        choice: Choice,
        floor: Floor,
        settings: Settings,
        monitor: Monitor,
    ) -> list[np.ndarray]:
        folds = self._floor_in_folds(choice, floor, thread_count(settings.threads))
        return folds.starts if ratio is None else folds.under(ratio)[0]

    def _floor_in_folds(self, choice: Choice, floor: Floor, threads: int) -> FloorInFolds:
        """Where the folds did not repeat the search, their logistic fits stand in for it."""
        assert self.folds is not None
        starts = choice.in_folds or [fit.weights for fit in self._fold_fits]
        return FloorInFolds(
            self.folds, self._fold_rows, starts, self.logistic.ridge, floor, threads
        )

    def fitted(self, genome: np.ndarray) -> Fitted:
        return Fitted(self.basis, genome)

    def as_weights(self, genomes: np.ndarray) -> np.ndarray:
        return genomes

    def fold_scores(self, genome: np.ndarray, fold: int) -> np.ndarray:
        return self._fold_rows(fold, unseen=True).cells.exact_scores(genome)

    def _fold_rows(self, fold: int, *, unseen: bool) -> Rows:
        assert self.folds is not None
        if self._apart:
            return self._apart[fold][unseen]
        folds, rows = self._sampled or (self.folds, self.rows)
        return (folds.unseen if unseen else folds.seen)(rows, fold)

    def training_scores(self, models: dict[str, Fitted], table: Table) -> dict[str, np.ndarray]:
        if not self._out_of_fold:
            return super().training_scores(models, table)
        return {name: self.rows.cells.exact_scores(m.weights) for name, m in models.items()}


def _in_fold(settings: Settings) -> Settings:
    """The seeds make most of the move, so a shorter GA shows as well whether it holds up.

    Without all of them, or with a fitness, operators or budget of the user's, it may not.
    """
    own = callable(settings.fitness) or settings.toolbox is not None or settings.evaluations
    budget = FOLD_POPULATIONS * settings.population
    if own or set(settings.seeds) != set(SEEDS) or budget >= EVALUATIONS:
        return settings
    return replace(settings, evaluations=budget)
