"""A synthetic table of card payments, with three planted patterns of fraud."""

import numpy as np
import polars as pl

ROWS = 50_000
BACKGROUND = 0.003  # the probability of fraud outside every pattern


def transactions(rows: int = ROWS, seed: int = 0) -> pl.DataFrame:
    """Under 2% are fraud. No column tells much alone: each pattern needs two or three."""
    rng = np.random.default_rng([seed, 26])
    merchants = ("grocery", "restaurant", "fuel", "clothing", "travel", "electronics", "gift cards")
    merchant = rng.choice(merchants, rows, p=(0.3, 0.2, 0.14, 0.14, 0.08, 0.09, 0.05))
    channel = rng.choice(("shop", "online", "phone"), rows, p=(0.55, 0.38, 0.07))
    amount = rng.lognormal(np.log(45), 1.3, rows).round(2).clip(0.5)
    hour = rng.normal(14, 5.5, rows).astype(int) % 24
    account_age = rng.gamma(1.1, 700, rows).astype(int)
    recent = rng.negative_binomial(1, 0.55, rows)
    distance = rng.lognormal(np.log(12), 1.9, rows).round(1)
    device_age = np.where(rng.random(rows) < 0.08, np.nan, rng.gamma(1.2, 250, rows).round())
    patterns = (
        (0.7, (recent > 3) & (amount <= 10)),  # a stolen card is tried out
        (0.6, np.isin(merchant, merchants[-2:]) & (amount > 200) & (account_age <= 250)),
        (0.5, (channel == "online") & np.isnan(device_age) & (distance > 50)),
    )
    probability = np.max([share * fits for share, fits in patterns], axis=0).clip(BACKGROUND)
    return pl.DataFrame(
        {
            "transaction_id": [f"T{row:06}" for row in range(1, rows + 1)],
            "amount": amount,
            "merchant": merchant,
            "channel": channel,
            "hour": hour,
            "km_from_home": distance,
            "payments_last_hour": recent,
            "account_age_days": account_age,
            "device_age_days": pl.Series(device_age, nan_to_null=True).cast(pl.Int64),
            "card": rng.choice(("debit", "credit", "prepaid"), rows, p=(0.55, 0.38, 0.07)),
            "declines_last_month": rng.poisson(0.25, rows),
            "fraud": np.where(rng.random(rows) < probability, "yes", "no"),
        }
    )
