"""Whether the probabilities hold: predicted against observed, in bands of like risk."""

import numpy as np

from evoroc.evaluation.bootstrap import LEVEL
from evoroc.evaluation.structure import Band
from evoroc.roc.guarantee import share_interval
from evoroc.roc.sample import Sample

BANDS, LEAST_ROWS = 10, 20
SEVERAL, MATTERS = 3, 0.2  # bands; and as a share of a band's probability


def calibration_bands(probabilities: np.ndarray, sample: Sample) -> list[Band]:
    """About a tenth of the rows each, the lowest first. Equal probabilities stay together."""
    _, places, sizes = np.unique(probabilities, return_inverse=True, return_counts=True)
    bands = np.clip(len(sample) // LEAST_ROWS, 1, BANDS)
    band_of = ((sizes.cumsum() - sizes / 2) / len(sample) * bands).astype(int)[places]
    table: list[Band] = []
    for rows in (band_of == band for band in np.unique(band_of)):
        weight, positive = sample.population_weight[rows], sample.positive
        table.append(
            {
                "predicted": float(np.average(probabilities[rows], weights=weight)),
                "observed": float(np.average(positive[rows], weights=weight)),
                "interval": list(share_interval(sample.population, rows, positive, LEVEL)),
                "rows": int(rows.sum()),
            }
        )
    return table


def calibration_warnings(bands: list[Band]) -> list[str]:
    """Where several bands miss by more than chance, and by enough to matter."""
    missed = sum(
        not band["interval"][0] <= band["predicted"] <= band["interval"][1]
        and abs(band["observed"] - band["predicted"]) > MATTERS * band["predicted"]
        for band in bands
    )
    return [
        f"The probabilities are off in {missed} of {len(bands)} bands, so do not count money by "
        "them. The rates at the threshold do not depend on them."
    ] * (missed >= SEVERAL)
