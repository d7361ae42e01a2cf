import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoroc
from evoroc import EvoROCClassifier, InputWarning, Target

THRESHOLDED = {
    "check_classifiers_train": "predict follows the target, not a probability of 1/2",
    "check_sample_weight_equivalence_on_dense_data": "repeated rows fall into other inner folds",
}


@parametrize_with_checks(
    [EvoROCClassifier(evaluations=100, guard=False)], expected_failed_checks=lambda _: THRESHOLDED
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks(
    [EvoROCClassifier(evaluations=200)], expected_failed_checks=lambda _: THRESHOLDED
)
def test_scikit_learns_own_checks_with_the_guards_four_further_searches(estimator, check):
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


def logistic(**options):
    return EvoROCClassifier(method="logistic", **options)


def voting(estimator):
    return VotingClassifier([("evoroc", estimator)])


@pytest.fixture(scope="module")
def churn(xy):
    X, y = xy(1000)
    return X[["tenure", "calls", "usage"]], np.where(y, "churn", "stay")


@pytest.mark.parametrize(
    "wrapped",
    [
        lambda estimator, X, y: voting(estimator).fit(X, y),
        lambda estimator, X, y: BaggingClassifier(estimator, 1).fit(X, y),
        lambda estimator, X, y: cross_val_predict(estimator, X, y, cv=2, method="predict_proba"),
    ],
    ids=["voting", "bagging", "cross_val_predict"],
)
def test_a_wrapper_that_recodes_the_labels_cannot_swap_the_classes_in_silence(wrapped, churn):
    with pytest.warns(InputWarning, match="commoner one.*positive=0"):
        wrapped(logistic(), *churn)


def test_in_a_wrapper_the_positive_class_is_named_by_its_place(churn):
    X, y = churn
    with warnings.catch_warnings(record=True, action="always") as caught:
        inside = voting(logistic(positive=0)).fit(X, y).predict(X)
        logistic().fit(X, (y == "churn").astype(int))
    assert not [warning for warning in caught if "commoner" in str(warning.message)]
    assert (inside == logistic().fit(X, y).predict(X)).all()
    with pytest.raises(evoroc.InputError, match=r"not 'churn'\. Wrappers.*positive=0"):
        voting(logistic(positive="churn")).fit(X, y)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda estimator: estimator,
        lambda estimator: make_pipeline(StandardScaler(), estimator),
        lambda estimator: GridSearchCV(make_pipeline(estimator), {}, cv=2),
        lambda estimator: CalibratedClassifierCV(estimator, cv=2),
        lambda estimator: voting(estimator).set_params(voting="soft"),
    ],
    ids=["alone", "pipeline", "search", "calibrated", "voting"],
)
def test_the_scorer_follows_the_estimators_positive_class_unless_given_one(wrap, churn):
    X, y, target = churn[0], (churn[1] == "stay").astype(int), Target(cr=0.9)
    fitted = wrap(logistic(target=target, positive=0)).fit(X, y)
    followed, first, second = (
        evoroc.scorer(target, positive=positive)(fitted, X, y) for positive in (None, 0, 1)
    )
    assert followed == first != second


def test_the_scorer_asks_where_an_estimators_parts_disagree(churn):
    parts = [(f"for {positive}", logistic(positive=positive)) for positive in (0, 1)]
    with pytest.raises(evoroc.InputError, match="different classes"):
        evoroc.scorer()(VotingClassifier(parts, voting="soft").fit(*churn), *churn)


def test_an_index_in_another_order_gets_a_warning():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    with pytest.warns(InputWarning, match="same index in another order"):
        EvoROCClassifier(evaluations=100).fit(X.sort_values("b"), X["a"] > 1)
