"""OptBinning's scorecard, as its tutorial builds it."""

import numpy as np
import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression


def fit_optbinning(X: pd.DataFrame, y: pd.Series) -> Scorecard:
    """With its default bins. Missing values get their own weight of evidence, and not 0."""
    texts = [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]
    binning = BinningProcess(list(X), categorical_variables=texts)
    card = Scorecard(binning, LogisticRegression(max_iter=1000))
    return card.fit(_as_objects(X), y.astype(int), metric_missing="empirical")


def optbinning_scores(card: Scorecard, X: pd.DataFrame) -> np.ndarray:
    return np.asarray(card.predict_proba(_as_objects(X))[:, 1])


def optbinning_cuts(card: Scorecard) -> int:
    """Its bins that hold any rows, less one for each column."""
    table = card.table(style="detailed")
    return int((table["Count"] > 0).sum() - table["Variable"].nunique())


def _as_objects(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype({name: object for name in X if not pd.api.types.is_numeric_dtype(X[name])})
