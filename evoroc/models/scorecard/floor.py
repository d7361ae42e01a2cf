"""The floor on the impact ratio for scorecards.

Fitted points would follow the likelihood alone. So a genome has a tilt for each protected group:
its points are fitted as if that group's log odds were so much higher. They still read no group.
"""

import numpy as np

from evoroc.models.scorecard.candidates import curvatures_of
from evoroc.models.scorecard.fitness import ScorecardFitness
from evoroc.models.scorecard.rows import BinnedRows
from evoroc.models.scorecard.stepwise import stepwise_card
from evoroc.search.floor import Floor

TILT_UNIT = 0.01  # of a gene, in log odds
SEED_TILTS = np.geomspace(10, 2000, 16)  # in those units


class ScorecardFloor:
    """Called with genomes, it gives their shortfalls at the cut-offs near the target."""

    def __init__(self, floor: Floor, rows: BinnedRows, fitness: ScorecardFitness) -> None:
        self._floor, self._rows, self._fitness = floor, rows, fitness
        curvatures, pulls = curvatures_of(rows.smooth.log_odds, rows.weight), []
        self._columns = []  # for each protected one, each row's part of its group, and that group
        for own in (own for own in floor.columns if own.stop > own.start):
            parts, group_of = np.zeros(len(curvatures)), np.zeros(len(curvatures), np.int64)
            for group, members in enumerate(floor.members[own]):
                parts[members], group_of[members] = floor.parts[own][group], group
                inside = np.bincount(members, minlength=len(curvatures))
                centred = inside - np.average(inside, weights=curvatures)
                pulls.append(rows.ranked.sums(TILT_UNIT * curvatures * centred))
            self._columns.append((parts, group_of))
        # (groups, cuts): how each tilt moves the moments.
        self.pulls = np.reshape(pulls, (len(floor.members), len(rows.cuts.column)))

    def __call__(self, genomes: np.ndarray) -> np.ndarray:
        return self._floor.of_cuts(self._fitness.flagged(genomes), self._shares(genomes))

    def seeds(self) -> np.ndarray:
        """Stepwise fits with ever larger tilts, against the groups that are flagged most."""
        rows, floor = self._rows, self._floor
        flagged = self._shares(rows.stepwise[None])[0]
        at = floor.cut_off.kind.misses(*self._fitness.flagged(rows.stepwise[None]))[0].argmin()
        direction = np.zeros(len(floor.members))
        short = self(rows.stepwise[None])[0] > 0
        for own in (own for own, fails in zip(floor.columns, short, strict=True) if fails):
            logs = np.log(flagged[at, own] + 0.01)
            direction[own] = (logs.mean() - logs) / (np.ptp(logs) or 1)
        tilts = np.rint(SEED_TILTS[:, None] * direction).astype(np.int32)
        tilts = tilts[tilts.any(axis=1)]
        moments = rows.cuts.moments + tilts @ self.pulls
        cuts = [stepwise_card(rows.cuts._replace(moments=own))[0] for own in moments]
        wishes = np.reshape(cuts, (len(tilts), rows.cuts.max_cuts))
        return np.hstack([rows.with_fitted_points(wishes, moments), tilts])

    def _shares(self, genomes: np.ndarray) -> np.ndarray:
        """(genomes, cells, groups): the share of each that a cell and all higher ones hold."""
        histograms = self._fitness.histograms
        shares = [histograms.by_group(genomes, *own) for own in self._columns]
        none = np.zeros((len(genomes), 0, histograms.cells))
        return np.hstack([none, *shares])[:, :, ::-1].cumsum(axis=2).swapaxes(1, 2)
