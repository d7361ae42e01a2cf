"""The smooth fitness, and refinement: climbing it at a falling temperature."""

import math
from collections.abc import Iterator

import numpy as np

from evoroc.gradient.descent import NO_EXTRAS, Loss, Round, Rows, minimise, sigmoid, total, whiten
from evoroc.target import Target

# In standard deviations of the scores.
SEED_TEMPERATURES = (0.15, 0.07)
REFINE_TEMPERATURES = (0.2, 0.1, 0.05, 0.025, 0.012, 0.006)
# Toward the start, for each example of the rarer class: few examples, a short leash.
RIDGE = 30.0


def soft_flags(values: np.ndarray, share: float) -> tuple[float, np.ndarray]:
    """The t at which sigmoid(values - t) averages `share`, and each row's pull on that t."""
    share = min(max(share, 0.5 / len(values)), 1 - 0.5 / len(values))
    rank = int((1 - share) * len(values))
    t = float(np.partition(values, rank)[rank])
    precision = 8 * math.sqrt(np.finfo(values.dtype).eps)
    for _ in range(50):
        flags = sigmoid(values - t)
        pulls = flags * (1 - flags)
        flagged, pull = total(flags) + 1e-30, total(pulls) + 1e-30
        # Newton's step for the log of the share, which is nearly linear in the tail.
        step = math.log(flagged / (share * len(values))) * flagged / pull
        t += min(max(step, -2), 2)
        if abs(step) < precision:
            break
    return t, pulls / pull


def smooth_gap(rows: Rows, target: Target, temperature: float, balanced: bool = True) -> Loss:
    """The fitness with sigmoids for its steps, up to a constant. Scale and bias do not matter."""
    positives, negatives = slice(rows.positives), slice(rows.positives, None)
    # Each term: the rows that set a threshold, their share above it, the rows counted, a factor.
    terms = []
    if "ca_at_cr" in target.measures:
        setters = negatives if target.contact is None else slice(None)
        share = target.contact or 1 - target.held[1]
        terms.append((setters, share, positives, -1 / rows.positives))
    if target.ca is not None:
        factor = 1 / (rows.negatives if balanced else rows.positives)
        terms.append((positives, target.ca, negatives, factor))

    def loss(scores: np.ndarray, _: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        centred = scores - scores.mean()
        spread = float(centred.std()) + 1e-12
        values = centred / (spread * temperature)
        gap, slopes = 0.0, np.zeros_like(scores)
        for setters, share, counted, factor in terms:
            t, pulls = soft_flags(values[setters], share)
            flags = sigmoid(values[counted] - t)
            direct = factor * flags * (1 - flags)
            gap += factor * total(flags)
            slopes[counted] += direct
            slopes[setters] -= total(direct) * pulls
        slopes -= values * (float(slopes @ values) * temperature**2 / len(rows))
        return gap, slopes / (spread * temperature), NO_EXTRAS

    return loss


def smooth_rounds(
    rows: Rows,
    target: Target,
    start: np.ndarray,
    temperatures: tuple[float, ...],
    balanced: bool = True,
    steps: int = 20,
) -> Iterator[Round]:
    """A round for each temperature, each from the last, with a ridge toward the start."""
    anchor = rows.unit_spread(start)
    ridge = RIDGE / min(rows.positives, rows.negatives)
    whitening = whiten(rows, np.full(len(rows), 1 / len(rows)), ridge)
    parameters = np.append(anchor, 0)
    for temperature in temperatures:
        parameters = minimise(
            rows,
            smooth_gap(rows, target, temperature, balanced),
            parameters,
            ridge=ridge,
            whitening=whitening,
            anchor=anchor,
            tolerance=3e-4,
            steps=steps,
        )
        yield Round(rows.unit_spread(parameters))
