from functools import cache

import numpy as np
import pandas as pd
import pytest

import evoroc
from evoroc.models.questions.steering import Steering
from evoroc.models.scorecard.fine_bins import FineBins
from evoroc.models.scorecard.model import Scale
from evoroc.models.scorecard.rows import BinnedRows
from evoroc.models.training_set import TrainingSet
from evoroc.roc.sample import Sample
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples

SPECIAL = {"late": [97, 98, 99]}  # common, rare and absent


def make_loans(rows=3000, seed=0):
    """Synthetic, with every kind of column, and each row's true log odds."""
    rng = np.random.default_rng(seed)
    age, late = rng.integers(18, 80, rows), rng.poisson(0.7, rows).astype(float)
    income, days = rng.lognormal(8, 0.5, rows).round(2), rng.integers(0, 1500, rows)
    jobs = ["clerk", "cook; chef", "nurse", "=pilot", "smith", "007", None]
    job, owner = rng.choice(np.array(jobs, object), rows), rng.random(rows) < 0.4
    gap, coded = rng.random((2, rows)) < 0.06
    odds = -1.6 - (age - 45) / 25 + np.where(coded, 2, 0.7 * late) - 0.9 * owner - days / 1200
    odds += np.where(gap, 1, 8 - np.log(income)) + 1.2 * np.isin(job, jobs[:2])
    late[coded], income[gap] = 97, np.nan
    late[:3], job[3:6] = 98, ["rare", "rarer", "rarest"]
    opened = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    columns = {"age": age, "income": income, "late": late, "job": job, "owner": owner}
    X = pd.DataFrame(columns | {"opened": opened, "noise": rng.normal(size=rows)})
    return X, odds + rng.logistic(size=rows) > 0, odds


@pytest.fixture(scope="session")
def loans():
    return make_loans


@pytest.fixture(scope="session")
def fit():
    def trained(X=None, y=None, **options):
        if X is None:
            X, y, _ = make_loans()
            options = {"special": SPECIAL} | options
        return evoroc.fit(X, y, **{"model": "scorecard", "evaluations": 128} | options)

    return trained


@pytest.fixture(scope="session")
def run(fit):
    return fit(contact=0.2)


@pytest.fixture(scope="session")
def awkward(run):
    """New rows with values right on each cut, and with gaps, codes and categories never seen."""
    X = make_loans(400, seed=1)[0].astype({"age": float, "owner": object})
    for place, line in enumerate(run.model.table()):
        if line["high"] is not None and line["column"] != "owner":
            cut = line["high"]
            X.loc[10 + place, line["column"]] = pd.Timestamp(cut) if isinstance(cut, str) else cut
    X.loc[100, ["age", "late", "opened", "owner"]] = [np.nan, np.nan, pd.NaT, None]
    X.loc[101, ["late", "job", "age"]] = [99, "astronaut", 1e9]
    return X


@pytest.fixture(scope="session")
def binned():
    @cache
    def rows(max_cuts=12, min_bin=0.03, required=(), value=False):
        X, y, _ = make_loans(1500)
        examples = frame_examples(X, y, Roles(special=SPECIAL, increasing=("age", "late")))
        weight = np.random.default_rng(0).integers(1, 4, len(y)).astype(float)
        sample = Sample(y, weight=weight, value=X["age"].to_numpy(float) if value else None)
        own = TrainingSet.of(examples, sample, np.ones(len(y), bool), 0, 1)
        steering, weight = Steering(required=required), own.sample.weight
        bins = FineBins.of(own.table, weight, own.columns, steering, max_cuts, min_bin)
        return own, BinnedRows(bins, own.sample, own.line.log_odds, Scale(600, 50, 20))

    return rows
