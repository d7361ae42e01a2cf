"""Synthetic stand-ins for the paper's two proprietary churn tables."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.examples import examples_of
from evoroc.tables.schema import Schema
from evoroc.tables.sources.frames import FrameTable
from evoroc.tables.table import Examples

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class PaperSet:
    rows: int
    features: int
    churn_rate: float
    signal: float  # set so that logistic regression lands near the paper's rates


SETS = {
    "set1": PaperSet(rows=50_000, features=35, churn_rate=0.0486, signal=1.76),
    "set2": PaperSet(rows=169_727, features=51, churn_rate=0.0642, signal=1.72),
}


def stand_in(name: str, seed: int = 0, rows: int | None = None) -> pl.DataFrame:
    """Synthetic subscribers, with the size and churn rate of the paper's set of that name."""
    if name not in SETS:
        raise InputError(f"There is no synthetic set '{name}'. Choose {' or '.join(SETS)}.")
    paper = SETS[name]
    size = paper.rows if rows is None else rows
    if size < 1 or seed < 0:
        raise InputError("A synthetic set needs at least one row, and a seed of 0 or more.")
    random = np.random.default_rng([seed, paper.features])
    columns = _subscribers(random, size)
    if paper.features > len(columns):
        columns |= _history(random, columns)
    # Each subscriber leaves for the strongest of their reasons, which no straight line can say.
    urges = paper.signal * _reasons(columns)
    urge = (urges + random.gumbel(size=urges.shape)).max(axis=0)
    churn = np.zeros(size, dtype=np.int64)
    churn[np.argsort(-urge)[: round(paper.churn_rate * size)]] = 1
    return pl.DataFrame({**columns, "churn": churn})


def synthetic_examples(name: str, roles: Roles, stored: Schema | None = None) -> Examples:
    """The stand-in of that name, as if read from the file that `evoroc sample` writes."""
    frame = stand_in(name)
    table = FrameTable(f"synthetic {name}", frame.columns, frame.get_columns())
    return replace(examples_of(table, roles, stored), synthetic=True)


def _whole(values: np.ndarray) -> np.ndarray:
    return np.rint(values).astype(np.int64)


def _subscribers(random: np.random.Generator, size: int) -> Columns:
    """The 35 columns of both sets, correlated through four unseen traits."""
    usage, wealth, coverage, strain = random.standard_normal((4, size))

    def skewed(median: float, spread: float, trait: np.ndarray | float = 0.0) -> np.ndarray:
        return median * np.exp(trait + spread * random.standard_normal(size))

    def count(mean: float, trait: np.ndarray | float = 0.0) -> np.ndarray:
        return random.poisson(mean * np.exp(trait), size)

    def either(share: float, trait: np.ndarray | float = 0.0) -> np.ndarray:
        return _whole(random.logistic(size=size) < np.log(share / (1 - share)) + trait)

    tenure = np.minimum(_whole(1 + random.gamma(1.6, 16, size)), 120)
    on_contract = either(0.6, 0.3 * wealth)
    minutes = skewed(320, 0.4, 0.7 * usage)
    allowance = 100 * np.clip(_whole(skewed(4.5, 0.4, 0.55 * usage)), 1, 30)
    overage = np.maximum(minutes - allowance, 0)
    fee = np.round(15 + allowance * 0.04) - 0.01
    roaming = either(0.2, 0.6 * wealth) * skewed(14, 1.0)
    return {
        "tenure_months": tenure,
        "age": np.clip(_whole(skewed(40, 0.27, 0.1 * wealth)), 18, 92),
        "credit_score": np.clip(
            _whole(random.normal(680 + 30 * wealth - 40 * strain, 45)), 300, 850
        ),
        "lines": 1 + count(0.5, 0.4 * wealth),
        "business_account": either(0.1, 0.7 * usage),
        "urban": either(0.65, 0.8 * coverage),
        "on_contract": on_contract,
        "contract_months_left": on_contract * random.integers(0, 24, size),
        "autopay": either(0.45, -0.8 * strain),
        "paperless_billing": either(0.55),
        "plan_minutes": allowance,
        "monthly_fee": np.round(fee, 2),
        "monthly_bill": np.round(fee + 0.2 * overage + 0.5 * roaming + skewed(4, 0.6), 2),
        "bill_change_pct": np.round(9 * random.standard_t(5, size), 1),
        "minutes_used": np.round(minutes, 1),
        "minutes_change_pct": np.round(skewed(100, 0.25) - 100, 1),
        "overage_minutes": np.round(overage, 1),
        "roaming_minutes": np.round(roaming, 1),
        "international_minutes": np.round(either(0.15) * skewed(20, 1.1), 1),
        "peak_share": np.round(random.beta(5, 4, size), 3),
        "calls_made": count(90, 0.65 * usage),
        "calls_received": count(70, 0.5 * usage),
        "texts_sent": _whole(skewed(60, 1.1, 0.4 * usage)),
        "data_gb": np.round(skewed(2.5, 0.8, 0.4 * usage), 2),
        "dropped_calls": count(2.2, 0.35 * usage - 0.6 * coverage),
        "blocked_calls": count(1.0, 0.3 * usage - 0.5 * coverage),
        "support_calls": count(0.6, 0.35 * strain - 0.4 * coverage),
        "complaints": count(0.12, -0.6 * coverage),
        "late_payments": count(0.35, 0.8 * strain),
        "balance_due": np.round(either(0.2, 1.1 * strain) * skewed(55, 0.7), 2),
        "handset_age_months": np.minimum(tenure, _whole(random.gamma(2.5, 7, size))),
        "handset_price": 10 * _whole(skewed(22, 0.5, 0.3 * wealth)),
        "handset_insured": either(0.25, 0.4 * wealth),
        "plan_changes": count(0.3),
        "rival_offer_in_area": either(0.25),
    }


