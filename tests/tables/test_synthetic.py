import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from evoroc.errors import InputError
from evoroc.settings import Roles
from evoroc.tables.synthetic import stand_in, synthetic_examples


@pytest.mark.parametrize(
    ("name", "shape", "rate", "ca_at_cr", "cr_at_ca"),
    [
        ("set1", (50_000, 36), 0.0486, (0.35, 0.39), (0.80, 0.84)),
        pytest.param(
            "set2", (169_727, 52), 0.0642, (0.30, 0.375), (0.80, 0.90), marks=pytest.mark.slow
        ),
    ],
)
def test_a_stand_in_has_the_papers_size_and_rates(name, shape, rate, ca_at_cr, cr_at_ca):
    frame = stand_in(name)
    assert (frame.shape, frame.columns[-1]) == (shape, "churn")
    X, y = frame.drop("churn").to_numpy(), frame["churn"].to_numpy() == 1
    assert y.sum() == round(rate * len(y))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    scores = LogisticRegression().fit(X, y).decision_function(X)
    assert ca_at_cr[0] < (scores[y] > np.quantile(scores[~y], 0.9)).mean() < ca_at_cr[1]
    assert cr_at_ca[0] < (scores[~y] < np.median(scores[y])).mean() < cr_at_ca[1]


def test_the_seed_decides_the_rows():
    first = stand_in("set2", 1, rows=200)
    assert first.equals(stand_in("set2", 1, rows=200))
    assert not first.equals(stand_in("set2", 2, rows=200))
    with pytest.raises(InputError, match="set1 or set2"):
        stand_in("set3")


def test_synthetic_examples_equal_their_file(read):
    direct, saved = synthetic_examples("set1", Roles()), read(stand_in("set1").write_csv())
    assert (direct.synthetic, direct.source, direct.warnings) == (True, "synthetic set1", ())
    assert direct.schema == saved.schema
    np.testing.assert_equal(dict(direct.table.values), dict(saved.table.values))
    np.testing.assert_equal(direct.positive, saved.positive)
