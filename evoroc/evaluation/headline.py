"""The one line that the terminal and the page both lead with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.impact_wording import limit_text, ratio_text
from evoroc.evaluation.money import Campaign
from evoroc.evaluation.structure import (
    BASELINE,
    CUSTOMERS,
    Block,
    Gain,
    Headline,
    Impact,
    Money,
    ReferenceGain,
    rate_of,
)
from evoroc.evaluation.ties import with_ties_split
from evoroc.roc.curve import Curve
from evoroc.scoring.file import StoredModel
from evoroc.settings import Prices
from evoroc.target import Target
from evoroc.targets.kind import NEAR
from evoroc.wording import percent

# The verdict, and what it leaves out. 'held': the target is one rate, which the threshold holds.
Standing = Literal["met", "missed", "unclear", "held", "nearly", "too few", "far"]
_ON_THE_TARGET = {
    "met": "the target is met",
    "missed": "the target is missed",
    "unclear": "the target is in doubt",
    "far": "no cut-off lies near the target",
    "too few": "it flags far fewer rows than the target allows",
}
_HELD_RATES = {"flagged": "flags", "cr": "has a CR of", "ca": "has a CA of"}


@dataclass(frozen=True)
class Outcome:
    """All that a headline and its advice rest on."""

    block: Block
    target: Target
    standing: Standing
    loses_money: bool
    value: str | None  # the column of the rows' values
    in_use: tuple[ReferenceGain, ...] = ()  # the champion, and another run
    gain: Gain | None = None  # over logistic regression
    money: Money | None = None
    optimistic: bool = False  # training saw these rows
    impacts: tuple[Impact, ...] = ()

    @property
    def has_floor(self) -> bool:
        return any(impact["floor"] for impact in self.impacts)

    @property
    def unequal(self) -> list[Impact]:
        """The ratios that are shown to lie under their limit."""
        return [impact for impact in self.impacts if impact["finding"] == "under"]

    @property
    def earns_less(self) -> bool:
        """Surely, than logistic regression."""
        return bool(self.money and self.money["interval"][1] < 0)

    @property
    def behind_baseline(self) -> bool:
        return self.earns_less or bool(self.gain and self.gain["finding"] == "loss")

    @property
    def positives(self) -> str:
        """What CA is a share of."""
        return f"the positives' {self.value}" if self.value else "the positives"


def standing(block: Block, verdict: str, rows: Scored) -> Standing:
    """A threshold can hold one rate by flagging too few, and a cut-off can miss it narrowly."""
    target, (held, _) = rows.target, rows.target.held
    rate, certain = rate_of(block, held), "intervals" in block
    if verdict == "missed":
        others_hold = not target.two_sided or block["ca"] >= target.kind.promises["ca"]
        return "nearly" if others_hold and target.kind.miss(rate) <= NEAR else "missed"
    if target.two_sided:
        return "met" if verdict == "met" else "unclear"
    if verdict == "unclear" and certain:
        return "held"
    split = with_ties_split(replace(rows, thresholds={}))
    if block["flagged"] < (1 - NEAR) * split.block("model", split.threshold("model"))["flagged"]:
        return "too few"
    # Staying under a budget is no achievement, unless it is guaranteed.
    return "met" if certain and (held != "flagged" or rows.confidence) else "held"


def headline(outcome: Outcome) -> Headline:
    found = _on_merit(outcome)
    if not outcome.unequal:
        return found
    ratios = "; and ".join(
        f"for {impact['column']} is {ratio_text(impact)}, under {limit_text(impact)}"
        for impact in outcome.unequal
    )
    useless = found["tone"] == "useless"
    text = f"{found['text']}. {'And' if useless else 'But'} its impact ratio {ratios}"
    return {"text": text, "tone": "useless" if useless else "bad"}


def _on_merit(outcome: Outcome) -> Headline:
    """Whether it is of any use. If so, how it compares and stands, and what it delivers."""
    block, stands = outcome.block, outcome.standing
    if block["flagged"] == 0:
        return {"text": "The model flags nobody", "tone": "useless"}
    if not block.get("beats_chance", True):
        chance = f"sorting by {outcome.value} alone" if outcome.value else "chance"
        return {"text": f"The model may be no better than {chance}", "tone": "useless"}
    if outcome.loses_money:
        return {"text": "The model loses money at the prices given", "tone": "useless"}

    findings = {reference["finding"] for reference in outcome.in_use}
    behind = "loss" in findings or outcome.behind_baseline
    text = f"{'On rows that it has seen, the' if outcome.optimistic else 'The'} model "
    text += _comparisons(outcome)
    if stands in _ON_THE_TARGET and not (behind and stands == "met"):
        text += f", {'and' if behind or stands == 'met' else 'but'} {_ON_THE_TARGET[stands]}"
    text += f": it flags {block['flagged']:.1%} of the rows"
    text += f" and finds {block['ca']:.0%} of {outcome.positives}"
    held, aim = outcome.target.held
    if stands == "nearly":
        rate = f"{_HELD_RATES.get(held, 'has a precision of')} {rate_of(block, held):.1%}"
        asked = f"a little {'over' if held == 'flagged' else 'under'} the {percent(aim)} asked for"
        text += f", {asked}" if held == "flagged" else f", but {rate}, {asked}"
    if "loss" in findings or stands == "missed":
        return {"text": text, "tone": "bad"}
    sure = stands in ("met", "held") and findings <= {"gain"} and not outcome.optimistic
    return {"text": text, "tone": "good" if sure and not behind else "unsure"}


def _comparisons(outcome: Outcome) -> str:
    """With each reference that was measured, the gains first. With none, with chance."""
    references: dict[str, Gain] = {reference["name"]: reference for reference in outcome.in_use}
    baseline = BASELINE + " without the floor" * outcome.has_floor
    if outcome.gain and any(outcome.gain["interval"]):  # or else the model is that very fit
        references[baseline] = outcome.gain
    by = {"gain": _margins(references, "gain"), "loss": _margins(references, "loss")}
    others = [
        f"is within noise of {name}"
        if name == baseline and gain["interval"][0] <= 0 <= gain["interval"][1]
        else f"is not shown to beat {name}"
        for name, gain in references.items()
        if gain["finding"] not in by and not (name == baseline and outcome.earns_less)
    ]
    if by["loss"]:
        others.insert(0, f"does worse than {by['loss']}")
    if outcome.money and outcome.earns_less:
        loss = f"{-outcome.money['gain']:,.0f}"
        others.append(f"earns {loss} less than {baseline} for each {CUSTOMERS:,} rows")
    parts = [f"beats {by['gain']}" if by["gain"] else "", " and ".join(others)]
    if any(parts):
        return (" but " if outcome.behind_baseline or by["loss"] else " and ").join(
            filter(None, parts)
        )
    chance = f"sorting by {outcome.value} alone" if outcome.value else "chance"
    lift = outcome.block["ca"] / (outcome.block["chance"] or 1)
    return f"finds {lift:.1f} times what {chance} would"


def _margins(references: Mapping[str, Gain], finding: str) -> str:
    margins = [
        f"{name} by {abs(100 * gain['estimate']):.1f}"
        for name, gain in references.items()
        if gain["finding"] == finding
    ]
    return " and ".join(margins) + " percentage points" * bool(margins)


def below_break_even(block: Block, stored: StoredModel, curve: Curve) -> bool:
    """Whether too few of the flagged rows are positive for training's prices to be earned."""
    campaign = Campaign.of(curve, Prices(**stored.prices))
    return bool(campaign and campaign.profit(block["ca"], block["flagged"]) <= 0)