def _history(random: np.random.Generator, now: Columns) -> Columns:
    """The 16 further columns of the larger set: echoes of the others, and noise."""
    size = len(now["age"])

    def earlier(name: str) -> np.ndarray:
        return now[name] * np.exp(0.25 * random.standard_normal(size))

    def either(share: float) -> np.ndarray:
        return _whole(random.random(size) < share)

    return {
        "minutes_last_quarter": np.round(3 * earlier("minutes_used"), 1),
        "bill_last_quarter": np.round(3 * earlier("monthly_bill"), 2),
        "data_gb_last_quarter": np.round(3 * earlier("data_gb"), 2),
        "dropped_calls_last_quarter": random.poisson(2 + 2 * now["dropped_calls"]),
        "support_calls_last_quarter": random.poisson(1 + now["support_calls"]),
        "support_wait_minutes": np.round(now["support_calls"] * random.gamma(2, 3, size), 1),
        "weekend_share": np.round((1 - now["peak_share"]) * random.beta(6, 5, size), 3),
        "numbers_called": random.binomial(now["calls_made"], 0.25),
        "voicemails": random.binomial(now["calls_received"], 0.08),
        "app_logins": random.negative_binomial(1, 0.25, size),
        "store_visits": random.poisson(0.25, size),
        "referrals": random.poisson(0.1, size),
        "discount_pct": 5 * either(0.3) * random.integers(1, 6, size),
        "home_internet": either(0.3),
        "refurbished_handset": either(0.12),
        "moved_house": either(0.06),
    }


def _reasons(columns: Columns) -> np.ndarray:
    """(reasons, rows): the log-odds of leaving for each reason, up to a constant."""

    def log(name: str) -> np.ndarray:
        return np.log1p(columns[name])

    free_to_go = columns["contract_months_left"] <= 2
    poor_service = -1.9 + 0.85 * log("dropped_calls") + log("support_calls") + log("complaints")
    bill_shock = (
        -1.4
        + 0.38 * log("overage_minutes")
        + 0.06 * np.clip(columns["bill_change_pct"], 0, 30)
        - 0.6 * columns["business_account"]
    )
    better_offer = (
        -1.6
        + free_to_go * (0.7 + 1.2 * columns["rival_offer_in_area"])
        + 0.04 * np.minimum(columns["handset_age_months"], 40)
        - 0.4 * (columns["lines"] - 1)
    )
    arrears = -1.2 + 1.1 * log("late_payments") + 0.3 * log("balance_due") - columns["autopay"]
    fading_use = (
        0.4
        - 0.045 * np.minimum(columns["minutes_change_pct"], 10)
        - 0.45 * log("tenure_months")
        - 0.015 * (columns["age"] - 40)
    )
    return np.stack([poor_service, bill_shock, better_offer, arrears, fading_use])
