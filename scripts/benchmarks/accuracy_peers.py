"""The peers of the accuracy benchmark. Each maps (X, y, X_new) to scores for X_new."""

from collections.abc import Callable

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

Scorer = Callable[[pd.DataFrame, pd.Series, pd.DataFrame], np.ndarray]


def _encoder(numbers: object) -> Pipeline:
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=text
    )


def stock_logistic(X: pd.DataFrame, y: pd.Series, X_new: pd.DataFrame) -> np.ndarray:
    encoder = _encoder(SimpleImputer(strategy="median", add_indicator=True))
    model = make_pipeline(encoder, StandardScaler(), LogisticRegression(C=1, max_iter=2000))
    return model.fit(X, y).decision_function(X_new)


def ebm(**options: object) -> Scorer:
    def scores(X: pd.DataFrame, y: pd.Series, X_new: pd.DataFrame) -> np.ndarray:
        from interpret.glassbox import ExplainableBoostingClassifier

        model = ExplainableBoostingClassifier(outer_bags=4, n_jobs=1, random_state=0, **options)
        return model.fit(X, y).decision_function(X_new)

    return scores


def default_lightgbm(X: pd.DataFrame, y: pd.Series, X_new: pd.DataFrame) -> np.ndarray:
    encoder = _encoder("passthrough").fit(X)
    options = {"objective": "binary", "num_threads": 1, "verbose": -1}
    model = lightgbm.train(options, lightgbm.Dataset(encoder.transform(X), y))
    return np.asarray(model.predict(encoder.transform(X_new), raw_score=True))


def tuned_lightgbm(X: pd.DataFrame, y: pd.Series, X_new: pd.DataFrame) -> np.ndarray:
    """The mean of four inner-fold models, each stopped early on its own fold."""
    encoder = _encoder("passthrough").fit(X)
    matrix, new, labels = encoder.transform(X), encoder.transform(X_new), y.to_numpy()
    options = {
        "objective": "binary",
        "learning_rate": 0.05,
        "num_leaves": 15,
        "feature_fraction": 0.6,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "lambda_l2": 5,
        "num_threads": 1,
        "verbose": -1,
    }
    models = [
        lightgbm.train(
            options,
            lightgbm.Dataset(matrix[seen], labels[seen]),
            600,
            valid_sets=[lightgbm.Dataset(matrix[watched], labels[watched])],
            callbacks=[lightgbm.early_stopping(30, verbose=False)],
        )
        for seen, watched in StratifiedKFold(4, shuffle=True, random_state=0).split(matrix, labels)
    ]
    return np.mean([model.predict(new, raw_score=True) for model in models], axis=0)


PEERS: dict[str, Scorer] = {
    "stock logistic": stock_logistic,
    "EBM": ebm(interactions=0),
    "EBM, pairs": ebm(),
    "LightGBM": default_lightgbm,
    "LightGBM, tuned": tuned_lightgbm,
}
