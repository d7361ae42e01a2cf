"""For honesty.py: how often the intervals of the impact ratio and of a period hold the truth."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from evoroc.evaluation.groups import Grouping
from evoroc.evaluation.impact import FOUR_FIFTHS, compared_groups
from evoroc.evaluation.periods import gini_with_interval
from evoroc.roc.sample import Sample
from evoroc.scoring.stability import Histogram

SEPARATION, POSITIVE = 1.5, 0.1  # of the classes' normal scores; the share of positives


@dataclass(frozen=True)
class Scenario:
    """The threshold flags a fifth of each sample, as a holdout's would, and the truth is at it."""

    shifts: tuple[float, ...]  # of each group's scores
    sizes: tuple[float, ...] | None = None  # each group's share of the rows, if they differ
    rows: int = 2000
    favourable: str = "unflagged"
    weight_spread: float = 0.0  # log-normal; rows with higher noise are sampled less
    together: int = 1  # rows that share their group, their label and most of their noise
    negatives_kept: float = 1.0

    def sample(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Sample]:
        units = self.rows // self.together
        of_unit = np.arange(units).repeat(self.together)
        group = rng.choice(len(self.shifts), units, p=self.sizes)[of_unit]
        share = POSITIVE / (POSITIVE + (1 - POSITIVE) * self.negatives_kept)
        positive = (rng.random(units) < share)[of_unit]
        noise = 0.9**0.5 * rng.normal(size=units)[of_unit] + rng.normal(0, 0.1**0.5, self.rows)
        weight = None
        if spread := self.weight_spread:  # which tilts N(-spread / 2, 1) back to N(0, 1)
            noise -= spread / 2
            weight = np.exp(spread * (noise / 2 + rng.normal(0, 0.75**0.5, self.rows)))
        base_rate = POSITIVE if self.negatives_kept < 1 else None
        sample = Sample(positive, of_unit if self.together > 1 else None, base_rate, weight)
        return np.array(self.shifts)[group] + noise + SEPARATION * positive, group, sample

    def ratio(self, threshold: float) -> float:
        above = norm.sf(threshold - np.array(self.shifts) - [[SEPARATION], [0]])
        flagged = np.array([POSITIVE, 1 - POSITIVE]) @ above
        shares = flagged if self.favourable == "flagged" else 1 - flagged
        return float(shares.min() / shares.max())


SCENARIOS = {
    "two groups": Scenario((0, 0.6)),
    "two groups, 20,000 rows": Scenario((0, 0.6), rows=20_000),
    "two equal groups": Scenario((0, 0)),
    "two nearly equal groups": Scenario((0, 0.05), rows=20_000),
    "a group of 3% of the rows": Scenario((0, 0.6), (0.97, 0.03)),
    "to be flagged is favourable": Scenario((0, 0.6), favourable="flagged"),
    "five groups, evenly apart": Scenario((0, 0.2, 0.4, 0.6, 0.8)),
    "twenty equal groups": Scenario((0,) * 20),
    "the same, where flagged is favourable": Scenario((0,) * 20, favourable="flagged"),
    "ten equal groups, and ten others": Scenario((0, 0.6) * 10, rows=5000),
    "weights": Scenario((0, 0.6), weight_spread=1),
    "weights, ten equal groups": Scenario((0,) * 10, weight_spread=1),
    "rows in fives": Scenario((0, 0.6), together=5),
    "rows in fives, ten equal groups": Scenario((0,) * 10, together=5),
    "a base rate": Scenario((0, 0.6), negatives_kept=0.1),
    "a base rate, ten equal groups": Scenario((0,) * 10, negatives_kept=0.1),
    "weights, fives and a base rate": Scenario(
        (0, 0.3, 0.6), weight_spread=0.5, together=5, negatives_kept=0.1
    ),
}


def impact_coverage(scenario: Scenario, samples: int) -> dict[str, float]:
    rng, totals = np.random.default_rng(0), dict.fromkeys(("true ratio", "covered", "width"), 0.0)
    totals["said to be under 0.8"], names = 0, list(map(str, range(len(scenario.shifts))))
    for _ in range(samples):
        scores, group, sample = scenario.sample(rng)
        cut = np.quantile(scores, 0.8, weights=sample.population_weight, method="inverted_cdf")
        found = compared_groups(Grouping(group, names), scores > cut, sample, scenario.favourable)
        truth, (low, high) = scenario.ratio(cut), found[2] or (0, 0)
        figures = truth, low <= truth <= high, high - low, high < FOUR_FIFTHS
        for name, figure in zip(totals, figures, strict=True):
            totals[name] += float(figure)
    return {name: total / samples for name, total in totals.items()}


def period_coverage(rows: int, together: int, samples: int) -> dict[str, float]:
    """Of Gini, and of the PSI against 2,000 earlier rows where the scores have moved or not."""
    rng, covered = np.random.default_rng(0), Counter[str]()
    gini = 2 * norm.cdf(SEPARATION / 2**0.5) - 1
    for _ in range(samples):
        scores, _, sample = Scenario((0,), rows=rows, together=together).sample(rng)
        low, high = gini_with_interval(scores, sample)[1] or (-1, 1)
        covered["Gini"] += bool(low <= gini <= high)
        bins, noise = Histogram.of(rng.normal(size=2000)), scores - SEPARATION * sample.positive
        for name, shift in (("PSI, no drift", 0), ("PSI near 0.25", 0.5)):
            then, now = (np.diff(np.r_[0, norm.cdf(bins.cuts, own), 1]) for own in (0, shift))
            truth = ((now - then) * np.log(now / then)).sum()
            low, high = bins.psi_interval(
                bins.counts(noise + shift), sample.effective_units(), 0.95
            )
            covered[name] += bool(low <= truth <= high)
    return {name: count / samples for name, count in covered.items()}
