"""The one line that the terminal and the page both lead with."""

import math

from evoroc.evidence.structure import Block, Headline
from evoroc.model.file import StoredModel
from evoroc.roc.sample import Sample

_BY_VERDICT: dict[str, Headline] = {
    "met": {"text": "The target is met", "tone": "good"},
    "missed": {"text": "The target is missed", "tone": "bad"},
    "unclear": {"text": "It is unclear whether the target will be met", "tone": "unsure"},
}


def headline(block: Block, verdict: str, loses_money: bool) -> Headline:
    """The verdict, unless the model is of no use: a threshold can hold a share of any score."""
    if block["flagged"] == 0:
        return {"text": "The model flags nobody", "tone": "useless"}
    if "intervals" in block and not beats_chance(block):
        return {"text": "The model may be no better than chance", "tone": "useless"}
    if loses_money:
        return {"text": "The model loses money at the prices given", "tone": "useless"}
    return _BY_VERDICT[verdict].copy()


def beats_chance(block: Block) -> bool:
    """Whether positives are surely flagged more often than all rows are, and than negatives are.

    The second test joins the two rates' intervals as Newcombe does for a difference.
    """
    ca, cr, intervals = block["ca"], block["cr"], block["intervals"]
    reach = math.hypot(ca - intervals["ca"][0], cr - intervals["cr"][0])
    return intervals["ca"][0] > block["flagged"] and ca - (1 - cr) > reach


def below_break_even(block: Block, stored: StoredModel, sample: Sample) -> bool:
    """Whether too few of the flagged rows are positive for training's prices to be earned."""
    least, share = stored.evidence.break_even, sample.base_rate or sample.positives / len(sample)
    return least is not None and share * block["ca"] <= least * block["flagged"]
