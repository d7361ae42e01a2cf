"""Beginning a search at a user's own weights, of whose origin nothing is known."""

from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.models.registry import kind_of
from evoroc.search.methods import TAKE_A_START
from evoroc.settings import AUTO, EVALUATIONS, Settings
from evoroc.wording import option, places

LARGEST = 1e12  # and its inverse the smallest, since the search squares float32 scores


def checked_weights(given: Any) -> np.ndarray:
    """A float64 copy, with a row for each vector."""
    start = option("start")
    try:
        array = np.asarray(given)
    except (TypeError, ValueError):
        raise InputError(f"The vectors in {start} must be numbers, and of one length.") from None
    if array.ndim == 0:
        raise InputError(
            f"{start} takes an array of weights such as run.model.weights, a run, or a saved run "
            f"named by its path. It cannot take this {type(given).__name__}."
        )
    if array.dtype.kind not in "fiu":
        raise InputError(f"The weights in {start} must be real numbers, not {array.dtype.name}.")
    if array.ndim > 2 or not array.size:
        raise InputError(
            f"{start} takes weights of shape (features,) or (vectors, features), not {array.shape}."
        )
    vectors = np.array(array, np.float64, order="C", ndmin=2)
    sizes = np.abs(vectors).max(axis=1)
    problems = {
        "has NaN or infinite weights{}. Replace them.": ~np.isfinite(sizes),
        "has only zeros{}, which give every row the same score.": sizes == 0,
        "has enormous or tiny weights{}. Scale them to about 1, which changes no rank.": (
            (sizes > LARGEST) | (sizes < 1 / LARGEST)
        ),
    }
    for problem, found in problems.items():
        if found.any():
            where = f" in {places('vector', np.flatnonzero(found).tolist())} (counted from 0)"
            raise InputError(f"{start} {problem.format(where * (array.ndim == 2))}")
    return vectors


def check_settings(settings: Settings, vectors: int) -> None:
    """Refuse those under which the weights would mean nothing, or be passed over."""
    start, model = option("start"), option("model", settings.model)
    method = option("method", settings.method)
    if settings.model == AUTO:
        raise InputError(
            f"The weights in {start} belong to one kind of model, and {model} may choose another. "
            f"Name the kind, as in {option('model', Settings.model)}."
        )
    if why := kind_of(settings.model).why_no_start_weights():
        raise InputError(f"{model} cannot begin at weights: {why}. Give {start} the run itself.")
    if settings.method not in TAKE_A_START:
        raise InputError(
            f"{method} does not begin at a start, so it would ignore the weights in {start}. "
            f"Leave those out, or use {option('method', 'ga')}."
        )
    if vectors > 1 and settings.method != "ga":
        raise InputError(
            f"{method} moves one vector, and {start} has {vectors:,}. Give one, or use "
            f"{option('method', 'ga')}."
        )
    if vectors > (budget := settings.evaluations or EVALUATIONS):
        raise InputError(
            f"{start} has {vectors:,} vectors, and the GA may score only {budget:,}. Give fewer, "
            f"or raise {option('evaluations')}."
        )
    if settings.confidence:
        raise InputError(
            f"{option('confidence')} needs held-out rows that nothing has seen, and the weights "
            f"in {start} may have been fitted to them. Leave it out and certify the model on new "
            f"rows, or give {start} a run, which knows its held-out rows."
        )


def holdout_warning() -> str:
    return (
        f"If the weights in {option('start')} were fitted to rows that are held out here, the "
        "held-out figures are too good. Those of a run with the same rows, split and seed were "
        "not. For any others, evaluate the model on new rows."
    )


def guard_note(from_start: bool) -> str:
    if from_start:
        return (
            f"The guard judged only the search's move from the weights in {option('start')}, and "
            "not those weights, which may have seen the inner folds."
        )
    return (
        f"The weights in {option('start')} do worse than the logistic fit on the training rows, "
        "so the guard measured the search's move from that fit."
    )
