"""The smooth fitness, and refinement: climbing it at a falling temperature."""

from collections.abc import Iterator

import numpy as np

from evoroc.gradient.descent import Loss, Round, Rows, minimise, whiten, without_extras
from evoroc.gradient.kernels import add_soft_count, ignore_scale, mean_and_spread
from evoroc.target import Target

# In standard deviations of the scores.
SEED_TEMPERATURES = (0.15, 0.07)
REFINE_TEMPERATURES = (0.2, 0.1, 0.05, 0.025, 0.012, 0.006)
# Toward the start, for each example of the rarer class: few examples, a short leash.
RIDGE = 30.0


def smooth_gap(rows: Rows, target: Target, temperature: float, balanced: bool = True) -> Loss:
    """The fitness with sigmoids for its steps, up to a constant. Scale and bias do not matter."""
    positives, negatives = (0, rows.positives), (rows.positives, len(rows))
    # Each term: the rows that set a threshold, their share above it, the rows counted, a factor.
    terms, kind = [], target.kind
    if "ca_at_cr" in kind.measures:
        budgeted = (kind.first_budgeted(rows.positives), len(rows))
        terms.append((budgeted, kind.budget_share, positives, -1 / rows.classes[0]))
    if "cr_at_ca" in kind.measures:
        factor = 1 / rows.classes[balanced]
        terms.append((positives, kind.promises["ca"], negatives, factor))

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        mean, spread = mean_and_spread(scores)
        gap, slopes, spread = 0.0, np.zeros(len(scores), scores.dtype), spread + 1e-12
        for setters, share, counted, factor in terms:
            size = setters[1] - setters[0]
            wanted = min(max(share * size, 0.5), size - 0.5)
            rank = int(size - wanted)
            t = float(np.partition(scores[slice(*setters)], rank)[rank])
            if rows.counts is not None:
                wanted *= float(rows.counts[slice(*setters)].mean())
            width = temperature * spread
            gap += add_soft_count(
                scores, setters, wanted, t, counted, factor, width, slopes, rows.counts
            )
        ignore_scale(scores, mean, spread, slopes)
        return gap, slopes

    return without_extras(loss)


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
    whitening = whiten(rows, np.full(len(rows), 1 / len(rows), rows.cells.dtype), ridge)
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
