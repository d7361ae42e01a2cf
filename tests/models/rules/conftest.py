import numpy as np
import pandas as pd
import pytest

from evoroc.models.questions.steering import Steering
from evoroc.models.rules.bins import RuleBins
from evoroc.models.rules.trial import RuleRows
from evoroc.roc.sample import Sample
from evoroc.settings import Roles
from evoroc.tables.examples import frame_examples
from evoroc.target import Target


@pytest.fixture(scope="session")
def binned():
    """Every kind of column, and the genome of rule sets on them. `up` is held to rise."""

    def make(rows=700, seed=0, limits=(4, 8)):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({name: rng.normal(size=rows).round(1) for name in ("up", "gaps", "rare")})
        X.loc[rng.random(rows) < 0.2, "gaps"], X.loc[:2, "rare"] = np.nan, np.nan
        X["kind"], X["flag"] = rng.choice([*"abcdefg", None], rows), rng.random(rows) < 0.4
        X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D")
        y = rng.random(rows) < 0.1 + 0.6 * (X["up"] > 0) * X["kind"].isin(["a", "c"])
        examples = frame_examples(X, y, Roles(increasing="up"))
        columns = {column.name: column for column in examples.schema.columns}
        bins = RuleBins.for_rules(examples.table, columns, Steering())
        sample, target = Sample(examples.positive), Target(cr=0.9)
        found = RuleRows(bins, sample, np.full(rows, y.mean()), limits, target, target)
        return examples.table, found, found.genome(limits[0])

    return make


@pytest.fixture(scope="session")
def bred():
    def breed(genome, seed, count=30, generations=12):
        rng = np.random.default_rng(seed)
        sets = genome.sample(count, rng)
        for _ in range(generations):
            sets = genome.mutate(genome.mate(sets, rng.permutation(sets), rng), rng)
        return sets

    return breed
