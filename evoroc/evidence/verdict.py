"""Whether the target will be met on new rows, and what to do about it."""

import math
from typing import Any

from evoroc.evidence.assessment import Block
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


def nearest_targets(block: Block, target: Target) -> list[dict[str, float]]:
    """Where both rates cannot be met on these rows: keep either, and ask less of the other."""
    if target.ca is None or target.cr is None or block["met"]:
        return []
    ca, cr = (math.floor(block[rate] * 1000) / 1000 for rate in ("ca", "cr_at_ca"))
    easier = [{"ca": ca, "cr": target.cr}] if ca else []
    # Under a guarantee, the CR at the target's CA can be enough and still not be provable.
    return easier + ([{"ca": target.ca, "cr": cr}] if 0 < cr < target.cr else [])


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
    if summary["verdict"] == "met":
        return f"Go ahead: {outcome}."
    if summary["verdict"] == "missed":
        return f"Agree a lower target or find better columns, since you can only {outcome}."
    if summary["guarantee"] is None and (not target.two_sided or low >= (target.ca or 0)):
        return f"You can {outcome}; before promising {target}, run again with --confidence 0.95."
    return f"You can {outcome}, but do not promise the target until more rows confirm it."
