"""What every method starts from: the basis, its matrix, the inner folds and the logistic fit."""

from collections.abc import Callable
from dataclasses import dataclass

from evoroc.bases.additive import fit_additive
from evoroc.bases.linear import fit_linear
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import Logistic
from evoroc.kinds.blend import Basis, Blend
from evoroc.kinds.blending import blend_folds, fit_blend
from evoroc.search.folds import InnerFolds, TrainingSet, tuned_logistic

MODELS: dict[str, Callable[[TrainingSet], Basis]] = {
    "linear": lambda training: fit_linear(training.table),
    "additive": lambda training: fit_additive(training.table, training.positives),
    "blend": fit_blend,
}


@dataclass(frozen=True)
class Prepared:
    basis: Basis
    rows: Rows
    folds: InnerFolds | None  # None where the rows are too few
    logistic: Logistic
    fold_logistics: list[Logistic]


def prepare(training: TrainingSet, model: str, basis: Basis | None = None) -> Prepared:
    """With a `basis`, that of an earlier run on the same rows is kept."""
    basis = basis or MODELS[model](training)
    if isinstance(basis, Blend):
        matrix = basis.out_of_fold(training.table, blend_folds(training))
    else:
        matrix = basis.matrix(training.table)
    rows, folds = Rows(matrix, training.positives), training.inner_folds()
    return Prepared(basis, rows, folds, *tuned_logistic(rows, folds, training.threads))
