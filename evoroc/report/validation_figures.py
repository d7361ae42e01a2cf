"""The pictures of the validation page."""

from functools import partial
from itertools import pairwise

import numpy as np

from evoroc.drawing.calibration import calibration_figure
from evoroc.drawing.monitoring import Bars, Panel, drift_figure, periods_figure
from evoroc.evaluation.validation import Validation
from evoroc.report.run_figures import Maker
from evoroc.scoring.drift import Shift
from evoroc.scoring.file import StoredModel
from evoroc.scoring.stability import UNSTABLE
from evoroc.tables.written import written

WORST_COLUMNS = 3


def validation_makers(found: Validation) -> dict[str, Maker]:
    stored, summary, source = found.stored, found.summary, found.source
    bars = [_bars(shift, stored) for shift in found.shifts[: 1 + WORST_COLUMNS]]
    makers: dict[str, Maker] = {"drift.png": partial(drift_figure, f"Drift: {source}", bars)}
    if bands := summary["calibration"]:
        makers["calibration.png"] = partial(calibration_figure, f"Calibration: {source}", bands)
    if periods := summary["periods"]:
        then = summary["promised"]
        panels = [
            Panel("flagged", "flagged, %", then["flagged"]),
            Panel("ca", "value found, %" if stored.value else "found (CA), %", then["ca"]),
            Panel("precision", "precision, %", then["precision"]),
            Panel("gini", "Gini"),
            Panel("score_psi", "score's PSI", UNSTABLE, "large drift"),
        ]
        known = [p for p in panels if any(dict(own)[p.key] is not None for own in periods)]
        makers["periods.png"] = partial(periods_figure, f"By period: {source}", periods, known)
    if found.has_kind_fields:
        makers |= stored.kind.figures(stored.fitted, stored.columns, found.model, None)
    return makers


def _bars(shift: Shift, stored: StoredModel) -> Bars:
    """Rare categories are pooled, and a bin that is empty both times is left out."""
    bins, name = shift.then, shift.column or "the score"
    negated = stored.basis.negated_as if stored.cuts_integers and not shift.column else None
    if bins.cuts:
        is_date = any(c.name == shift.column and c.kind == "date" for c in stored.columns)
        names = _ranges(bins.cuts, is_date, negated=bool(negated))
    else:
        names = [*bins.keys, "(others)" if bins.keys else "any value"]
    then, now = (
        np.r_[own[: len(names) - 1], own[len(names) - 1 : -1].sum(), own[-1]]
        for own in (np.array(bins.shares), shift.now)
    )
    kept, names = np.flatnonzero(then + now), [*names, "(missing)"]
    if negated:
        name, kept = f"the {negated.replace('_', ' ')}", kept[::-1]
    title = f"PSI {shift.psi:.2f}: {name}"
    return Bars(title, [names[own] for own in kept], then[kept].tolist(), now[kept].tolist())


def _ranges(cuts: tuple[float, ...], is_date: bool, negated: bool) -> list[str]:
    """Each bin by its upper end, with as few digits as tell the cuts apart."""
    for digits in range(3, 18):
        rounded = [cut // 1 if is_date else float(f"{cut:.{digits}g}") for cut in cuts]
        if all(low < high for low, high in pairwise(rounded)):
            break
    texts = [written(-cut if negated else cut, is_date) for cut in rounded]
    within, beyond = ("from", "under") if negated else ("to", "over")
    return [*(f"{within} {text}" for text in texts), f"{beyond} {texts[-1]}"]
