"""What a list of each length delivers, and how well the score ranks overall."""

from dataclasses import replace

import numpy as np

from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.money import Campaign
from evoroc.evaluation.structure import CUSTOMERS, Block, Budget
from evoroc.roc.curve import Curve
from evoroc.settings import Prices

CONTACTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


def with_ranking(rows: Scored, name: str, threshold: float, split: Scored | None = None) -> Block:
    """A held-out block. `split` is `with_ties_split(rows)`.

    KS is the widest gap between the classes' distributions, either way.
    """
    curve = rows.curves[name]
    gaps = curve.cas - curve.alarms / curve.alarms[-1]
    block = rows.block_with_intervals(name, threshold)
    if split and split is not rows:
        block["ties_split"] = split.block_with_intervals(name, split.threshold(name))
    return {
        **block,
        "auc": curve.area,
        "gini": 2 * curve.area - 1,
        "ks": float(np.abs(gaps).max()),
    }


def budgets(rows: Scored, champion: Curve | None, prices: Prices | None = None) -> list[Budget]:
    curve, table = rows.curves["model"], list[Budget]()
    campaign, heads = Campaign.of(curve, prices), replace(curve, reached=None)
    for contact in CONTACTS:
        ca = curve.caught_within(contact)
        found = curve.positive_share * heads.caught_within(contact)
        table.append(
            {
                "contact": contact,
                "ca": ca,
                "precision": min(1.0, found / contact),
                "lift": ca / (rows.chance.caught_within(contact) or contact),
                "customers": round(CUSTOMERS * contact),
                "caught": CUSTOMERS * found,
                "money": campaign.profit(ca, contact) if campaign else None,
                "champion_ca": champion.caught_within(contact) if champion else None,
            }
        )
    return table
