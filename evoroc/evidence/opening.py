"""The one plain sentence that the page and the terminal open with."""

from collections.abc import Mapping

from evoroc.evidence.budgets import caught_within
from evoroc.evidence.structure import CUSTOMERS
from evoroc.roc.curve import Curve
from evoroc.tables.table import Examples
from evoroc.wording import brief


def opening(
    curve: Curve,
    threshold: float,
    examples: Examples,
    rivals: Mapping[str, Curve],
) -> str:
    """Chance and each rival flag as many customers as the model does."""
    cut = curve.cut_at(threshold)
    share = float(curve.shares(cut))
    label, customers = examples.schema.label, "synthetic " * examples.synthetic + "customers"
    if cut == 0:
        return f"Of every {CUSTOMERS:,} {customers}, the model flags none."
    flagged = CUSTOMERS * share
    others = [f"{brief(100 * share)}% by chance"]
    others += [f"{caught_within(own, share):.0%} by {name}" for name, own in rivals.items()]
    whom = f"the {value} of all" if (value := examples.counted_by.get("value")) else "all"
    return (
        f"Of every {CUSTOMERS:,} {customers}, the model flags {brief(flagged)}, and "
        f"{brief(flagged * curve.precision(cut))} of those turn out to have {label.name} = "
        f"{label.positive}: so it finds {curve.ca(cut):.0%} of {whom} who do, where as many flags "
        f"would find {' and '.join(others)}."
    )
