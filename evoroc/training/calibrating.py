"""Which rows turn a score into a probability, and with values into an expected value."""

from collections.abc import Mapping

import numpy as np

from evoroc.evaluation.assessment import Scored
from evoroc.roc.sample import Sample
from evoroc.scoring.calibration import Calibration, calibrate
from evoroc.training.learning import Learnt


def plain_calibration(learnt: Learnt, deciding: Scored, latest: bool) -> Calibration:
    """On rows that the weights never saw, where there are any; in time order, on the latest."""
    if learnt.out_of_fold and not latest:
        return calibrate(learnt.out_of_fold.scores["model"], learnt.out_of_fold.sample)
    return calibrate(deciding.scores["model"], deciding.sample)


def value_calibrations(learnt: Learnt, training: Sample) -> dict[str, Calibration]:
    """Alike for each model, where rows have values: held-out rows must stay unseen by the score."""
    if training.value is None:
        return {}
    scores, sample = learnt.out_of_fold or (learnt.scores, training)
    return {name: calibrate(own, sample) for name, own in scores.items()}


def expected(
    scores: Mapping[str, np.ndarray], calibrations: Mapping[str, Calibration], sample: Sample
) -> Mapping[str, np.ndarray]:
    if sample.value is None:
        return scores
    return {name: calibrations[name](own) * sample.value for name, own in scores.items()}
