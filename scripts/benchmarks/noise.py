"""Synthetic tables whose labels are coin flips, and the business options to train them with."""

from typing import Any

import numpy as np
import pandas as pd

import evoroc

ROWS, COLUMNS, POSITIVE_SHARE = 1500, 4, 0.3
TENTH = {"target": evoroc.Target(contact=0.1)}
PRICES = {"save_rate": 0.3, "contact_cost": 1}

# Most have a target of one rate, which any score can hold, so only chance stands in their way.
OPTIONS: dict[str, dict[str, Any]] = {
    "none": TENTH,
    "value": TENTH | {"value": "worth"},
    "value and prices, both rates": {"value": "worth", "drop": "worth"} | PRICES,
    "weight": {"target": evoroc.Target(cr=0.9), "weight": "weight"},
    "precision": {"target": evoroc.Target(precision=0.33)},
    "monotone and codes": TENTH | {"increasing": "x0", "decreasing": "x1", "special": {"x2": -9}},
    "champion, fixed prices, base rate": TENTH
    | {"champion": "old", "value": 500, "base_rate": 0.05}
    | PRICES,
    "value, weight, group, guarantee": {"target": evoroc.Target(contact=0.2), "confidence": 0.9}
    | {"value": "worth", "weight": "weight", "group": "household"},
}


def is_fooled(model: str, options: str, seed: int, **more: Any) -> bool:
    """Whether a fit to noise gets a headline that is not `useless`, or claims any gain."""
    rng, given = np.random.default_rng([seed, list(OPTIONS).index(options)]), OPTIONS[options]
    X = pd.DataFrame(rng.normal(size=(ROWS, COLUMNS))).add_prefix("x")
    X.loc[::20, "x2"] = -9
    roles = {
        "worth": rng.lognormal(3, 1.2, ROWS),
        "weight": rng.lognormal(0, 0.5, ROWS),
        "old": rng.normal(size=ROWS),
        "household": np.arange(ROWS) // 2,
    }
    X = X.assign(**{name: cells for name, cells in roles.items() if name in given.values()})
    y = rng.random(ROWS) < POSITIVE_SHARE
    summary = evoroc.fit(X, y, model=model, seed=seed, threads=1, **given, **more).summary
    gains = (summary["gain"], summary["search_gain"], summary["champion"])
    claimed = any(gain and gain["finding"] == "gain" for gain in gains)
    return claimed or summary["headline"]["tone"] != "useless"
