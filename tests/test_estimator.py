import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoroc
from evoroc import EvoROCClassifier, InputWarning, Target

THRESHOLDED = {"check_classifiers_train": "predict follows the target, not a probability of 1/2"}


@parametrize_with_checks(
    [EvoROCClassifier(evaluations=200)], expected_failed_checks=lambda _: THRESHOLDED
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_frame_with_text_gives_the_model_that_fit_gives_and_it_pickles(xy):
    X, y = xy()
    labels = np.where(y, "yes", "no")
    fitted = pickle.loads(pickle.dumps(clone(EvoROCClassifier(evaluations=200)).fit(X, labels)))
    model = evoroc.fit(X, y, holdout=0, evaluations=200).model
    assert ((fitted.predict(X) == "yes") == model.flags(X)).all()
    assert ((fitted.decision_function(X) > 0) == model.flags(X)).all()
    assert fitted.predict_proba(X)[:, 1].tolist() == model.probabilities(X).tolist()


def test_a_grid_search_over_a_pipeline_finds_the_better_model(xy):
    scale = make_column_transformer((StandardScaler(), ["tenure", "calls", "usage"]))
    search = GridSearchCV(
        make_pipeline(scale, EvoROCClassifier(method="logistic")),
        {"evorocclassifier__model": ["linear", "additive"]},
        scoring=pickle.loads(pickle.dumps(evoroc.scorer(Target(cr=0.9)))),
        cv=3,
    )
    assert search.fit(*xy()).best_params_ == {"evorocclassifier__model": "additive"}


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), RandomForestClassifier(5, random_state=0)]
)
def test_the_scorer_measures_any_estimator(estimator, xy):
    X, y = xy()
    X, target = X[["calls", "usage"]], Target(cr=0.9)
    chances = estimator.fit(X, y).predict_proba(X)[:, 1]
    assert evoroc.scorer(target)(estimator, X, y) == evoroc.operating_point(chances, y, target).ca


def test_the_class_to_catch_need_not_be_the_second(xy):
    X, y = xy()
    words, estimator = np.where(y, "churn", "stay"), EvoROCClassifier(method="logistic")
    by_word, by_truth = clone(estimator).fit(X, words), clone(estimator).fit(X, y)
    assert ((by_word.predict(X) == "churn") == by_truth.predict(X)).all()
    assert (by_word.predict_proba(X)[:, ::-1] == by_truth.predict_proba(X)).all()
    assert evoroc.scorer()(by_word, X, words) == evoroc.scorer()(by_truth, X, y)
    assert estimator.set_params(positive="stay").fit(X, words).positive_ == "stay"


def test_a_handful_of_rows_skips_the_inner_folds_with_a_warning():
    with pytest.warns(InputWarning, match="the guard is off"):
        fitted = EvoROCClassifier(Target(cr=1)).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert fitted.predict([[0], [3]]).tolist() == [0, 1]
