"""What a model did when its threshold was set, and whether new rows show a change since."""

import math
from typing import NamedTuple

import numpy as np

from evoroc.evaluation.structure import Promised
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.scoring.file import StoredModel

# Standard errors, for 99%: several changes are tested, and rows that set a threshold flatter it.
Z = 2.58


def promised(stored: StoredModel) -> Promised:
    """The model stores three rates, from which precision follows unless CA counts a value."""
    evidence = stored.evidence
    ca, alarms, flagged = evidence.ca, 1 - evidence.cr, evidence.references[-1].flagged
    share = evidence.base_rate or ((flagged - alarms) / (ca - alarms) if ca != alarms else 0)
    precision = None
    if not stored.value and 0 < share < 1 and flagged:
        flagged = share * ca + (1 - share) * alarms
        precision = share * ca / flagged
    return {"flagged": flagged, "precision": precision, "ca": ca, "cr": evidence.cr}


class Change(NamedTuple):
    """A rate then and now, and how far apart chance alone could put the two."""

    then: float
    now: float
    noise: float

    def exceeds(self, least: float) -> bool:
        return abs(self.now - self.then) > max(least, self.noise)


def rate_change(stored: StoredModel, then: float, now: float, units: float, rows: int) -> Change:
    """`now` is a share of so many independent `units`, among all the new `rows`."""
    return Change(then, now, Z * math.sqrt(_variance(stored, then, now, units, rows)))


def catch_change(stored: StoredModel, scores: np.ndarray, sample: Sample) -> Change:
    """CA at the CR that was promised, which no threshold and no share of positives can alter."""
    curve, then, spent = Curve.of(scores, sample), stored.evidence.ca, 1 - stored.evidence.cr
    positives, negatives = map(sample.effective_units, sample.classes.values())

    def caught(alarms: float) -> float:
        return float(np.interp(alarms + 1e-12, curve.alarms / curve.negatives, curve.cas))

    # That CR's own noise moves the point along the curve.
    step = Z * math.sqrt(_variance(stored, spent, spent, negatives, len(sample)))
    moved = (caught(spent + step) - caught(spent - step)) / 2
    change = rate_change(stored, then, caught(spent), positives, len(sample))
    return change._replace(noise=math.hypot(change.noise, moved))


def _variance(stored: StoredModel, then: float, now: float, units: float, rows: int) -> float:
    """Of a difference of shares. Training's rows are taken to have been like the new ones."""
    evidence, units = stored.evidence, max(units, 1)
    before = evidence.scores.rows if evidence.scores else evidence.rows.held_out_count or rows
    spread = max(then * (1 - then), now * (1 - now), 1 / (units + 2))
    return spread / units * (1 + rows / before)
