"""Whether the target will be met on new rows, and what to do about it."""

from evoroc.errors import InputError
from evoroc.evaluation.headline import Outcome
from evoroc.evaluation.structure import BASELINE, Block, Summary
from evoroc.models.kind import ModelKind
from evoroc.target import Target
from evoroc.wording import option


def verdict(block: Block, target: Target, *, certified: bool, set_here: bool) -> str:
    """'met', 'missed' or 'unclear' for new rows, from the intervals.

    `set_here` says that these rows set the threshold, which could then have gone elsewhere.
    """
    if "intervals" not in block:
        return "unclear" if block["met"] else "missed"
    intervals, held = block["intervals"], target.held[0]
    if held == "precision" and not block["flagged"]:  # which no guarantee makes up for
        return "missed"
    sure, hopeless = [], []
    for rate, aim in target.kind.promises.items():
        low, high = intervals[rate]
        if rate == held and certified:
            continue
        if rate != held and set_here and not certified:
            high = max(high, intervals["ca_at_cr"][1])
        sure.append(high <= aim if rate == "flagged" else low >= aim)
        hopeless.append(low > aim if rate == "flagged" else high < aim)
    return "missed" if any(hopeless) else "met" if all(sure) else "unclear"


def advice(summary: Summary, outcome: Outcome, kind: ModelKind) -> str:
    """One sentence that a manager could act on."""
    block, target, stands = outcome.block, outcome.target, outcome.standing
    if summary["holdout"] is None:
        return (
            "Do not plan on these optimistic figures: train again with a holdout, or certify the "
            "model on new rows."
        )
    if outcome.optimistic:
        return "Do not plan on these optimistic figures: evaluate the model on new rows."
    if block["flagged"] == 0 and summary["threshold_set_on"] is None:
        side, change = ("above", "higher") if kind.stored.negated_as else ("below", "lower")
        return f"Every score lies {side} this threshold, so give a {change} {option('threshold')}."
    if block["flagged"] == 0:
        return "This model flags nobody at this target, so ease the target before using it."
    low, high = block["intervals"]["ca"]
    expect = f"expect to find {low:.0%} to {high:.0%} of {outcome.positives}"
    if not block["beats_chance"]:
        return "Do not use this model yet: look for better columns, or add rows."
    if outcome.loses_money:
        return "At these prices you would lose money, so do not act on these flags."
    if outcome.unequal:
        return _on_impact(outcome)
    if "trade" in summary and not summary["trade"]["reached"]:
        return (
            f"Training did not reach the floor, so lower {option('min_impact_ratio')} or try "
            f"another kind of model; with this one, {expect}."
        )
    if (champion := summary["champion"]) and champion["finding"] == "loss":
        return f"Keep {champion['name']}, and look for better columns or another kind of model."
    if champion and champion["finding"] != "gain":
        return f"Keep {champion['name']} for now: these rows do not show that a change would gain."
    if outcome.behind_baseline and outcome.has_floor:
        worth = f"the floor is worth what it costs beside {BASELINE}, which has none"
        return f"Use it if {worth}; {expect}."
    if outcome.behind_baseline:
        return f"{kind.advice_if_behind}; {option('model', 'auto')} looks for a better one."
    if summary["threshold_set_on"] is None and stands in ("too few", "missed"):
        return f"Your threshold departs from the target, {target}; at it, {expect}."
    if stands in ("too few", "far"):
        return f"Look at the other cut-offs before you use this one, at which you can {expect}."
    if stands == "missed":
        return f"Agree a lower target or find better columns, since you can only {expect}."
    act, is_list = f"Replace {champion['name']}" if champion else "Go ahead", target.contact
    again = f"before promising {target}, run again with {option('confidence', 0.95)}"
    # A list's length is in the user's own hands, so it needs no guarantee.
    may_certify = not is_list and not summary["guarantee"] and _can_certify(block, target)
    if stands == "nearly":
        act += " if that is near enough"
    if stands != "unclear":
        return f"{act}: {expect}{f'; {again}' * (may_certify and stands != 'met')}."
    if may_certify and low >= target.kind.promises["ca"]:  # only the held rate is in doubt
        return f"You can {expect}; {again}."
    return f"You can {expect}, but do not promise the target until more rows confirm it."


def _on_impact(outcome: Outcome) -> str:
    columns = " and ".join(impact["column"] for impact in outcome.unequal)
    remedy = f"train with {option('min_impact_ratio', 0.9)} to see what a fairer model would cost"
    if outcome.has_floor:
        remedy = (
            f"try a higher {option('min_impact_ratio')}, another kind of model or another target"
        )
    return f"Have its effect on the groups of {columns} reviewed before you use it, and {remedy}."


def _can_certify(block: Block, target: Target) -> bool:
    try:
        target.kind.certified_rank(block["positives"], block["rows"] - block["positives"], 0.95)
    except InputError:
        return False
    return True
