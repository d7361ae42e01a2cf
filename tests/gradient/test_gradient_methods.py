from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from evoroc import Target
from evoroc.gradient import reweighting
from evoroc.gradient.constrained import SETTLED, Lagrangian, multiplier_rounds
from evoroc.gradient.descent import Rows, penalised
from evoroc.gradient.logistic import cross_validated, fit_logistic, log_loss
from evoroc.gradient.reweighting import in_the_gap, not_needed, reweighting_rounds, thresholds
from evoroc.gradient.smooth import smooth_gap
from evoroc.gradient.squared_error import fit_std, squared_error, std_ridge

TARGETS = [Target(ca=0.5, cr=0.9), Target(cr=0.9), Target(ca=0.7), Target(contact=0.1)]


def make_rows(size=3000, features=5, dtype=np.float32, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(size, features))
    y = signal * (matrix[:, 0] + 0.5 * matrix[:, 1] ** 2) + rng.logistic(size=size) > 2.5
    return Rows(np.asfortranarray(matrix[np.argsort(~y)], dtype), int(y.sum()))


def all_losses():
    rows = make_rows(300, dtype=np.float64)
    losses = [(log_loss(rows), 0), (squared_error(rows, np.linspace(1, 3, 300) / 600), 0)]
    for target in TARGETS:
        losses.append((Lagrangian(rows, target, beta=10, mu=1).loss(nu=0.7), 1))
        losses.append((smooth_gap(rows, target, 0.3), 0))
        losses.append((smooth_gap(rows, target, 0.1, balanced=False), 0))
    return [(rows, *loss) for loss in losses]


@pytest.mark.parametrize(("rows", "loss", "extras"), all_losses())
def test_every_gradient_agrees_with_finite_differences(rows, loss, extras):
    parameters = np.random.default_rng(1).normal(0.3, 0.3, rows.features + 1 + extras)

    def objective(at):
        return penalised(rows, loss, at, ridge=0.01, anchor=0.2)

    steps = 1e-5 * np.eye(len(parameters))
    slopes = [(objective(parameters + s)[0] - objective(parameters - s)[0]) / 2e-5 for s in steps]
    assert objective(parameters)[1] == pytest.approx(slopes, abs=1e-6)


def test_logistic_reaches_scikit_learns_optimum():
    rows = make_rows()
    theirs = LogisticRegression(C=0.1, tol=1e-10).fit(rows.matrix.astype(float), rows.positive)
    expected = [*theirs.coef_[0], *theirs.intercept_]
    assert fit_logistic(rows, 10).parameters == pytest.approx(expected, abs=1e-3)


def test_std_reaches_the_optimum_of_its_loss():
    rows = make_rows()
    logistic, matrix = fit_logistic(rows, 1), rows.matrix.astype(float)

    def loss(p):
        errors = 1 / (1 + np.exp(-matrix @ p[:-1] - p[-1])) - rows.positive
        return np.mean(errors**2) + std_ridge(rows, logistic) / 2 * p[:-1] @ p[:-1]

    expected = minimize(loss, logistic.parameters, tol=1e-9).x
    assert fit_std(rows, logistic) == pytest.approx(expected, abs=2e-3)


def test_cross_validation_picks_a_stronger_ridge_for_noise_than_for_signal():
    def chosen(signal):
        seen, unseen = (make_rows(1000, 30, signal=signal, seed=seed) for seed in (0, 1))
        return cross_validated([(seen, unseen)], threads=1)[0].ridge

    assert chosen(0) >= 100 > 10 >= chosen(3)


# Five positives, then eight negatives. For CA .6 and CR .75, k = 3 and m = 2, so theta_CA is 5
# and theta_CR is just above 7. The gap holds the positives 6 and 5, and the negatives 7 and 5.5.
# Not needed are the positives 3 and 1, below theta_CA, and the negatives 10 and 8, above theta_CR.
THIRTEEN = np.array([9, 6, 5, 3, 1, 10, 8, 7, 5.5, 4, 2, 0, -1])


@pytest.mark.parametrize(
    ("choose", "kappa", "chosen"),
    [(in_the_gap, 1.3, [6, 5, 7, 5.5]), (not_needed, 0.75, [3, 1, 10, 8])],
)
def test_rounds_reweight_exactly_the_right_examples_and_accumulate(
    choose, kappa, chosen, monkeypatch
):
    used = []
    monkeypatch.setattr(
        reweighting,
        "fit_weighted",
        lambda _, emphasis, start, *__, **___: used.append(emphasis) or start,
    )
    rounds = reweighting_rounds(
        Rows(THIRTEEN[:, None], 5), Target(ca=0.6, cr=0.75), np.array([1.0, 0]), 0, choose, kappa
    )
    list(islice(rounds, 2))
    for power, emphasis in enumerate(used, start=1):
        assert emphasis / emphasis[0] == pytest.approx(
            np.where(np.isin(THIRTEEN, chosen), kappa**power, 1)
        )


@pytest.mark.parametrize("target", [Target(cr=0.75), Target(ca=0.6), Target(contact=0.25)])
def test_a_one_sided_target_still_has_a_gap_to_emphasise(target):
    assert 0 < in_the_gap(THIRTEEN, 5, *thresholds(THIRTEEN, 5, target)).sum() < 6


def test_emphasis_stops_and_says_so_once_the_target_is_met():
    rows, easy = Rows(THIRTEEN[:, None], 5), Target(ca=0.2, cr=0.5)
    [last] = reweighting_rounds(rows, easy, np.array([1.0, 0]), 0, in_the_gap, 1.3)
    assert "the target is met" in last.note


@pytest.mark.parametrize("target", TARGETS)
def test_the_multiplier_settles_with_the_smooth_rate_on_its_target(target):
    rows = make_rows()
    logistic = fit_logistic(rows, 1)
    start, ridge = fit_std(rows, logistic), 10 * std_ridge(rows, logistic)
    rounds = list(islice(multiplier_rounds(Lagrangian(rows, target, 10, 1), start, ridge, 1), 100))
    (*weights, bias, t), excess = rounds[-1]
    assert abs(excess) <= SETTLED
    flags = 1 / (1 + np.exp(-10 * (1 / (1 + np.exp(-rows.matrix @ weights - bias)) - t)))
    smooth = (
        flags[rows.positive].mean()
        if target.ca
        else 1 - flags[~rows.positive].mean()
        if target.cr
        else flags.mean()
    )
    assert smooth == pytest.approx(target.ca or target.cr or target.contact, abs=0.01)
