"""The plain sentences that the page and the terminal open with."""

from evoroc.evaluation.structure import CUSTOMERS
from evoroc.roc.curve import Curve
from evoroc.tables.table import Examples
from evoroc.wording import brief


def opening(curve: Curve, threshold: float, examples: Examples, chance: Curve) -> str:
    cut = curve.cut_at(threshold)
    start = f"Of every {CUSTOMERS:,} {'synthetic ' * examples.synthetic}rows, the model flags"
    if cut == 0:
        return f"{start} none."
    share = float(curve.shares(cut))
    flagged = CUSTOMERS * share
    found = f"{start} {brief(flagged)}, and {brief(flagged * curve.precision(cut))} of them are"
    if value := examples.counted_by.get("value"):
        return (
            f"{found} positives. They hold {curve.ca(cut):.0%} of all positives' {value}; "
            f"sorting by {value} alone would reach {chance.caught_within(share):.0%}."
        )
    by_chance = brief(flagged * curve.positive_share)
    return f"{found} positives. Flagging as many at random would find {by_chance}."
