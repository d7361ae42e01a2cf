"""Fitting a blend's members. The search then sets only their mix."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from evoroc.errors import InputError
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.models.additive.kind import ADDITIVE
from evoroc.models.base import Fitted, weighted_sum
from evoroc.models.blend.kernel import leaf_sums
from evoroc.models.blend.model import Blend, Member, tree_inputs
from evoroc.models.blend.trees import grow, import_lightgbm
from evoroc.models.gam.kind import InteractionOptions
from evoroc.models.gam.terms import Term
from evoroc.models.linear.fit import fit_linear
from evoroc.models.linear.kind import LINEAR
from evoroc.models.space import Space
from evoroc.models.training_set import FoldFits, TrainingSet, tuned_logistic
from evoroc.models.value_space import space_for
from evoroc.roc.splits import every_fold_has_both, random_holdout, stratified_folds
from evoroc.runtime.deadline import within_share
from evoroc.runtime.threads import sharing_time
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.wording import option

FOLDS = 5
WATCHED_SHARE = 0.2
MIX_RIDGE = 30.0


def blend_space(training: TrainingSet, settings: Settings, start: Fitted | None) -> Space:

    fold_of = stratified_folds(training.sample, FOLDS, training.seed)
    if not every_fold_has_both(training.sample, fold_of, FOLDS):
        raise InputError(
            f"A blend needs at least {FOLDS} training rows (or groups) of each class, one for "
            f"each of its folds. Use {option('model', 'linear')}, or add rows."
        )
    blend = cast(Blend, start.basis) if start else _fit_blend(training, settings, fold_of)
    matrix = blend.out_of_fold(training.table, fold_of)
    if training.fold_tables and (folds := training.inner_folds()):
        # The members' formulas have seen every row, so the mix is set by parts that have not.
        for fold, parts in enumerate(_parts_in_folds(training, settings)):
            matrix[folds.unseen_rows(fold)] = parts - blend.centres
    return space_for(training.sample)(blend, matrix, training, start, out_of_fold=True)


def fold_scores(training: TrainingSet, settings: Settings) -> list[np.ndarray]:
    """Unsearched, with one member for each fold, and a mix that the other folds set."""

    parts = _parts_in_folds(training, settings)
    folds = training.inner_folds()
    assert folds is not None
    members = list(map(folds.unseen_rows, range(INNER_FOLDS)))
    signs = np.ones(3) if any(column.sign for column in training.columns.values()) else None

    def scores(fold: int) -> np.ndarray:
        matrix, rows = (np.concatenate(own[:fold] + own[fold + 1 :]) for own in (parts, members))
        order = np.argsort(~training.positive[rows], kind="stable")
        matrix = np.asfortranarray(matrix[order] - matrix.mean(0), np.float32)
        mix = fit_logistic(
            Rows.of(matrix, training.sample.take(rows[order]), signs), MIX_RIDGE
        ).weights
        return weighted_sum(parts[fold].T, mix)

    return list(map(scores, range(INNER_FOLDS)))


def _kept_apart(terms: Sequence[Term], settings: Settings) -> list[list[int]] | None:
    """Without interactions, the trees' inputs by column."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for place, columns in enumerate(term.columns for term in terms for _ in range(term.width)):
        groups.setdefault(columns, []).append(place)
    return (
        None if InteractionOptions.of(settings.kind_options).interactions else list(groups.values())
    )


def _parts_in_folds(training: TrainingSet, settings: Settings) -> list[np.ndarray]:
    """Each inner fold's three columns of log odds, by models that never saw it."""

    def trees(fold: int) -> np.ndarray:
        seen, unseen = training.parted(fold)
        linear = fit_linear(seen.table)
        terms, signs = linear.terms, linear.signs(training.columns)
        watched = random_holdout(seen.sample, WATCHED_SHARE, training.seed + fold)
        inputs, apart = tree_inputs(terms, seen.table), _kept_apart(terms, settings)
        forest = grow(inputs, seen.sample, watched, training.seed + fold, signs, apart)
        return np.asarray(leaf_sums(tree_inputs(terms, unseen.table).T, forest.arrays()))

    if Blend not in training.shared:
        import_lightgbm()
        fits = (kind.fit_for(settings) for kind in (LINEAR, ADDITIVE))
        lines = (FoldFits.of(training, fit).log_odds() for fit in fits)
        parts = zip(*lines, sharing_time(trees, INNER_FOLDS, training.threads), strict=True)
        training.shared[Blend] = list(map(np.column_stack, parts))
    return list(training.shared[Blend])


def _fit_blend(training: TrainingSet, settings: Settings, fold_of: np.ndarray) -> Blend:
    """A member for each fold that it must not see."""

    import_lightgbm()
    table = training.table
    with within_share(0.25):
        linear, gam = fit_linear(table), ADDITIVE.fit_for(settings)(training)
    additive_rows = training.rows(gam)
    signs = linear.signs(training.columns)
    linear_rows = training.rows(linear)
    folds = training.inner_folds()
    with within_share(0.3):
        tuned = [
            (rows, fit_logistic(rows, FoldFits.of(training, kind.fit_for(settings)).fits[0].ridge))
            if training.fold_tables
            else (rows, tuned_logistic(rows, folds, training.threads)[0])
            for rows, kind in ((linear_rows, LINEAR), (additive_rows, ADDITIVE))
        ]
    inputs, apart = tree_inputs(linear.terms, table), _kept_apart(linear.terms, settings)

    def member(fold: int) -> Member:
        seen = np.flatnonzero(fold_of != fold)
        line, curves = (
            fit_logistic(rows.take(seen), fit.ridge, fit.parameters).parameters.tolist()
            for rows, fit in tuned
        )
        line[-1:-1] = [0.0] * (len(curves) - len(line))  # the additive model begins with the line
        sample = training.sample.take(seen)
        watched = random_holdout(sample, WATCHED_SHARE, training.seed + fold)
        trees = grow(inputs[seen], sample, watched, training.seed + fold, signs, apart)
        return Member(tuple(line), tuple(curves), trees)

    members = tuple(sharing_time(member, FOLDS, training.threads))
    uncentred = Blend(gam, linear.terms, members, (0, 0, 0))
    centres = uncentred.out_of_fold(table, fold_of).mean(axis=0, dtype=np.float64)
    return Blend(gam, linear.terms, members, tuple(centres.tolist()))
