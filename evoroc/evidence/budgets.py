"""What a list of each length delivers, and how well the score ranks overall."""

from dataclasses import replace

import numpy as np

from evoroc.evidence.assessment import Scored
from evoroc.evidence.money import Campaign
from evoroc.evidence.structure import CUSTOMERS, Block, Budget
from evoroc.roc.curve import Curve
from evoroc.settings import Prices

CONTACTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


def with_ranking(rows: Scored, name: str, threshold: float) -> Block:
    """A held-out block. KS is the widest gap between the classes' distributions, either way."""
    curve = rows.curves[name]
    gaps = curve.cas - curve.alarms / curve.alarms[-1]
    return {
        **rows.block_with_intervals(name, threshold),
        "auc": curve.area,
        "gini": 2 * curve.area - 1,
        "ks": float(np.abs(gaps).max()),
    }


def caught_within(curve: Curve, contact: float) -> float:
    """CA in this share of the rows. A list cuts through tied rows, and gets its part of them."""
    return float(np.interp(contact, curve.shares(), curve.cas))


def budgets(rows: Scored, champion: Curve | None, prices: Prices | None = None) -> list[Budget]:
    curve, table = rows.curves["model"], list[Budget]()
    campaign, heads = Campaign.of(curve, prices), replace(curve, reached=None)
    for contact in CONTACTS:
        ca = caught_within(curve, contact)
        found = curve.positive_share * caught_within(heads, contact)
        table.append(
            {
                "contact": contact,
                "ca": ca,
                "precision": min(1.0, found / contact),
                "lift": ca / contact,
                "customers": round(CUSTOMERS * contact),
                "caught": CUSTOMERS * found,
                "money": campaign.profit(ca, contact) if campaign else None,
                "champion_ca": caught_within(champion, contact) if champion else None,
            }
        )
    return table
