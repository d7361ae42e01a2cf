"""A synthetic churn table to try evoroc on, with named columns, text, dates and gaps."""

import numpy as np
import polars as pl

ROWS = 20_000
CHANGE = 3  # from this month on, a student offer and a worse network change who leaves
TODAY = np.datetime64("2025-01-01")


def customers(month: int = 1, rows: int = ROWS) -> pl.DataFrame:
    """Each month has other customers. A bill well above the usual one is the formula to find."""
    random, changed = np.random.default_rng([month, 16]), month >= CHANGE

    def skewed(median: float, spread: float) -> np.ndarray:
        return median * np.exp(spread * random.standard_normal(rows))

    def one_of(**shares: float) -> np.ndarray:
        return random.choice(list(shares), rows, p=list(shares.values()))

    def with_gaps(values: np.ndarray, share: float) -> pl.Series:
        return pl.Series(values).scatter(np.flatnonzero(random.random(rows) < share), None)

    age = np.clip(skewed(34 if changed else 44, 0.25), 18, 90).astype(int)
    tenure = np.minimum(1 + random.gamma(1.5, 22, rows), 144).astype(int)
    contract = one_of(monthly=0.45, annual=0.35, biennial=0.2)
    payment = one_of(card=0.4, debit=0.4, invoice=0.2)
    region = one_of(North=0.3, South=0.28, East=0.22, West=0.196, Islands=0.004)
    usual_bill = skewed(45, 0.7).round(2)
    last_bill = (usual_bill * skewed(1, 0.2)).round(2)
    support_calls, late_payments = random.poisson(0.9, rows), random.poisson(0.35, rows)
    dropped_calls = random.poisson(skewed(4 if changed else 2, 0.5))
    satisfaction = np.clip(random.normal(7.6 - 0.5 * support_calls, 1.7), 1, 10).astype(int)
    days_since_upgrade = random.integers(0, 30 * np.minimum(tenure, 48))
    odds = (
        -6.2
        + 3.4 / (1 + np.exp(-40 * (last_bill / usual_bill - 1.25)))
        + 1.7 * (contract == "monthly")
        + 2.6 / (1 + np.exp(tenure - 7.0))
        + 2.4 * (support_calls >= 3)
        + 1.6 * (satisfaction <= 4)
        + 0.3 * late_payments
        + 0.3 * (payment == "invoice")
        + 0.0003 * days_since_upgrade
        + (1.0 if changed else 2.2) / (1 + np.exp(age - 30.0))
        + changed * (3.2 * (dropped_calls >= 9) - 1.0)
    )
    by_eye = 1.3 * (contract == "monthly") + 0.4 * support_calls + 0.5 * late_payments - tenure / 60
    old_score = 1000 / (1 + np.exp(1.5 - by_eye - 0.4 * random.standard_normal(rows)))
    return pl.DataFrame(
        {
            "customer_id": [f"C{month:02}{row:05}" for row in range(1, rows + 1)],
            "region": with_gaps(region, 0.02),
            "age": with_gaps(age, 0.04),
            "contract": contract,
            "payment": payment,
            "tenure_months": tenure,
            "last_upgrade": with_gaps(TODAY + 30 * month - days_since_upgrade, 0.15),
            "usual_bill": usual_bill,
            "last_bill": last_bill,
            "data_gb": skewed(6, 0.9).round(1),
            "dropped_calls": dropped_calls,
            "support_calls": support_calls,
            "late_payments": late_payments,
            "satisfaction": with_gaps(satisfaction, 0.2),
            "old_score": old_score.astype(int),
            "churn": np.where(random.logistic(size=rows) < odds, "yes", "no"),
        }
    )
