"""The sentence that a validation opens with. docs/how-it-works/monitoring.md has its rules."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evoroc.evaluation.assessment import FEW_ROWS, Scored
from evoroc.evaluation.cut_offs import short_threshold
from evoroc.evaluation.impact_wording import limit_text, ratio_text
from evoroc.evaluation.promise import Change, catch_change, rate_change
from evoroc.evaluation.structure import Evaluation, Recommendation, rate_of
from evoroc.evaluation.thresholds import set_threshold
from evoroc.roc.sample import Sample
from evoroc.scoring.drift import Shift
from evoroc.scoring.file import StoredModel
from evoroc.wording import listed, percent

MATTERS = 0.1  # a change of less than this share of the catch, or of the target's budget, does not
LARGE_FALL = 0.25  # of the catch: worth a mention, even where chance could explain it
ENOUGH_ROWS = 3 * FEW_ROWS  # of each class, to call a model no better than chance
_HELD = {
    "flagged": "it flags {:.1%} of the rows",
    "cr": "it leaves {:.1%} of the negatives alone",
    "ca": "it finds {:.1%} of the positives",
    "precision": "{:.1%} of its flags are right",
}


@dataclass(frozen=True)
class Case:
    """All that the recommendation rests on."""

    stored: StoredModel
    result: Evaluation
    rows: Scored
    shifts: list[Shift]  # the score's first
    labelled: bool
    loses_money: bool = False
    optimistic: bool = False  # training saw these rows
    latest: tuple[str, np.ndarray, Sample] | None = None  # the last period that has outcomes
    part_failed: bool = False  # such as one rule, which a warning names

    @property
    def fewest(self) -> float:
        sample = self.rows.sample
        return min(map(sample.effective_units, sample.classes.values()))

    @property
    def decides_nothing(self) -> bool:
        """The threshold flags none of many rows, or all."""
        return self.fewest >= ENOUGH_ROWS and not 0 < self.result["flagged"] < 1


def recommendation(case: Case) -> Recommendation:
    if why := _why_retrain(case):
        return _saying("retrain", f"Retrain the model: {why}")
    if moved := _moved_threshold(case):
        return moved
    if case.decides_nothing and not case.result["flagged"]:
        return _saying("retrain", "Retrain the model for an easier target: it flags nobody")
    if case.loses_money and case.fewest >= ENOUGH_ROWS:
        return _saying("retrain", "Retrain the model: its flags lose money at training's prices")
    if case.part_failed:
        return _saying("retrain", "Retrain the model: a part of it has stopped working")
    return _saying("keep", _why_keep(case))


def _saying(
    action: Literal["keep", "move threshold", "retrain"], text: str, threshold: float | None = None
) -> Recommendation:
    return {"action": action, "text": f"{text}.", "threshold": threshold}


def _why_retrain(case: Case) -> str | None:
    result = case.result
    for impact in result["impact"]:
        if impact["finding"] == "under":
            ratio, limit = ratio_text(impact), limit_text(impact)
            return f"its impact ratio for {impact['column']} is {ratio}, under {limit}"
    if not case.labelled:
        if not case.shifts[0].unstable:
            return None
        return (
            f"its scores have drifted far from training's (PSI {result['score_psi']:.2f}), though "
            "you should first rule out a fault in the data"
        )
    parts = [("", case.rows.scores["model"], case.rows.sample), *filter(None, [case.latest])]
    for period, scores, sample in parts:
        catch = catch_change(case.stored, scores, sample)
        if catch.now < catch.then and catch.exceeds(MATTERS * catch.then):
            return (
                f"{f'in {period} ' * bool(period)}it finds {catch.now:.0%} of {_positives(case)} "
                f"where training found {catch.then:.0%} with the same share of false alarms, and "
                "no threshold can mend that"
            )
    if not (result["beats_chance"] or case.decides_nothing) and case.fewest >= ENOUGH_ROWS:
        held = case.stored.target.held[0]
        if held == "precision" or not _held_change(case).exceeds(0):  # or the threshold is to blame
            return "on these rows it may be no better than chance"
    for other in filter(None, (result["champion"], result["against"])):
        if other["finding"] == "loss":
            behind = -100 * other["estimate"]
            return f"it does worse than {other['name']}, by {behind:.1f} percentage points"
    return None


def _held_change(case: Case) -> Change:
    """Of the rate that the threshold is there to hold."""
    (held, aim), sample = case.stored.target.held, case.rows.sample
    flags = case.rows.scores["model"] >= case.stored.threshold
    counted, rows = {
        "flagged": (sample.population, np.ones_like(flags)),
        "cr": (sample, ~sample.positive),
        "ca": (sample, sample.positive),
        "precision": (sample.population, flags),
    }[held]
    then = dict[str, float | None](**case.result["promised"])[held]
    now, units = rate_of(case.result, held), counted.effective_units(rows)
    return rate_change(case.stored, aim if then is None else then, now, units, len(sample))


def _moved_threshold(case: Case) -> Recommendation | None:
    """Where the held rate has moved away from the target, and another threshold brings it back."""
    stored, rows, (held, aim) = case.stored, case.rows, case.stored.target.held
    if not (case.labelled or held == "flagged") or (stored.target.two_sided and case.result["met"]):
        return None
    change, miss = _held_change(case), stored.target.kind.miss
    fails = change.now > aim if held == "flagged" else change.now < aim
    worse = miss(change.now) > miss(change.then) or (fails and miss(change.now) > MATTERS)
    if not (case.decides_nothing or (worse and change.exceeds(MATTERS * min(aim, 1 - aim)))):
        return None
    new = set_threshold("model", None, rows)
    cut = new.curve.cut_at(new.score)
    if cut == new.curve.cut_at(stored.threshold):
        return None
    if not cut:
        return _saying("retrain", f"Retrain the model: no threshold now gives {stored.target}")
    threshold = new.score if stored.cuts_integers else short_threshold(new.score, new.curve)
    text = (
        f"Move the threshold to {stored.flagged_scores(threshold)}: "
        f"{_HELD[held].format(change.now)}, where the target is {percent(aim)}"
    )
    text += ", but it is not shown to rank worse than in training" * case.labelled
    return _saying("move threshold", text, stored.as_typed(threshold))


def _why_keep(case: Case) -> str:
    result, then = case.result, case.result["promised"]
    drifted = [own.column for own in case.shifts[1:] if own.unstable]
    drift = f"; but look into the drift in {listed(drifted, 3)}" * bool(drifted)
    if not case.labelled:
        return (
            f"Keep the model for now: it flags {result['flagged']:.1%} of the rows against "
            f"{then['flagged']:.1%} in training, and only outcomes can show whether it is still "
            f"right{drift}"
        )
    if case.optimistic:
        return "Keep the model for now: training saw these rows, so check it on new ones"
    if case.fewest < ENOUGH_ROWS:
        return f"Keep the model for now: these rows are too few to show a change{drift}"
    if result["ca"] < (1 - LARGE_FALL) * then["ca"]:
        return (
            f"Keep the model for now: it finds only {result['ca']:.0%} of {_positives(case)} where "
            f"training promised {then['ca']:.0%}, but more rows must confirm that fall{drift}"
        )
    missed = ", although it misses the target" * (result["verdict"] == "missed")
    return (
        f"Keep the model: it finds {result['ca']:.0%} of {_positives(case)} where training "
        f"promised {then['ca']:.0%}, and shows no decline that matters{missed}{drift}"
    )


def _positives(case: Case) -> str:
    return "the positives" + (f"' {case.stored.value.column}" if case.stored.value else "")
