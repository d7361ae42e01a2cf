"""Whether the target will be met on new rows, and what to do about it."""

from evoroc.errors import InputError
from evoroc.evidence.headline import beats_chance
from evoroc.evidence.structure import Block, Summary
from evoroc.target import Target
from evoroc.wording import brief, option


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


def advice(summary: Summary, target: Target, loses_money: bool) -> str:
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
    value = summary["counted_by"].get("value")
    catch, positives = ("reach", f"positives' {value}") if value else ("catch", "positives")
    outcome = (
        f"flag about {brief(100 * block['flagged'])}% of {customers} "
        f"to {catch} about {block['ca']:.0%} of the {positives} (likely {low:.0%} to {high:.0%})"
    )
    if not beats_chance(block):
        return f"Do not use this model yet: you would {outcome}, which chance might do as well."
    if loses_money:
        return f"At these prices the contacts lose money: you would {outcome}."
    if (champion := summary["champion"]) and champion["finding"] == "loss":
        return f"Keep {champion['name']}, and look for better columns or another kind of model."
    if champion and champion["finding"] != "gain":
        return f"Keep {champion['name']} for now: these rows do not show that a change would gain."
    again = f"before promising {target}, run again with {option('confidence', 0.95)}"
    if summary["headline"]["tone"] == "good":
        act = f"Replace {champion['name']}" if champion else "Go ahead"
        # A list's length is in the user's own hands, so it needs no guarantee.
        unsure = summary["verdict"] != "met" and target.held[0] != "flagged"
        return f"{act}: {outcome}{f'; {again}' * (unsure and _can_certify(block, target))}."
    if summary["verdict"] == "missed":
        return f"Agree a lower target or find better columns, since you can only {outcome}."
    only_held_rate_in_doubt = target.held[0] == "ca" or low >= target.kind.promises.get("ca", 0)
    if summary["guarantee"] is None and only_held_rate_in_doubt and _can_certify(block, target):
        return f"You can {outcome}; {again}."
    return f"You can {outcome}, but do not promise the target until more rows confirm it."


def _can_certify(block: Block, target: Target) -> bool:
    try:
        target.kind.certified_rank(block["positives"], block["rows"] - block["positives"], 0.95)
    except InputError:
        return False
    return True
