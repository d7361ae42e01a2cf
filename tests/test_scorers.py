import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifier,
    RidgeClassifierCV,
)
from sklearn.model_selection import TunedThresholdClassifierCV, cross_val_score

import evoroc
from evoroc import InputError, Target, scorers

TENTH = Target(cr=0.9)
rng = np.random.default_rng(0)
X = rng.normal(size=(600, 4))
LEFT = X[:, 0] + rng.normal(size=600) > 1
WORDS = np.where(LEFT, "churn", "stay")  # the positive class sorts first


def tuned_at_each_score(scoring, y, **metadata):
    fitted = LogisticRegression().fit(X, y)
    if metadata:
        fitted.set_fit_request(sample_weight=False)
    thresholds = np.sort(fitted.predict_proba(X)[:, 1])
    return TunedThresholdClassifierCV(
        fitted, scoring=scoring, cv="prefit", refit=False, thresholds=thresholds
    ).fit(X, y, **metadata)


@pytest.mark.parametrize("y", [LEFT, WORDS], ids=["truth", "words"])
@pytest.mark.parametrize(
    "target", [TENTH, Target(ca=0.8), Target(contact=0.2), Target(precision=0.6)], ids=str
)
def test_a_tuned_threshold_is_the_best_that_keeps_the_target(target, y):
    tuned = tuned_at_each_score(evoroc.scorer(target), y)
    flags = tuned.predict(X) == y[LEFT][0]
    best = evoroc.scorer(target)(tuned.estimator, X, y)
    ca, cr = flags[LEFT].mean(), 1 - flags[~LEFT].mean()
    assert tuned.best_score_ == pytest.approx(best) == (cr if target.ca else ca)
    assert evoroc.operating_point(flags, LEFT, target).met


def test_a_threshold_tuned_on_folds_holds_the_cr_of_two_rates_and_pickles():
    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring=evoroc.scorer(), cv=3)
    flags = pickle.loads(pickle.dumps(tuned.fit(X, LEFT))).predict(X)
    assert 0.9 <= 1 - flags[~LEFT].mean() < 0.95


def test_a_tuned_threshold_follows_the_positive_class_that_is_given():
    flags = tuned_at_each_score(evoroc.scorer(TENTH, positive="stay"), WORDS).predict(X) == "stay"
    assert 0.09 < flags[LEFT].mean() <= 0.1


def test_a_tuned_threshold_counts_routed_weights():
    weight = np.where(X[:, 0] > 0, 5.0, 1.0)
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = evoroc.scorer(TENTH).set_score_request(sample_weight=True)
        flags = tuned_at_each_score(scoring, LEFT, sample_weight=weight).predict(X)
    assert 0.09 < np.average(flags[~LEFT], weights=weight[~LEFT]) <= 0.1


def test_ridge_asks_for_folds_and_works_with_them():
    scoring = evoroc.scorer(TENTH)
    with pytest.raises(InputError, match="Give it folds, such as cv=5"):
        RidgeClassifierCV(scoring=scoring).fit(X, WORDS)
    ridge = RidgeClassifierCV([3.0], scoring=scoring, cv=3).fit(X, WORDS)
    plain = cross_val_score(RidgeClassifier(3.0), X, LEFT, scoring=scoring, cv=3)
    assert ridge.best_score_ == pytest.approx(plain.mean())


@pytest.mark.filterwarnings("ignore::FutureWarning")  # of defaults that scikit-learn will change
@pytest.mark.parametrize("routing", [False, True])
def test_logistic_regression_cv_scores_its_folds_as_a_search_would(routing):
    scoring = evoroc.scorer(TENTH)
    with sklearn.config_context(enable_metadata_routing=routing):
        (scores,) = (
            LogisticRegressionCV(Cs=[1], scoring=scoring, cv=3).fit(X, WORDS).scores_.values()
        )
    plain = cross_val_score(LogisticRegression(), X, LEFT, scoring=scoring, cv=3)
    assert scores.ravel() == pytest.approx(plain)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_value_column_that_cannot_reach_the_scorer_is_refused_with_a_way_out():
    frame, scoring = pd.DataFrame(X, columns=[*"abcd"]), evoroc.scorer(TENTH, value="d")
    with pytest.raises(InputError, match="give it to EvoROCClassifier"):
        TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring).fit(frame, LEFT)
    with pytest.raises(InputError, match="search with GridSearchCV"):
        LogisticRegressionCV(Cs=[1], scoring=scoring).fit(frame, LEFT)


def test_the_docstrings_example_holds():
    failed, attempted = doctest.testmod(scorers)
    assert attempted and not failed
