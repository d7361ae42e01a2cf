"""The penalised fit on the inner folds, which show how much of a ratio is lost on new rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from evoroc.gradient.descent import Rows
from evoroc.models.certifiable import certifiable_target
from evoroc.models.training_set import FoldFits, InnerFolds, TrainingSet
from evoroc.roc.sample import Sample
from evoroc.runtime.threads import on_threads
from evoroc.search.expected import ranked
from evoroc.search.floor import Floor
from evoroc.search.floor_fit import fit_to_floor
from evoroc.settings import INNER_FOLDS, Settings

MARGIN = 0.5  # standard errors: less than a search needs, since the folds measure the fit's luck
NEGLIGIBLE = 0.003  # of a ratio


def floor_for_weights(
    settings: Settings, sample: Sample, scores: Callable[[], np.ndarray]
) -> Floor | None:
    """Such `scores` have few ties, so a guarantee's threshold lies right at its bound."""
    if (ratio := settings.min_impact_ratio) is None:
        return None
    cut_off = certifiable_target(settings, ranked(scores(), sample), sample, margin=0)
    return Floor(ratio, settings.favourable, sample, cut_off, MARGIN)


@dataclass(frozen=True)
class FloorInFolds:
    folds: InnerFolds
    rows: Callable[..., Rows]  # of (fold, unseen=)
    starts: list[np.ndarray]  # each fold's weights without a floor
    ridge: float
    floor: Floor
    threads: int

    def with_allowance(self) -> tuple[float, list[np.ndarray]]:
        """The floor plus what is lost of it on new rows, and each fold's weights for that."""
        weights, lost = self.under(self.floor.ratio)
        if lost < NEGLIGIBLE:
            return self.floor.ratio, weights
        ratio = min(self.floor.ratio + lost, 1)
        return ratio, self.under(ratio)[0]

    def under(self, ratio: float) -> tuple[list[np.ndarray], float]:
        """Each fold's weights, and how far their ratio falls on the rows that they did not see."""
        results = on_threads(partial(self._fit, ratio), range(INNER_FOLDS), self.threads)
        weights, seen, scores, samples = zip(*results, strict=True)
        if all(own is start for own, start in zip(weights, self.starts, strict=True)):
            return self.starts, 0.0
        return list(weights), float(np.mean(seen)) - self.floor.ratio_of(scores, samples)

    def _fit(self, ratio: float, fold: int) -> tuple[np.ndarray, float, np.ndarray, Sample]:
        rows, floor = (
            self.rows(fold, unseen=False),
            self.floor.at(ratio, self.folds.seen_rows(fold)),
        )
        weights = fit_to_floor(rows, self.starts[fold], self.ridge, floor)
        seen = floor.ratio_of([ranked(rows.scores(weights), floor.sample)], [floor.sample])
        sample = self.floor.sample.take(self.folds.unseen_rows(fold))
        return weights, seen, ranked(self.rows(fold, unseen=True).scores(weights), sample), sample


def unseen_scores(fits: FoldFits, training: TrainingSet, settings: Settings) -> list[np.ndarray]:
    """As `FoldFits.log_odds`, but under the floor."""
    folds = training.inner_folds()
    floor = floor_for_weights(settings, training.sample, lambda: training.line.log_odds)
    assert folds is not None and floor is not None

    def rows(fold: int, unseen: bool) -> Rows:
        return fits.rows[fold][unseen]

    starts, ridge = [fit.weights for fit in fits.fits], fits.fits[0].ridge
    _, weights = FloorInFolds(folds, rows, starts, ridge, floor, training.threads).with_allowance()
    return [rows(fold, unseen=True).cells.exact_scores(own) for fold, own in enumerate(weights)]
