"""The one line that the terminal and the page both lead with."""

import math

from evoroc.evidence.money import Campaign
from evoroc.evidence.structure import Block, Gain, Headline, Rival
from evoroc.model.file import StoredModel
from evoroc.roc.curve import Curve
from evoroc.settings import Prices
from evoroc.target import Target

BASELINE = "logistic regression"
_BY_VERDICT: dict[str, Headline] = {
    "met": {"text": "The target is met", "tone": "good"},
    "missed": {"text": "The target is missed", "tone": "bad"},
    "unclear": {"text": "It is unclear whether the target will be met", "tone": "unsure"},
}
_AND_THE_TARGET = {
    "met": ", and the target is met",
    "missed": ", but the target is missed",
    "unclear": ", but the target is in doubt",
}


def headline(
    block: Block,
    verdict: str,
    loses_money: bool,
    target: Target,
    rival: Rival | None,
    gain: Gain | None = None,
) -> Headline:
    """Whether it is of any use; then how it fares against the score in use; then the verdict.

    A threshold can hold a share of any score, and a share that it was set to hold is always in
    doubt. So where that is all the target asks, the verdict is no news.
    """
    if block["flagged"] == 0:
        return {"text": "The model flags nobody", "tone": "useless"}
    if "intervals" in block and not beats_chance(block):
        return {"text": "The model may be no better than chance", "tone": "useless"}
    if loses_money:
        return {"text": "The model loses money at the prices given", "tone": "useless"}
    no_news = verdict == "unclear" and len(target.kind.promises) == 1 and "intervals" in block
    missed = ", and the target is missed" * (verdict == "missed")
    if rival and rival["finding"] == "loss":
        return {"text": f"The model does worse than {rival['name']}{missed}", "tone": "bad"}
    if rival and rival["finding"] != "gain":
        tone = _BY_VERDICT["missed" if verdict == "missed" else "unclear"]["tone"]
        return {"text": f"The model is not shown to beat {rival['name']}{missed}", "tone": tone}
    if rival or (gain and gain["finding"] == "gain" and verdict == "unclear"):
        beats = f"The model beats {rival['name'] if rival else BASELINE}"
        if no_news:
            return {"text": beats, "tone": "good"}
        return {"text": beats + _AND_THE_TARGET[verdict], "tone": _BY_VERDICT[verdict]["tone"]}
    if no_news and not (gain and gain["finding"] == "loss"):
        lift = block["ca"] / block["flagged"]
        return {"text": f"The model finds {lift:.1f} times what chance would", "tone": "good"}
    return _BY_VERDICT[verdict].copy()


def beats_chance(block: Block) -> bool:
    """Whether positives are surely flagged more often than all rows are, and than negatives are.

    The second test joins the two rates' intervals as Newcombe does for a difference.
    """
    ca, cr, intervals = block["ca"], block["cr"], block["intervals"]
    reach = math.hypot(ca - intervals["ca"][0], cr - intervals["cr"][0])
    return intervals["ca"][0] > block["flagged"] and ca - (1 - cr) > reach


def below_break_even(block: Block, stored: StoredModel, curve: Curve) -> bool:
    """Whether too few of the flagged rows are positive for training's prices to be earned."""
    campaign = Campaign.of(curve, Prices(**stored.prices))
    return bool(campaign and campaign.profit(block["ca"], block["flagged"]) <= 0)
