"""The model against another score of the same rows: the champion's, or another run's."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evoroc.errors import InputError
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.groups import shares_of
from evoroc.evaluation.money import Campaign
from evoroc.evaluation.structure import Moved, ReferenceGain
from evoroc.evaluation.ties import with_ties_split
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.settings import Prices, Settings
from evoroc.tables.table import Categories, Examples
from evoroc.wording import counted, option, places, quoted

BACKWARDS_Z = 2.0


@dataclass(frozen=True)
class ReferenceModel:
    result: ReferenceGain
    curve: Curve  # the reference model's
    warnings: list[str]


def champion_scores(examples: Examples) -> tuple[str, np.ndarray, list[str]] | None:
    """Its name, its scores with gaps ranked last, and any warning."""
    if (champion := examples.by_role.get("champion")) is None:
        return None
    name, scores = champion.column.name, champion.values
    where = f"{examples.source}: the {option('champion')} column {quoted(name)}"
    if isinstance(scores, Categories) or champion.column.kind != "number":
        raise InputError(
            f"{where} must hold numbers, higher for a likelier positive. Turn grades or words "
            "into numbers, or name another column."
        )
    known = scores[~np.isnan(scores)]
    if not len(known) or known.min() == known.max():
        raise InputError(f"{where} is empty or constant, so it ranks nobody. Name another column.")
    warnings = []
    if len(gaps := champion.places[np.isnan(scores)]):
        warnings.append(
            f"{where} has no score for {counted(len(gaps), 'row')}, on "
            f"{places(champion.unit, gaps[:12].tolist(), len(gaps))}. They rank last, which may "
            "flatter the model."
        )
    last = math.nextafter(float(known.min()), -math.inf)
    return name, np.where(np.isnan(scores), last, scores), warnings


def check_champion(examples: Examples, settings: Settings) -> None:
    """Before training, so that none is wasted."""
    if champion_scores(examples) and not settings.holdout:
        raise InputError(
            f"Training rows flatter the model, so {option('champion')} is compared on held-out "
            f"ones. Give {option('holdout', 0.2)}, say."
        )


def against_champion(
    rows: Scored, examples: Examples, chosen: np.ndarray | slice, prices: Prices | None
) -> ReferenceModel | None:
    """`rows` are the `chosen` ones of the examples."""
    if (champion := champion_scores(examples)) is None:
        return None
    name, scores, warnings = champion
    found = compare_with(rows, name, scores[chosen], prices)
    return replace(found, warnings=warnings + found.warnings)


def compare_with(
    rows: Scored, name: str, scores: np.ndarray, prices: Prices | None = None
) -> ReferenceModel:
    """Both get the threshold that holds the target on these rows."""
    tied = replace(rows, scores={"model": rows.scores["model"], "rival": scores}, thresholds={})
    pair, curve = with_ties_split(tied), tied.curves["rival"]
    gain = pair.gain("rival")
    ours, theirs = (own >= pair.threshold(side) for side, own in pair.scores.items())
    warnings = []
    if _runs_backwards(curve, rows.sample):
        gain["finding"] = "none shown"
        warnings.append(
            f"{quoted(name)} runs backwards (AUC {curve.area:.2f}): its higher scores are less "
            "often positive, so no gain over it is claimed. If lower means riskier there, negate "
            "the column."
        )
    model, reference = (pair.block(side, pair.threshold(side)) for side in pair.scores)
    money = None
    if campaign := Campaign.of(curve, prices):
        money = campaign.profit(
            model["ca"] - reference["ca"], model["flagged"] - reference["flagged"]
        )
    result: ReferenceGain = {
        **gain,
        "name": name,
        "ties_split": pair is not tied,
        "model": model,
        "rival": reference,
        "money": money,
        "both": _moved(ours & theirs, rows.sample),
        "newly_flagged": _moved(ours & ~theirs, rows.sample),
        "no_longer_flagged": _moved(~ours & theirs, rows.sample),
    }
    return ReferenceModel(result, curve, warnings)


def _moved(members: np.ndarray, sample: Sample) -> Moved:
    part = shares_of(members, sample)
    return {
        "rows": int(members.sum()),
        "positives": int((members & sample.positive).sum()),
        "share": part.rows,
        "precision": part.precision,
    }


def _runs_backwards(curve: Curve, sample: Sample) -> bool:
    """By the spread of Mann and Whitney's statistic for a score that knows nothing."""
    positives, negatives = map(sample.effective_units, sample.classes.values())
    noise = math.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    return curve.area < 0.5 - BACKWARDS_Z * noise
