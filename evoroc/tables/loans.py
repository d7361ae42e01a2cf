"""A synthetic year of loan applications, with dates, gaps and a credit bureau's special codes."""

import numpy as np
import polars as pl

ROWS = 20_000
FIRST_MONTH = np.datetime64("2024-01")
CHANGE = 19  # from this month on, applicants have used more of their credit
NEVER_LATE, NO_FILE = -7, -9


def loans(month: int = 1, rows: int = ROWS) -> pl.DataFrame:
    """The twelve months from `month` on. Sex plays no part in defaults, but income goes with it."""
    rng = np.random.default_rng([month, 29])
    months = np.sort(rng.integers(month, month + 12, rows))
    applied = (FIRST_MONTH + months - 1).astype("datetime64[D]") + rng.integers(0, 28, rows)
    sex, age = rng.choice(("F", "M"), rows), (19 + rng.gamma(3, 7, rows)).astype(int).clip(max=85)
    income = rng.lognormal(np.log(30_000) + 0.15 * (sex == "M") + age / 200, 0.45).round(-2)
    utilisation = rng.beta(np.where(months >= CHANGE, 2.3, 1.3), 2.4).round(2)
    never_late, no_file = rng.random(rows) < 0.55, rng.random(rows) < 0.04
    since_late, enquiries = rng.integers(0, 72, rows), rng.poisson(rng.gamma(2, 0.7, rows))
    years_in_job = np.minimum(rng.exponential(6, rows), age - 18).astype(int)
    housing = rng.choice(("owner", "mortgage", "tenant", "parents"), rows, p=(0.2, 0.35, 0.35, 0.1))
    on_file = 2.6 * utilisation**2 + 0.25 * enquiries + ~never_late * 2 * np.exp(-since_late / 18)
    log_odds = (
        -4.2
        + np.where(no_file, 1.9, on_file)
        - 0.9 * np.log(income / 40_000)
        + 0.8 * np.exp(-years_in_job / 2)
        + 0.5 * np.isin(housing, ("tenant", "parents"))
    )
    since_late = np.where(never_late, NEVER_LATE, since_late)
    unstated = np.flatnonzero(rng.random(rows) < 0.06)
    return pl.DataFrame(
        {
            "application_id": [f"A{month:02}{row:05}" for row in range(1, rows + 1)],
            "applied": applied,
            "sex": sex,
            "age": age,
            "income": pl.Series(income.astype(int)).scatter(unstated, None),
            "loan_amount": rng.lognormal(np.log(8000), 0.6, rows).round(-2).astype(int),
            "purpose": rng.choice(("car", "home", "debts", "other"), rows),
            "housing": housing,
            "years_in_job": years_in_job,
            "utilisation": np.where(no_file, NO_FILE, utilisation),
            "months_since_late": np.where(no_file, NO_FILE, since_late),
            "enquiries": np.where(no_file, NO_FILE, enquiries),
            "default": np.where(rng.logistic(size=rows) < log_odds, "yes", "no"),
        }
    )
