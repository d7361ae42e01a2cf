"""Fitting a blend's members, one for each fold that it must not see."""

import numpy as np

from evoroc.bases.additive import fit_additive
from evoroc.bases.linear import fit_linear
from evoroc.bases.trees import grow
from evoroc.errors import InputError, import_extra
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.kinds.blend import Blend, Member, tree_inputs
from evoroc.roc.splits import every_fold_has_both, random_holdout, stratified_folds
from evoroc.runtime.threads import on_threads
from evoroc.search.folds import TrainingSet, tuned_logistic

FOLDS = 5
WATCHED_SHARE = 0.2


def blend_folds(training: TrainingSet) -> np.ndarray:
    fold_of = stratified_folds(training.positive, FOLDS, training.seed, training.groups)
    if not every_fold_has_both(fold_of, training.positive, FOLDS):
        raise InputError(
            f"A blend needs at least {FOLDS} training rows (or groups) of each class, one for "
            "each of its folds. Use --model linear, or add rows."
        )
    return fold_of


def fit_blend(training: TrainingSet) -> Blend:
    import_extra("lightgbm", "blend", "--model blend")
    table, positive, fold_of = training.table, training.positive, blend_folds(training)
    linear, scorecard = fit_linear(table), fit_additive(table, training.positives)
    additive_rows = Rows(scorecard.matrix(table), training.positives)
    # The scorecard begins with the linear basis.
    linear_rows = Rows(additive_rows.matrix[:, : linear.width], training.positives)
    folds = training.inner_folds()
    tuned = [
        (rows, tuned_logistic(rows, folds, training.threads)[0])
        for rows in (linear_rows, additive_rows)
    ]
    inputs = tree_inputs(linear.terms, table)

    def member(fold: int) -> Member:
        seen = np.flatnonzero(fold_of != fold)
        line, curves = (
            fit_logistic(rows.take(seen), fit.ridge, fit.parameters).parameters.tolist()
            for rows, fit in tuned
        )
        line[-1:-1] = [0.0] * (len(curves) - len(line))
        groups = None if training.groups is None else training.groups[seen]
        watched = random_holdout(positive[seen], WATCHED_SHARE, training.seed + fold, groups)
        trees = grow(inputs[seen], positive[seen], watched, training.seed + fold)
        return Member(tuple(line), tuple(curves), trees)

    members = tuple(on_threads(member, range(FOLDS), training.threads))
    uncentred = Blend(scorecard, linear.terms, members, (0, 0, 0))
    centres = uncentred.out_of_fold(table, fold_of).mean(axis=0, dtype=np.float64)
    return Blend(scorecard, linear.terms, members, tuple(centres.tolist()))
