"""What a list of each length delivers, and how well the score ranks overall."""

import numpy as np

from evoroc.evidence.assessment import Scored
from evoroc.evidence.structure import CUSTOMERS, Block, Budget
from evoroc.roc.curve import Curve
from evoroc.settings import Prices

CONTACTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


def with_ranking(rows: Scored, name: str, threshold: float) -> Block:
    """A held-out block. KS is the widest gap between the classes' distributions, either way."""
    curve = rows.curves[name]
    gaps = curve.caught / curve.caught[-1] - curve.alarms / curve.alarms[-1]
    return {
        **rows.block_with_intervals(name, threshold),
        "precision": curve.precision(curve.cut_at(threshold)),
        "auc": curve.area,
        "gini": 2 * curve.area - 1,
        "ks": float(np.abs(gaps).max()),
    }


def caught_within(curve: Curve, contact: float) -> float:
    """CA in this share of the rows. A list cuts through tied rows, and gets its part of them."""
    return float(np.interp(contact, curve.shares(), curve.caught / curve.caught[-1]))


def budgets(rows: Scored, champion: Curve | None, prices: Prices | None = None) -> list[Budget]:
    curve, table = rows.curves["model"], list[Budget]()
    for contact in CONTACTS:
        ca = caught_within(curve, contact)
        caught = CUSTOMERS * curve.positive_share * ca
        table.append(
            {
                "contact": contact,
                "ca": ca,
                "precision": min(1.0, curve.positive_share * ca / contact),
                "lift": ca / contact,
                "customers": round(CUSTOMERS * contact),
                "caught": caught,
                "money": _money(prices, contact, caught),
                "champion_ca": caught_within(champion, contact) if champion else None,
            }
        )
    return table


def _money(prices: Prices | None, contact: float, caught: float) -> float | None:
    if not prices or prices.value is None or prices.save_rate is None:
        return None
    assert prices.contact_cost is not None
    return caught * prices.value * prices.save_rate - CUSTOMERS * contact * prices.contact_cost
