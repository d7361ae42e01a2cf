"""From the models' own scores to expected values, by calibrations that saw only training rows."""

from collections.abc import Mapping

import numpy as np

from evoroc.model.calibration import Calibration, calibrate
from evoroc.roc.sample import Sample
from evoroc.training.learning import Learnt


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
