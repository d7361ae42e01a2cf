"""Which rows turn a score into a chance, and with values into an expected value."""

from collections.abc import Mapping

import numpy as np

from evoroc.evidence.assessment import Scored
from evoroc.model.calibration import Calibration, calibrate
from evoroc.roc.sample import Sample
from evoroc.training.learning import Learnt


def plain_calibration(learnt: Learnt, deciding: Scored, latest: bool) -> Calibration:
    """On rows that the weights never saw, where there are any; in time order, on the latest."""
    if learnt.out_of_fold and not latest:
        return calibrate(*learnt.out_of_fold)
    return calibrate(deciding.scores["model"], deciding.sample)


def value_calibrations(learnt: Learnt, training: Sample) -> dict[str, Calibration]:
    """For each model, where rows have values: held-out rows must stay unseen by the score."""
    if training.value is None:
        return {}
    fair = {name: (scores, training) for name, scores in learnt.scores.items()}
    fair |= {"model": learnt.out_of_fold} if learnt.out_of_fold else {}
    return {name: calibrate(*rows) for name, rows in fair.items()}


def expected(
    scores: Mapping[str, np.ndarray], calibrations: Mapping[str, Calibration], sample: Sample
) -> Mapping[str, np.ndarray]:
    if sample.value is None:
        return scores
    return {name: calibrations[name](own) * sample.value for name, own in scores.items()}
