"""Whether the target will be met on new rows, and what to do about it."""

import math
from typing import Any

from evoroc.errors import InputError
from evoroc.evidence.assessment import Block
from evoroc.roc.guarantee import certified_rank, upper_bound
from evoroc.target import Target


def verdict(block: Block, target: Target, *, certified: bool, set_here: bool) -> str:
    """'met', 'missed' or 'unclear' for new rows, from the intervals.

    `set_here` says that these rows set the threshold, which could then have gone elsewhere.
    """
    if "intervals" not in block:
        return "unclear" if block["met"] else "missed"
    intervals, (held, share) = block["intervals"], target.held
    aims = {held: share} | ({"ca": target.ca} if target.two_sided else {})
    sure, hopeless = [], []
    for rate, aim in aims.items():
        low, high = intervals[rate]
        if rate == held and certified:
            continue
        if rate != held and set_here and not certified:
            high = max(high, intervals["ca_at_cr"][1])
        sure.append(high <= aim if rate == "flagged" else low >= aim)
        hopeless.append(low > aim if rate == "flagged" else high < aim)
    return "missed" if any(hopeless) else "met" if all(sure) else "unclear"


def nearest_targets(
    block: Block, target: Target, confidence: float | None
) -> list[dict[str, float]]:
    """Where both rates cannot be met on these rows: keep either, and ask less of the other."""
    if target.ca is None or target.cr is None or block["met"]:
        return []
    cr, negatives = block["cr_at_ca"], block["rows"] - block["positives"]
    if confidence:  # the CR that can be guaranteed there
        cr = 1 - float(upper_bound(round((1 - cr) * negatives), negatives, 1 - confidence))
    ca, cr = (math.floor(rate * 1000) / 1000 for rate in (block["ca"], cr))
    easier = [{"ca": ca, "cr": target.cr}, {"ca": target.ca, "cr": cr}]
    return [rates for rates in easier if all(rates.values()) and rates["cr"] <= target.cr]


def advice(summary: dict[str, Any], target: Target) -> str:
    """One sentence that a manager could act on."""
    block = summary["holdout"]
    if block is None:
        return (
            "Do not plan on these optimistic figures: train again with a holdout, or certify the "
            "model on new rows."
        )
    if block["flagged"] == 0:
        return "This model flags nobody at this target, so ease the target before using it."
    low, high = block["intervals"]["ca"]
    customers = "these synthetic customers" if summary["synthetic"] else "customers"
    outcome = (
        f"flag about {100 * block['flagged']:.3g}% of {customers} "
        f"to catch about {block['ca']:.0%} of the positives (likely {low:.0%} to {high:.0%})"
    )
    if low <= block["flagged"]:
        return f"Do not use this model yet: you would {outcome}, which chance might do as well."
    if summary["money"] and summary["money"]["model"] <= 0:
        return f"At these prices the contacts lose money: you would {outcome}."
    if summary["verdict"] == "met":
        return f"Go ahead: {outcome}."
    if summary["verdict"] == "missed":
        return f"Agree a lower target or find better columns, since you can only {outcome}."
    only_held_rate_in_doubt = not target.two_sided or low >= (target.ca or 0)
    if summary["guarantee"] is None and only_held_rate_in_doubt and _can_certify(block, target):
        return f"You can {outcome}; before promising {target}, run again with --confidence 0.95."
    return f"You can {outcome}, but do not promise the target until more rows confirm it."


def _can_certify(block: Block, target: Target) -> bool:
    try:
        certified_rank(target, block["positives"], block["rows"] - block["positives"], 0.95)
    except InputError:
        return False
    return True
